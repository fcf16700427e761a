package model

// What is counted for the fixed part of each thing, beside its text.
const (
	stringBytes  = 16
	entryBytes   = 48
	requestBytes = 256
	specBytes    = 256
	// dependencyBytes covers its place in the scheduler's index too.
	dependencyBytes = 256
)

// Bytes is about what the request takes in memory.
func (r *Request) Bytes() int {
	n := requestBytes + len(r.Name) + len(r.Within) + len(r.Pool) + len(r.Payload) + listBytes(r.PreferNodes) + listBytes(r.PreferRacks)
	for _, amount := range r.Resources {
		n += stringBytes + len(amount.Name)
	}
	for label, values := range r.Selector {
		n += entryBytes + len(label) + listBytes(values)
	}
	return n
}

// Bytes is about what the spec takes in memory. It reads all of it.
func (s *AppSpec) Bytes() int {
	n := specBytes + len(s.Name) + len(s.RequestID) + len(s.Queue) + len(s.User) + listBytes(s.Groups)
	n += listBytes(s.DependsOn) + dependencyBytes*len(s.DependsOn)
	for label, value := range s.Labels {
		n += entryBytes + len(label) + len(value)
	}
	s.eachRequest(func(r *Request) { n += r.Bytes() })
	return n
}

// CheckSize returns an ErrInvalid if the spec is past MaxSpecBytes or MaxSelectorValues.
func (s *AppSpec) CheckSize() error {
	values := 0
	s.eachRequest(func(r *Request) {
		for _, allowed := range r.Selector {
			values += len(allowed)
		}
	})
	if values > MaxSelectorValues {
		return Refuse(ErrInvalid, "the application's selectors have %d values; the limit is %d", values, MaxSelectorValues)
	}
	if n := s.Bytes(); n > MaxSpecBytes {
		return Refuse(ErrInvalid, "the application's spec takes %d bytes; the limit is %d", n, MaxSpecBytes)
	}
	return nil
}

func (s *AppSpec) eachRequest(visit func(*Request)) {
	if s.Master != nil {
		visit(s.Master)
	}
	for i := range s.Requests {
		visit(&s.Requests[i])
	}
}

func listBytes(texts []string) int {
	n := stringBytes * len(texts)
	for _, text := range texts {
		n += len(text)
	}
	return n
}

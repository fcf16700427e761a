package workload

import "time"

const (
	// MaxDependencies bounds the dependencies of all the applications in a file, copies included.
	MaxDependencies = 2_000_000
	// mostOfOne is the API's limit for one application, which a dry run of it alone would not meet.
	mostOfOne = 1000
)

// arrival is an application's place in the order of submission.
type arrival struct {
	at    time.Duration
	entry int
}

func (a arrival) before(b arrival) bool { return a.at < b.at || (a.at == b.at && a.entry < b.entry) }

// linkDependencies lets the name of a series stand for its copies, and checks that whatever
// is depended on is submitted first, which rules out cycles. Other names are left to the scheduler.
func linkDependencies(entries []Entry) error {
	var arrivals map[string]arrival
	var series map[string]Series
	total := 0
	for i, e := range entries {
		if len(e.Spec.DependsOn) == 0 {
			continue
		}
		if arrivals == nil {
			arrivals, series = index(entries)
		}
		var names []string
		source := e.Source.Key("dependsOn")
		for _, written := range e.Spec.DependsOn {
			named, isSeries := series[written]
			if _, isApp := arrivals[written]; isApp || !isSeries {
				named = Series{Name: written}
			}
			if total += named.Len() * max(e.Len(), 1); total > MaxDependencies {
				return source.Errorf("with their copies, the applications have more than the limit of %d dependencies", MaxDependencies)
			}
			if len(names)+named.Len() > mostOfOne {
				return source.Errorf("%s depends on more than the limit of %d applications", e.Name, mostOfOne)
			}
			for name := range named.Copies() {
				if other, listed := arrivals[name]; listed && other.entry == i {
					return source.Errorf("%s depends on itself", e.Name)
				} else if listed && !other.before(arrival{e.At, i}) {
					return source.Errorf("%s depends on %s, which must be submitted first: at an earlier time, or at the same time and higher in the file", e.Name, name)
				}
				names = append(names, name)
			}
		}
		e.Spec.DependsOn = names
	}
	return nil
}

func index(entries []Entry) (map[string]arrival, map[string]Series) {
	arrivals, series := map[string]arrival{}, map[string]Series{}
	for i, e := range entries {
		series[e.Name] = e.Series
		for name, at := range e.Copies() {
			arrivals[name] = arrival{at, i}
		}
	}
	return arrivals, series
}

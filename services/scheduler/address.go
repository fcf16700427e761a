package scheduler

import (
	"cmp"
	"net"
	"net/url"
	"os"
	"strconv"
	"strings"
)

// addresses say where a scheduler is reached. The election carries them as one text.
type addresses struct{ grpc, url string }

func (a addresses) String() string { return strings.TrimSpace(a.grpc + " " + a.url) }

// leader returns the addresses of another scheduler that leads, if one is known.
func (s *Server) leader() (leader addresses) {
	leader.grpc, leader.url, _ = strings.Cut(s.candidate.Leader(), " ")
	if leader.grpc == s.advertised.grpc {
		return addresses{} // this one leads, is elected and still loading, or was just deposed
	}
	return leader
}

// LeaderURL returns where another scheduler that leads serves HTTP, or "".
func (s *Server) LeaderURL() string {
	if s.term.Load() != nil {
		return ""
	}
	return s.leader().url
}

// advertise works out the addresses that the options leave open, once the listeners are bound.
func (s *Server) advertise() addresses {
	forGRPC := s.grpcListener.Addr().(*net.TCPAddr)
	own := addresses{cmp.Or(s.options.Election.Advertise, reachable(forGRPC)), strings.TrimSuffix(s.options.AdvertiseHTTP, "/")}
	if own.url != "" || s.httpListener == nil {
		return own
	}
	forHTTP := s.httpListener.Addr().(*net.TCPAddr)
	host := (&url.URL{Host: own.grpc}).Hostname()
	switch {
	case forHTTP.IP.IsUnspecified() || forHTTP.IP.Equal(forGRPC.IP):
	case forHTTP.IP.IsLoopback():
		return own // a caller on another machine would be sent to itself
	default:
		host = forHTTP.IP.String()
	}
	location := url.URL{Scheme: "http", Host: net.JoinHostPort(host, strconv.Itoa(forHTTP.Port))}
	if s.guard.TLS() != nil {
		location.Scheme = "https"
	}
	own.url = location.String()
	return own
}

// reachable names a listener to other machines, for which "all interfaces" is no address.
func reachable(bound *net.TCPAddr) string {
	if host, err := os.Hostname(); err == nil && bound.IP.IsUnspecified() {
		return net.JoinHostPort(host, strconv.Itoa(bound.Port))
	}
	return bound.String()
}

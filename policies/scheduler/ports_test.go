package scheduler

import (
	"testing"

	"github.com/schedlens/schedlens/datasets"
)

func listening(ports ...datasets.HostPort) datasets.Shape {
	shape := sized(1, 0)
	shape.Containers[0].HostPorts = ports
	return shape
}

func TestAnyOnePortInUseRefusesANode(t *testing.T) {
	s := newScene("a/1", "b/1", "c/1")
	s.pod("a", listening(datasets.HostPort{Port: 53, Protocol: "UDP"}, datasets.HostPort{Port: 53}))
	s.pod("b", listening(datasets.HostPort{Port: 80, IP: "10.0.0.1"}))
	both := s.pod("", listening(datasets.HostPort{Port: 53}, datasets.HostPort{Port: 80}))
	elsewhere := s.pod("", listening(datasets.HostPort{Port: 80, IP: "10.0.0.2"}))
	early := len(s.Changes)
	s.pod("c", listening(datasets.HostPort{Port: 80, IP: "10.0.0.3"}))
	s.open(t, "1.34", early)
	s.wantFit(t, both, "c")
	s.playTo(len(s.Changes))
	s.wantFit(t, both, "")
	s.wantFit(t, elsewhere, "a b c")
}

func BenchmarkPodsWithPortsOfTheirOwn(b *testing.B) {
	s := newScene("a/1")
	for i := range int32(10_000) {
		s.pod("", listening(datasets.HostPort{Port: 7000 + i%1000}, datasets.HostPort{Port: 8000 + i%997}))
	}
	for b.Loop() {
		s.openAll(b, "1.34")
		for _, p := range s.pods {
			s.Schedule(p, Drawn(0, 1))
		}
	}
}

package scheduler

import (
	"cmp"
	"slices"

	v1 "k8s.io/api/core/v1"

	"github.com/schedlens/schedlens/datasets"
	"github.com/schedlens/schedlens/policies"
)

const everyAddress = "0.0.0.0"

func hostPorts(shape *datasets.Shape, withSidecars bool) []datasets.HostPort {
	var ports []datasets.HostPort
	for i := range shape.Containers {
		container := &shape.Containers[i]
		if container.Sidecar && withSidecars || !container.Sidecar && !container.Init {
			for _, p := range container.HostPorts {
				p.IP, p.Protocol = cmp.Or(p.IP, everyAddress), cmp.Or(p.Protocol, string(v1.ProtocolTCP))
				ports = append(ports, p)
			}
		}
	}
	return ports
}

func clash(a, b datasets.HostPort) bool {
	return a.Port == b.Port && a.Protocol == b.Protocol && (a.IP == b.IP || a.IP == everyAddress || b.IP == everyAddress)
}

func (s *Scheduler) planPorts(p *plan) {
	withSidecars := s.policy.Rules.SidecarHostPorts
	wanted := hostPorts(p.template.Shape, withSidecars)
	if len(wanted) == 0 {
		return
	}
	k := newKey("ports").flag(withSidecars)
	for _, port := range wanted {
		k = k.text(port.IP).text(port.Protocol).number(int64(port.Port))
	}
	p.ports = s.cluster.tally(k, nil, false, func(other *Template) bool {
		return slices.ContainsFunc(hostPorts(other.Shape, withSidecars), func(taken datasets.HostPort) bool {
			return slices.ContainsFunc(wanted, func(port datasets.HostPort) bool { return clash(port, taken) })
		})
	})
}

func (a *attempt) testPorts() {
	if a.plan.ports != nil {
		a.forbid(policies.NodePorts, a.plan.ports, nil, "node(s) didn't have free ports for the requested pod ports")
	}
}

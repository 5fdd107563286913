package replay

import (
	"slices"
	"time"

	"github.com/schedlens/schedlens/datasets"
)

// durations are those of a pod's start, its run to completion and its stop. Negative is unknown.
type durations struct{ start, run, stop time.Duration }

func (l *Life) durations() durations {
	d := durations{-1, -1, -1}
	if l.Bound == 0 {
		return d
	}
	if l.Started != 0 {
		d.start = max(0, l.Started.Sub(l.Bound))
	}
	if l.Completed {
		d.run = max(0, l.Freed.Sub(l.Bound))
	}
	if l.Stopped != 0 && l.Freed != 0 {
		d.stop = max(0, l.Freed.Sub(l.Stopped))
	}
	return d
}

// or fills in what d does not know.
func (d durations) or(other durations) durations {
	known := func(a, b time.Duration) time.Duration {
		if a >= 0 {
			return a
		}
		return b
	}
	return durations{known(d.start, other.start), known(d.run, other.run), known(d.stop, other.stop)}
}

// findTypical takes each shape's durations from its latest pod that has them. A start or stop that
// no pod of the shape shows is the median of the shapes that do.
func (s *Script) findTypical() {
	s.typical = slices.Repeat([]durations{{-1, -1, -1}}, len(s.Trace.Shapes))
	for id := range s.Lives {
		if life, shape := &s.Lives[id], s.Trace.Pods[id].Shape; shape != datasets.None {
			d := life.durations()
			if life.Loss == Orphaned { // no kubelet took part
				d.stop = -1
			}
			s.typical[shape] = d.or(s.typical[shape])
		}
	}
	var starts, stops []time.Duration
	for _, d := range s.typical {
		if d.start >= 0 {
			starts = append(starts, d.start)
		}
		if d.stop > 0 {
			stops = append(stops, d.stop)
		}
	}
	overall := durations{median(starts, time.Second), -1, median(stops, -1)}
	for i := range s.typical {
		s.typical[i] = s.typical[i].or(overall)
	}
}

func median(values []time.Duration, otherwise time.Duration) time.Duration {
	if len(values) == 0 {
		return otherwise
	}
	slices.Sort(values)
	return values[len(values)/2]
}

// durations returns how long a pod takes to start, to run and to stop. Its run is that of its
// replica's last recorded pod. A Job's pod that the record never let finish takes after its peers.
func (s *Simulation) durations(p *pod) durations {
	origin := s.origin(p.ID)
	typical := s.Script.typical[s.Script.Trace.Pods[origin].Shape]
	own := durations{-1, -1, -1}
	if p.life != nil {
		own = p.life.durations()
	}
	d := own.or(typical)
	if int(p.replica) < len(s.Script.Lives) {
		last := s.Script.last(p.replica)
		if d.run = last.durations().run; d.run >= 0 || last.Bound != 0 && last.Loss == NotLost {
			return d
		}
	}
	if d.run = -1; p.Template.Shape.Owner.Kind == job {
		d.run = typical.run
	}
	return d
}

// kubeletMargin is how long past its grace period a working kubelet may take to report a pod gone.
// A stop that took longer hung on its node, and says nothing about any other.
const kubeletMargin = 5 * time.Second

// stopDelay returns how long a pod takes to stop: as long as the recorded stop, if one is given.
func (s *Simulation) stopDelay(p *pod, recorded *Life) time.Duration {
	grace := time.Duration(p.Template.Shape.GraceSeconds) * time.Second
	switch {
	case p.Node.State == nil: // no kubelet to wait for
		return 0
	case recorded == nil || recorded.Bound == 0:
	case recorded.Stopped == 0:
		return 0
	default:
		took := grace
		if recorded.Freed != 0 {
			took = recorded.Freed.Sub(recorded.Stopped)
		} else if s.Trace.Logged { // it outlasted the log
			took = max(grace, s.Trace.End.Sub(recorded.Stopped)+time.Second)
		}
		if recorded.Node != p.Node.ID && took > grace+kubeletMargin {
			return grace
		}
		return took
	}
	if typical := s.Script.typical[s.Script.Trace.Pods[s.origin(p.ID)].Shape].stop; typical >= 0 {
		return min(typical, grace)
	}
	return grace
}

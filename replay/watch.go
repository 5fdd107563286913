package replay

import "github.com/schedlens/schedlens/policies/scheduler"

// A Watch is shown the attempts at one pod as a simulation makes them. It changes no decision, but
// ends the simulation once the pod is gone.
type Watch struct {
	// UID picks the pod, which may be synthetic.
	UID string
	// OnDecision is given each decision, and the rival policy's if the simulation has one.
	OnDecision func(own, rival *Table)

	gone bool
}

func (w *Watch) follows(p *pod) bool { return w != nil && p.Record.UID == w.UID }

func (w *Watch) satisfied() bool { return w != nil && w.gone }

func (w *Watch) noteGone(p *pod) {
	if w.follows(p) {
		w.gone = true
	}
}

// attempt follows a decision that is about to be made.
func (w *Watch) attempt(s *Simulation, p *pod, turn scheduler.Turn) {
	if !w.follows(p) {
		return
	}
	var rival *Table
	if s.rival != nil {
		rival = Tabulate(s.rival.other, p.Pod, turn)
	}
	w.OnDecision(Tabulate(s.Scheduler, p.Pod, turn), rival)
}

package upstream

import (
	"context"
	"sync"

	v1 "k8s.io/api/core/v1"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"

	"github.com/schedlens/schedlens/datasets"
)

// A Verdict is what the plugins said of one node.
type Verdict struct {
	// Turn counts the times that the filters had run before they last ran on this node.
	Turn int
	// RefusedBy is the first filter that the node failed, or "".
	RefusedBy    string
	Unresolvable bool
	// Scores holds each plugin's weighted score, unless that is 0. It is nil if none was asked for.
	Scores map[string]int64
}

// Explain is Decide, with a verdict for each node that the filters ran on.
func (s *Scheduler) Explain(pod datasets.PodID) (Decision, map[string]Verdict) {
	watched := &observer{Framework: s.real.Profiles[s.pods[pod].Spec.SchedulerName], verdicts: map[string]Verdict{}}
	return s.decide(s.pods[pod], watched), watched.verdicts
}

// An observer keeps what a profile tells the scheduling cycle.
type observer struct {
	framework.Framework
	lock     sync.Mutex
	turns    int
	verdicts map[string]Verdict
}

func (o *observer) RunFilterPluginsWithNominatedPods(ctx context.Context, state fwk.CycleState, pod *v1.Pod, node fwk.NodeInfo) *fwk.Status {
	status := o.Framework.RunFilterPluginsWithNominatedPods(ctx, state, pod, node)
	var verdict Verdict
	if !status.IsSuccess() {
		verdict = Verdict{RefusedBy: status.Plugin(), Unresolvable: status.Code() == fwk.UnschedulableAndUnresolvable}
	}
	o.lock.Lock()
	defer o.lock.Unlock()
	verdict.Turn, o.turns = o.turns, o.turns+1
	o.verdicts[node.Node().Name] = verdict
	return status
}

func (o *observer) RunScorePlugins(ctx context.Context, state fwk.CycleState, pod *v1.Pod, nodes []fwk.NodeInfo) ([]nodeScores, *fwk.Status) {
	scored, status := o.Framework.RunScorePlugins(ctx, state, pod, nodes)
	for _, node := range scored {
		scores := map[string]int64{}
		for _, plugin := range node.Scores {
			if plugin.Score != 0 {
				scores[plugin.Name] = plugin.Score
			}
		}
		o.verdicts[node.Name] = Verdict{Turn: o.verdicts[node.Name].Turn, Scores: scores}
	}
	return scored, status
}

// A victimLog keeps the victims of the latest dry run on each node, which PostFilter does not return.
type victimLog struct{ byNode sync.Map }

func (l *victimLog) note(node fwk.NodeInfo, victims []*v1.Pod) {
	l.byNode.Store(node.Node().Name, victims)
}

func (l *victimLog) on(node string) []*v1.Pod {
	if victims, ok := l.byNode.Load(node); ok {
		return victims.([]*v1.Pod)
	}
	return nil
}

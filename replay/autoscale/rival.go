package autoscale

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/schedlens/schedlens/datasets"
	"github.com/schedlens/schedlens/policies"
	"github.com/schedlens/schedlens/policies/autoscaler"
	"github.com/schedlens/schedlens/policies/scheduler"
)

// The settings that act in this package, and not within a loop, by their names in the table.
const (
	settingPrefix       = "autoscaler."
	settingInterval     = settingPrefix + "scan-interval"
	settingGroups       = settingPrefix + "groups"
	settingWithoutGroup = settingPrefix + "instance-without-group"
	settingCleanup      = settingPrefix + "cleanup-ends-loop"
	settingEvictionTime = settingPrefix + "max-pod-eviction-time"
	settingGrace        = settingPrefix + "max-graceful-termination-sec"
	settingFailures     = settingPrefix + "failures"
	settingProvisioning = settingPrefix + "max-node-provision-time"
)

var (
	paceSettings    = []string{settingInterval, settingPrefix + "frequent-loops-enabled"}
	removalSettings = []string{settingPrefix + "cordon-node-before-terminating", settingPrefix + "node-delete-delay-after-taint"}
	failureSettings = []string{
		settingFailures, settingProvisioning, settingPrefix + "initial-node-group-backoff-duration",
		settingPrefix + "max-node-group-backoff-duration", settingPrefix + "node-group-backoff-reset-timeout",
	}
	outsideLoops = slices.Concat(paceSettings, removalSettings, failureSettings, []string{settingWithoutGroup, settingCleanup, settingEvictionTime, settingGrace})
)

// A Quarrel is a loop in which a setting made a difference.
type Quarrel struct {
	At datasets.Time
	// Setting is "" if it took several together.
	Setting string
	// Text says what came of it, as in "in loop 3 it passed 0 pods to scale-up instead of 4".
	Text string
}

// Quarrels are where the autoscaler's settings parted from the rival's.
type Quarrels struct {
	// Exercised counts, by setting, the loops in which it made a difference.
	Exercised map[string]int64
	// First is the earliest, or zero. OverWaits has the first about each pending pod, and
	// OverEvictions that about the node of each running one.
	First                    Quarrel
	OverWaits, OverEvictions map[datasets.PodID]Quarrel
}

// A Rivalry is a setup's differences from a rival's, prepared for undoing one at a time.
type Rivalry struct {
	theirs   *Setup
	suspects []suspect
	differs  map[string]bool
}

type suspect struct {
	setting string
	undone  *Setup
}

// Rivalry prepares to explain where own, the policy of the setup, parts from a rival and its setup.
// It returns nil if their autoscalers do not differ.
func (s *Setup) Rivalry(own, rival *policies.Policy, theirs *Setup, differences []policies.Difference) *Rivalry {
	r := &Rivalry{theirs: theirs, differs: map[string]bool{}}
	for _, d := range differences {
		if !strings.HasPrefix(d.Setting, settingPrefix) || d.Setting == settingInterval && s.Interval == theirs.Interval {
			continue
		}
		if r.differs[d.Setting] = true; slices.Contains(outsideLoops, d.Setting) {
			continue
		}
		// Undoing one setting alone can leave a policy that is not valid, such as priorities without their expander's.
		if undone, err := s.Setup(&own.Taking(d.Setting, rival).Autoscaler); err == nil {
			r.suspects = append(r.suspects, suspect{d.Setting, undone})
		}
	}
	if len(r.differs) == 0 {
		return nil
	}
	if len(r.suspects) > 1 {
		r.suspects = append(r.suspects, suspect{"", theirs})
	}
	return r
}

// A rival is a Rivalry within a simulation. A nil one does nothing.
type rival struct {
	*Rivalry
	*Process
	advisers []adviser
}

// An adviser decides each loop under other settings, with a memory of its own, and is never obeyed.
type adviser struct {
	setting string
	brain   *autoscaler.Autoscaler
	groups  []*autoscaler.Group
	// upOnly says that it would scale down alike, and so is spared the work.
	upOnly bool
}

func (r *Rivalry) start(p *Process, world autoscaler.World) *rival {
	if r == nil {
		return nil
	}
	if q := &p.result.Quarrels; q.Exercised == nil {
		q.Exercised, q.OverWaits, q.OverEvictions = map[string]int64{}, map[datasets.PodID]Quarrel{}, map[datasets.PodID]Quarrel{}
	}
	started := &rival{Rivalry: r, Process: p}
	for _, s := range r.suspects {
		settings, own := *s.undone.settings, p.settings
		upOnly := settings.ScaleDown == own.ScaleDown && settings.Defaults == own.Defaults && settings.ExpendableBelow == own.ExpendableBelow &&
			settings.ScaleUp.Cores == own.ScaleUp.Cores && settings.ScaleUp.Gibibytes == own.ScaleUp.Gibibytes && reflect.DeepEqual(settings.Groups, own.Groups)
		settings.ScaleDown.Enabled = settings.ScaleDown.Enabled && !upOnly
		groups := p.groupsAs(s.undone)
		started.advisers = append(started.advisers, adviser{s.setting, autoscaler.New(world, &settings, groups), groups, upOnly})
	}
	return started
}

// ask puts the loop to each adviser, and returns when the first of them wants to be woken.
func (r *rival) ask(ours *autoscaler.Plan) datasets.Time {
	wake := autoscaler.Never
	if r == nil {
		return wake
	}
	explained := false
	for i := range r.advisers {
		a := &r.advisers[i]
		theirs := a.brain.Decide(&r.state)
		if wake = min(wake, theirs.Wake); a.setting == "" && explained {
			continue
		}
		up := r.compareScaleUp(a, ours, &theirs)
		if down := !a.upOnly && r.compareScaleDown(a, ours, &theirs); up || down {
			explained = true
			r.result.Exercised[a.setting]++
		}
	}
	r.noteActions(ours)
	return wake
}

func (r *rival) quarrel(over map[datasets.PodID]Quarrel, pods []*scheduler.Pod, setting, what string) {
	q := Quarrel{r.s.Now(), setting, fmt.Sprintf("in loop %d %s", r.result.Loops, what)}
	if r.result.First.At == 0 {
		r.result.First = q
	}
	for _, pod := range pods {
		if _, known := over[pod.ID]; !known {
			over[pod.ID] = q
		}
	}
}

// exercise counts a moment at which these settings decide what happens, if they differ.
func (r *rival) exercise(waiting []*scheduler.Pod, what string, settings ...string) {
	for _, setting := range settings {
		if r != nil && r.differs[setting] {
			r.result.Exercised[setting]++
			r.quarrel(r.result.OverWaits, waiting, setting, what)
		}
	}
}

// noteActions counts the settings that decide when and how a plan is carried out.
func (r *rival) noteActions(plan *autoscaler.Plan) {
	if len(plan.Removals) > 0 {
		r.exercise(nil, "it removed "+plan.Removals[0].Node.Name, slices.Concat(paceSettings, removalSettings)...)
	}
	if len(plan.Orders) == 0 {
		return
	}
	var helped []*scheduler.Pod
	for i, verdict := range plan.Verdicts {
		if verdict.Kind == autoscaler.Triggers {
			helped = append(helped, r.state.Pending[i])
		}
	}
	g, settings := r.Groups[plan.Orders[0].Group], slices.Clone(paceSettings)
	if at := r.theirs.position(g.Name); at >= 0 {
		theirs := r.theirs.Groups[at]
		if theirs.Delay != g.Delay || !reflect.DeepEqual(theirs.Templates, g.Templates) {
			settings = append(settings, settingGroups)
		}
		if failure, _ := r.theirs.failureAt(theirs, r.s.Now()); failure != "" {
			settings = append(settings, settingFailures, settingProvisioning)
		}
	}
	r.exercise(helped, "it asked for "+ordersText(plan.Orders, r.groupsAs(r.Setup)), settings...)
}

package diff

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/schedlens/schedlens/datasets"
	"github.com/schedlens/schedlens/replay"
	"github.com/schedlens/schedlens/replay/script"
	"github.com/schedlens/schedlens/replay/world"
)

func TestWhichPodIsLeftOverDoesNotChangeAWorkloadsWaits(t *testing.T) {
	const second = 1_000_000
	// One pod has waited from 0. At 50 another is lost and replaced, and one of the two gets a node at 51.
	if waits := waitsOfYoungest([]datasets.Time{0, 50 * second}, []datasets.Time{51 * second}); !slices.Equal(waits, []float64{1}) {
		t.Errorf("the waits are %v, want one of a second", waits)
	}
}

func TestOnePodGettingANodeDoesNotHideItsSiblingsWaits(t *testing.T) {
	const hour = 3600 * 1_000_000
	web := script.Workload{Kind: script.Deployment, Name: "web"}
	// side has three pods that are created at the start, and wait so many hours, or for ever.
	side := func(hours ...int) suffering {
		v := &Replay{Result: &replay.Result{End: 99 * hour}, Trace: &datasets.Trace{}}
		for _, h := range hours {
			o := world.Outcome{Created: 1, Bound: 1 + datasets.Time(h)*hour, Fate: world.Bound}
			if h < 0 {
				o = world.Outcome{Created: 1, Fate: world.Pending, Failures: 1}
				v.Suffer(web, EffectStranded, 1, "")
			}
			v.Outcomes = append(v.Outcomes, o)
		}
		v.measureWaits(web, []datasets.PodID{0, 1, 2})
		return v.suffering
	}
	for name, c := range map[string]struct {
		baseline, candidate suffering
		rise                float64
	}{
		"only the stranded one waits": {side(0, 0, -1), side(0, 0, 7), 0},
		"another waits too":           {side(0, 0, -1), side(0, 6, 7), 6 * 3600},
		"the other way round":         {side(0, 6, 7), side(0, 0, -1), -6 * 3600},
		"it waited as long before":    {side(0, 6, -1), side(0, 6, 7), 0},
	} {
		if rise := (&Trial{suffering: Both(c.baseline, c.candidate)}).rise(effectKey{web, EffectWaitWorst}); rise != c.rise {
			t.Errorf("%s: the worst wait rises by %v s, want %v", name, rise, c.rise)
		}
	}
}

func TestAWorkloadThatIsProvenToStayReadyHasNoDowntime(t *testing.T) {
	random, proven, down := rand.New(rand.NewPCG(3, 4)), 0, 0
	for range 5000 {
		v, pods := &Replay{Result: &replay.Result{End: 99}}, []datasets.PodID{}
		for id := range datasets.PodID(2 + random.IntN(4)) {
			after := func(at datasets.Time) datasets.Time { return at + datasets.Time(random.IntN(4)) }
			o := world.Outcome{Created: after(1 + datasets.Time(id)), Replaces: datasets.None}
			if random.IntN(5) > 0 {
				o.Ready = after(o.Created)
			}
			if random.IntN(3) > 0 {
				o.Stopped, o.Loss = after(max(o.Created, o.Ready)), script.Preempted
			}
			v.Outcomes, pods = append(v.Outcomes, o), append(pods, id)
		}
		stays, times := v.staysReady(pods), downtimes(v.replicaChanges(pods, nil), v.End)
		if stays && len(times) > 0 {
			t.Fatalf("%+v is down in %v", v.Outcomes, times)
		}
		if down += len(times); stays {
			proven++
		}
	}
	if proven < 500 || down < 500 {
		t.Errorf("only %d workloads were proven to stay ready, and %d went down", proven, down)
	}
}

func TestDowntimes(t *testing.T) {
	up := func(at datasets.Time) replicaChange { return replicaChange{at: at, alive: 1, ready: 1} }
	made := func(at datasets.Time) replicaChange { return replicaChange{at: at, alive: 1} }
	ready := func(at datasets.Time) replicaChange { return replicaChange{at: at, ready: 1} }
	deleted := func(at datasets.Time) replicaChange { return replicaChange{at: at, alive: -1, ready: -1} }
	lost := func(at datasets.Time) replicaChange { return replicaChange{at: at, alive: -1, ready: -1, lost: true} }
	rolled := func(at datasets.Time) replicaChange { return replicaChange{at: at, alive: -1, ready: -1, rolled: true} }
	for name, c := range map[string]struct {
		changes []replicaChange
		want    []downtime
	}{
		"both are lost": {[]replicaChange{up(1), up(1), lost(5), lost(5), made(6), made(6), ready(8)}, []downtime{{5, 8}}},
		"the second goes before the first is back": {[]replicaChange{up(1), up(1), lost(5), made(6), lost(7)}, []downtime{{7, 99}}},
		"the first is back in time":                {[]replicaChange{up(1), up(1), lost(5), up(6), lost(7)}, nil},
		"the only one is lost":                     {[]replicaChange{up(1), lost(5), made(6), ready(8), lost(9)}, nil},
		"it is scaled to nothing":                  {[]replicaChange{up(1), up(1), deleted(5), deleted(5)}, nil},
		"it is recreated":                          {[]replicaChange{up(1), up(1), rolled(5), rolled(5), made(6), made(6), ready(8)}, []downtime{{5, 8}}},
		"the only one surges, and is later lost":   {[]replicaChange{up(1), up(3), rolled(4), lost(9)}, nil},
	} {
		if got := downtimes(c.changes, 99); !slices.Equal(got, c.want) {
			t.Errorf("%s: down %v, want %v", name, got, c.want)
		}
	}
}

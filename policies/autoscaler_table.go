package policies

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"
)

// autoscalerRows returns Cluster Autoscaler's settings. Their histories go by its own release.
// Those that are flags upstream have the flag's name.
func autoscalerRows(a *Autoscaler) []row {
	rows := slices.Concat(loopRows(a), scaleUpRows(&a.ScaleUp), provisioningRows(&a.ScaleUp), groupRows(&a.Defaults),
		scaleDownRows(&a.ScaleDown), removalRows(&a.ScaleDown), []row{
			{name: "node-group-label", value: labelKey(&a.GroupLabel), means: "groups nodes by the label %s",
				meanings: map[string]string{Recorded: "groups nodes as the trace suggests"}},
			{name: "groups", value: fromFile(&a.Groups, formatGroups), means: "has the node groups %s",
				meanings: map[string]string{valueNone: "takes its node groups from the trace"}},
			{name: "priorities", value: fromFile(&a.Priorities, formatAll), means: "ranks node groups by %s",
				meanings: map[string]string{valueNone: "ranks no node groups"}},
			{name: "failures", value: fromFile(&a.Failures, formatAll), means: "meets %s",
				meanings: map[string]string{valueNone: "gets every node that it asks for"}},
		})
	for i := range rows {
		rows[i].name = autoscalerPrefix + rows[i].name
	}
	return append([]row{{name: autoscalerSwitch, value: toggle(&a.On),
		means:    "simulates Cluster Autoscaler",
		meanings: map[string]string{valueOff: "adds and removes nodes as recorded"}}}, rows...)
}

func loopRows(a *Autoscaler) []row {
	return []row{
		{name: "scan-interval", value: durationOr(Recorded, &a.ScanInterval, time.Second), effect: AffectsTiming,
			means: "waits %s between loops", meanings: map[string]string{Recorded: "loops as often as the trace shows, or else every 10s"}},
		{name: "frequent-loops-enabled", value: toggle(&a.FrequentLoops), history: on("1.35"), effect: AffectsTiming,
			means: "starts a loop at once after scaling, and when a pod turns unschedulable"},
		{name: "expendable-pods-priority-cutoff", value: number(&a.ExpendableBelow, math.MinInt32, math.MaxInt32), history: always("-10"),
			means: "neither adds nor keeps a node for pods of a priority below %s"},
		{name: "ok-total-unready-count", value: number(&a.UnreadyCount, 0, math.MaxInt32), history: always("3"),
			means: "tolerates %s unready nodes, whatever their share"},
		{name: "max-total-unready-percentage", value: number(&a.UnreadyPercent, 0, 100), history: always("45"),
			means: "stops scaling while over %s% of nodes are unready"},
	}
}

func scaleUpRows(u *ScaleUp) []row {
	return []row{
		{name: "filter", value: enum(&u.Filter, FilterPacking, FilterSimple), history: always("packing"),
			meanings: map[string]string{
				"packing": "packs pending pods into free room, and scales up for those left over",
				"simple":  "scales up for no pending pod that would fit somewhere on its own",
			},
			origins: map[string]string{"simple": "shipped as the only form up to 1.13, and as an option up to 1.17"}},
		{name: "lost-nominees-count", value: toggle(&u.LostNomineesCount), history: always(valueOn).then(valueOff, "1.36"),
			means: "scales up for a pod that is nominated to a node that is gone"},
		{name: "new-pod-scale-up-delay", value: duration(&u.PodDelay, 0), means: "scales up only for pods older than %s"},
		{name: "expander", value: list(&u.Expanders, Random, LeastWaste, MostPods, LeastNodes, ByPriority),
			history: always("random").then("least-waste", "1.33"), means: "picks the group to scale up by each expander in turn",
			meanings: map[string]string{
				"random":      "scales up any group that can help",
				"least-waste": "scales up the group that leaves the least CPU and memory unused",
				"most-pods":   "scales up the group that takes the most pods",
				"least-nodes": "scales up the group that needs the fewest nodes",
				"priority":    "scales up the group of the highest priority",
			}},
		{name: "balance-similar-node-groups", value: toggle(&u.BalanceSimilar), means: "splits a scale-up between similar groups"},
		{name: "enforce-node-group-min-size", value: toggle(&u.EnforceMin), means: "raises a group that is below its minimum"},
		{name: "max-nodes-total", value: number(&u.MaxNodes, 0, math.MaxInt32), means: "stops scaling up at %s nodes",
			meanings: map[string]string{"0": "sets no limit on the number of nodes"}},
		{name: "max-nodes-per-scaleup", value: number(&u.MaxAtOnce, 0, math.MaxInt32), history: always("0").then("1000", "1.25"),
			means: "adds at most %s nodes at once", meanings: map[string]string{"0": "adds any number of nodes at once"}},
		{name: "cores-total", value: bounds(&u.Cores), history: always("0:320000"), means: "keeps the cluster's cores within %s"},
		{name: "memory-total", value: bounds(&u.Gibibytes), history: always("0:6400000"), means: "keeps the cluster's GiB of memory within %s"},
	}
}

func provisioningRows(u *ScaleUp) []row {
	return []row{
		{name: "initial-node-group-backoff-duration", value: duration(&u.FirstBackoff, 0), history: always("5m"), effect: AffectsTiming,
			means: "leaves a group alone for %s after its first failure"},
		{name: "max-node-group-backoff-duration", value: duration(&u.LongestBackoff, 0), history: always("30m"), effect: AffectsTiming,
			means: "leaves a failing group alone for at most %s"},
		{name: "node-group-backoff-reset-timeout", value: duration(&u.BackoffReset, 0), history: always("3h"), effect: AffectsTiming,
			means: "forgets a group's failures %s after the last"},
		{name: "cleanup-ends-loop", value: toggle(&u.CleanupEndsLoop), history: always(valueOn).then(valueOff, "1.31"), effect: AffectsTiming,
			means: "ends a loop early after deleting instances that failed"},
		{name: "instance-without-group", value: enum(&u.WithoutGroup, Crash, SkipLoop, CarryOn),
			history: always("crash").then("skip-loop", "1.25").then("carry-on", "1.31"),
			meanings: map[string]string{
				"crash":     "crashes on a failed instance that has no node group",
				"skip-loop": "skips every loop while a failed instance has no node group",
				"carry-on":  "carries on past a failed instance that has no node group",
			}},
	}
}

// groupRows returns the settings that a group can override.
func groupRows(o *GroupOptions) []row {
	return []row{
		{name: "max-node-provision-time", value: duration(&o.ProvisionTime, time.Second), history: always("15m"),
			means: "gives up on a node that has not come after %s"},
		{name: "scale-down-utilization-threshold", value: number(&o.Threshold, 0, 1), history: always("0.5"),
			means: "considers removing a node whose utilization is under %s"},
		{name: "scale-down-gpu-utilization-threshold", value: number(&o.GPUThreshold, 0, 1), history: always("0.5"),
			means: "considers removing a GPU node whose GPU utilization is under %s"},
		{name: "scale-down-unneeded-time", value: duration(&o.UnneededTime, 0), history: always("10m"),
			means: "removes a node that has been unneeded for %s"},
		{name: "scale-down-unready-time", value: duration(&o.UnreadyTime, 0), history: always("20m"),
			means: "removes an unready node that has been unneeded for %s"},
		{name: "ignore-daemonsets-utilization", value: toggle(&o.IgnoreDaemonSets), means: "leaves DaemonSet pods out of utilization"},
	}
}

func scaleDownRows(d *ScaleDown) []row {
	return []row{
		{name: "scale-down-enabled", value: toggle(&d.Enabled), history: always(valueOn), means: "removes unneeded nodes"},
		{name: "scale-down-delay-after-add", value: duration(&d.AfterAdd, 0), history: always("10m"), means: "removes no node for %s after a scale-up"},
		{name: "scale-down-delay-after-delete", value: duration(&d.AfterDelete, 0), means: "removes no node for %s after a scale-down"},
		{name: "scale-down-delay-after-failure", value: duration(&d.AfterFailure, 0), history: always("3m"),
			means: "removes no node for %s after a failed scale-down"},
		{name: "fitting-pods-delay-scale-down", value: toggle(&d.WaitsForFittingPods), history: always(valueOn).then(valueOff, "1.24"),
			means: "holds back scale-down while a pending pod would fit somewhere"},
		// An autoscaler's release is the newest of its series. This one came with 1.33.6 and 1.34.3.
		{name: "scale-down-at-threshold", value: toggle(&d.AtThreshold), history: on("1.33"),
			means: "considers removing a node that is exactly at the utilization threshold"},
		{name: "ignore-mirror-pods-utilization", value: toggle(&d.IgnoreMirrors), means: "leaves static pods out of utilization"},
		{name: "unremovable-node-recheck-timeout", value: duration(&d.Recheck, 0), history: always("5m"),
			means: "looks again after %s at a node that it could not empty"},
		{name: "skip-nodes-with-system-pods", value: toggle(&d.KeepSystemPods), history: always(valueOn),
			means: "keeps a node for a kube-system pod that has no budget"},
		// The misspelling is upstream's.
		{name: "blocking-system-pod-distruption-timeout", value: durationOr("never", &d.SystemPodTimeout, time.Second), history: always("never").then("1h", "1.33"),
			means:    "evicts a kube-system pod that has no budget once it is %s old",
			meanings: map[string]string{"never": "makes no exception for old kube-system pods"}},
		{name: "skip-nodes-with-local-storage", value: toggle(&d.KeepLocalStorage), history: always(valueOn),
			means: "keeps a node for a pod with local storage"},
		{name: "skip-nodes-with-custom-controller-pods", value: toggle(&d.KeepCustomPods), history: always(valueOn),
			means: "keeps a node for a pod of a custom controller"},
	}
}

func removalRows(d *ScaleDown) []row {
	return []row{
		{name: "max-bulk-soft-taint-count", value: number(&d.SoftTaints, 0, math.MaxInt32), history: always("10"),
			means: "marks or unmarks at most %s nodes a loop as candidates for removal"},
		{name: "soft-taints-in-cooldown", value: toggle(&d.SoftTaintsInCooldown), history: on("1.33"),
			means: "marks candidates for removal also while scale-down is held back"},
		{name: "max-scale-down-parallelism", value: number(&d.Parallelism, 1, math.MaxInt32), history: always("10"), means: "removes at most %s nodes at a time"},
		{name: "max-drain-parallelism", value: number(&d.Drains, 0, math.MaxInt32), history: always("1"), means: "drains at most %s nodes at a time"},
		{name: "cordon-node-before-terminating", value: toggle(&d.Cordon), history: on("1.34"), means: "cordons a node that it is removing"},
		{name: "node-delete-delay-after-taint", value: duration(&d.AfterTaint, 0), history: always("0s").then("5s", "1.26"), effect: AffectsTiming,
			means: "waits %s between tainting a node and draining it"},
		{name: "max-pod-eviction-time", value: duration(&d.EvictionTime, 0), history: always("2m"), means: "gives up a drain after %s of refused evictions"},
		{name: "max-graceful-termination-sec", value: number(&d.GraceSeconds, 0, math.MaxInt32), history: always("600"), effect: AffectsTiming,
			means: "waits at most %s seconds for an evicted pod to stop"},
	}
}

// durationOr is a duration, or a word that stands for zero.
func durationOr(word string, at *time.Duration, least time.Duration) value {
	return field[time.Duration]{at, syntax{hint: "a duration, or " + word}, func(text string) (d time.Duration, err error) {
		if !strings.EqualFold(text, word) {
			err = duration(&d, least).set(text)
		}
		return d, err
	}, func(d time.Duration) string {
		if d == 0 {
			return word
		}
		return formatDuration(d)
	}}
}

// labelKey is the key of a label, or "recorded" for none.
func labelKey(at *string) value {
	return field[string]{at, syntax{hint: "a label's key, or " + Recorded}, func(text string) (string, error) {
		if text == Recorded {
			return "", nil
		}
		if len(validation.IsQualifiedName(text)) > 0 {
			return "", fmt.Errorf("%q is not the key of a label; write one as example.com/pool", text)
		}
		return text, nil
	}, func(key string) string { return cmp.Or(key, Recorded) }}
}

// bounds is two whole numbers, written MIN:MAX.
func bounds(at *Bounds) value {
	return field[Bounds]{at, syntax{hint: "MIN:MAX"}, func(text string) (Bounds, error) {
		low, high, _ := strings.Cut(text, ":")
		least, errLeast := strconv.ParseUint(low, 10, 31)
		most, errMost := strconv.ParseUint(high, 10, 31)
		if errLeast != nil || errMost != nil || least > most {
			return Bounds{}, fmt.Errorf("%q is not a minimum and a maximum; write them as 0:640", text)
		}
		return Bounds{int64(least), int64(most)}, nil
	}, func(b Bounds) string { return fmt.Sprintf("%d:%d", b.Min, b.Max) }}
}

func formatAll[T fmt.Stringer](all []T) string { return joined(mapped(all, T.String), "; ") }

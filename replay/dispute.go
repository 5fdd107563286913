package replay

import (
	"slices"
	"strings"

	"github.com/schedlens/schedlens/datasets"
	"github.com/schedlens/schedlens/policies"
	"github.com/schedlens/schedlens/policies/scheduler"
)

// A Dispute is two policies deciding differently for one pod on the same cluster. Own is the
// policy whose decision stood, and rival the one that was only asked.
type Dispute struct {
	At   datasets.Time
	Kind DisputeKind
	// Setting is the difference whose undoing changes the own answer, or "" if no single one's does.
	// Also has the others that were found to bear on it.
	Setting string
	Also    []string
	Plugin  string
	// Own and Rival are the nodes that each would bind to or preempt on, or None.
	Own, Rival datasets.NodeID
	// Lead is how many points Own has over Rival under the own policy.
	Lead int64
	// Scores has a row for each plugin that tells the two nodes apart.
	Scores []PluginScores
	// Refused is the node that one policy's filter refused and the other's did not, and Reason why.
	Refused datasets.NodeID
	Reason  string
	// Queued says that, of two policies that part by admission, the own lets the pod in. Reason is
	// what the other does with it.
	Queued bool
	// Other is the nominee that held the room, the pod's preemptor, or None.
	Other datasets.PodID
}

// Foremost returns the setting to name for a dispute, or "" if none bears on it alone.
func (d *Dispute) Foremost() string {
	if d.Setting == "" && len(d.Also) > 0 {
		return d.Also[0]
	}
	return d.Setting
}

// Count adds a dispute to the number of times that each of its settings was exercised.
func (d *Dispute) Count(exercised map[string]int64) {
	exercised[d.Setting]++
	for _, setting := range d.Also {
		exercised[setting]++
	}
}

// PluginScores are one plugin's weighted scores for a dispute's Own and Rival nodes, in that order.
type PluginScores struct {
	Plugin         policies.Plugin
	ByOwn, ByRival [2]int32
}

// DisputeKind says at which stage two policies part.
type DisputeKind uint8

// The stages at which policies can part.
const (
	// ByScore: both found both nodes feasible, and ranked them differently.
	ByScore DisputeKind = iota
	// ByFilter: one refused the node that the other chose.
	ByFilter
	// ByHeldRoom: one kept the pod out of room that a nomination held, which the other had cleared.
	ByHeldRoom
	// ByOwnNomination: one still had the pod nominated, and tried that node first.
	ByOwnNomination
	// BySample: one never scored the node that the other chose.
	BySample
	// ByPreemption: they preempt differently for the pod, or only one does.
	ByPreemption
	// AsVictim: only one would preempt the pod, for Other.
	AsVictim
	// ByAdmission: only one lets the pod into its queue.
	ByAdmission
	// ByTiming: they would try the pod at different times. This alone need not change its fate.
	ByTiming
)

func nodeless(kind DisputeKind, setting string, at datasets.Time) Dispute {
	return Dispute{At: at, Kind: kind, Setting: setting, Own: datasets.None, Rival: datasets.None, Refused: datasets.None, Other: datasets.None}
}

// describe says how two decisions that were just made for a pod differ.
func describe(p *scheduler.Pod, own, rival *scheduler.Scheduler, ours, theirs *scheduler.Decision) Dispute {
	d := Dispute{Own: ours.Node, Rival: theirs.Node, Refused: datasets.None, Other: datasets.None}
	if d.Own == datasets.None && d.Rival == datasets.None {
		d.Kind, d.Plugin, d.Own, d.Rival = ByPreemption, "DefaultPreemption", ours.Nominate, theirs.Nominate
		return d
	}
	var nodes [2]scheduler.Verdict
	chosen := nodes[:0]
	for _, node := range []datasets.NodeID{d.Own, d.Rival} {
		if node != datasets.None {
			chosen = append(chosen, scheduler.Verdict{Node: node})
		}
	}
	rival.Appraise(chosen)
	byRival := nodes
	own.Appraise(chosen)
	for _, v := range [...]*scheduler.Verdict{&nodes[0], &nodes[1], &byRival[0], &byRival[1]} {
		if v.Refusal != nil {
			d.Kind, d.Plugin, d.Refused, d.Reason = ByFilter, v.Refusal.Plugin, v.Node, strings.Join(v.Refusal.Reasons, ", ")
			if len(v.Refusal.HeldBy) > 0 {
				d.Kind, d.Other = ByHeldRoom, v.Refusal.HeldBy[0].ID
			}
			return d
		}
	}
	switch {
	case own.Nominations().Of(p) == d.Own || rival.Nominations().Of(p) == d.Rival:
		d.Kind = ByOwnNomination
	case !nodes[0].Scored || !byRival[0].Scored:
		d.Kind = BySample
	default:
		d.Kind, d.Plugin, d.Lead = ByScore, Deciding(&nodes, &byRival).String(), nodes[0].Total-nodes[1].Total
		d.Scores = differingScores(&nodes, &byRival)
	}
	return d
}

func differingScores(byOwn, byRival *[2]scheduler.Verdict) []PluginScores {
	var room [policies.PluginCount]PluginScores
	rows := room[:0]
	for p := range policies.PluginCount {
		of := func(v *[2]scheduler.Verdict) [2]int32 { return [2]int32{int32(v[0].Scores[p]), int32(v[1].Scores[p])} }
		if own, rival := of(byOwn), of(byRival); own[0] != own[1] || rival[0] != rival[1] {
			rows = append(rows, PluginScores{p, own, rival})
		}
	}
	return slices.Clone(rows)
}

// Deciding returns the plugin that did most to put the first node ahead of the second under one
// policy, compared with another.
func Deciding(one, another *[2]scheduler.Verdict) policies.Plugin {
	swing := func(p policies.Plugin) int64 {
		return one[0].Scores[p] - one[1].Scores[p] - (another[0].Scores[p] - another[1].Scores[p])
	}
	deciding := policies.NodeResourcesFit
	for plugin := range policies.PluginCount {
		if swing(plugin) > swing(deciding) {
			deciding = plugin
		}
	}
	return deciding
}

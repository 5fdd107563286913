package autoscale

import (
	"fmt"
	"slices"
	"strings"

	"github.com/schedlens/schedlens/policies/autoscaler"
	"github.com/schedlens/schedlens/policies/scheduler"
)

// This file finds and words the differences between two plans for the same loop.

func (r *rival) compareScaleUp(a *adviser, ours, theirs *autoscaler.Plan) bool {
	sameOrders := slices.Equal(ours.Orders, theirs.Orders)
	var concerned []*scheduler.Pod
	var passed, passedByRival int
	for i, own := range ours.Verdicts {
		other := theirs.Verdicts[i]
		if own.Kind.Passed() {
			passed++
		}
		if other.Kind.Passed() {
			passedByRival++
		}
		if own.Kind.Passed() != other.Kind.Passed() || !sameOrders && max(own.Kind, other.Kind) >= autoscaler.PassedOver {
			concerned = append(concerned, r.state.Pending[i])
		}
	}
	if sameOrders && len(concerned) == 0 {
		return false
	}
	what := fmt.Sprintf("it asked for %s instead of %s", ordersText(ours.Orders, r.groupsAs(r.Setup)), ordersText(theirs.Orders, a.groups))
	if passed != passedByRival {
		what = fmt.Sprintf("it passed %s to scale-up instead of %d", count(passed, "pod"), passedByRival)
	}
	r.quarrel(r.result.OverWaits, concerned, a.setting, what)
	return true
}

func ordersText(orders []autoscaler.Order, groups []*autoscaler.Group) string {
	var parts []string
	for group, g := range groups {
		nodes := 0
		for _, order := range orders {
			if order.Group == group {
				nodes += order.Count
			}
		}
		if nodes > 0 {
			parts = append(parts, count(nodes, "node")+" of "+g.Name)
		}
	}
	if len(parts) == 0 {
		return "no node"
	}
	return strings.Join(parts, " and ")
}

func (r *rival) compareScaleDown(a *adviser, ours, theirs *autoscaler.Plan) (differ bool) {
	onlyIn := func(one, other []autoscaler.Removal, format string) {
		for _, removal := range one {
			if !slices.ContainsFunc(other, func(o autoscaler.Removal) bool { return o.Node == removal.Node }) {
				differ = true
				r.quarrel(r.result.OverEvictions, removal.Node.Pods, a.setting, fmt.Sprintf(format, removal.Node.Name))
			}
		}
	}
	onlyIn(ours.Removals, theirs.Removals, "it removed %s, which would have stayed")
	onlyIn(theirs.Removals, ours.Removals, "it kept %s, which would have been removed")
	if !differ && len(ours.Mark)+len(ours.Unmark) != len(theirs.Mark)+len(theirs.Unmark) {
		differ = true
		r.quarrel(nil, nil, a.setting, "it marked other nodes as candidates for removal")
	}
	return differ
}

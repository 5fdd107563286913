package scheduler

import (
	"fmt"
	"math"

	"github.com/schedlens/schedlens/policies"
	"github.com/schedlens/schedlens/policies/devices"
	"github.com/schedlens/schedlens/policies/internal/key"
)

func init() {
	pluginMakers[policies.DynamicResources] = func(s *Scheduler) plugin {
		return plugin{filter: s.devices.filter, score: s.devices.add, reserve: reserveDevices}
	}
}

// devicePlugin is DynamicResources.
type devicePlugin struct {
	*attempt
	needs devices.Needs
	// claimed says that the pod has claims, or would be given one.
	claimed bool
	// answers has the nodes that can allocate the open claims, with their raw scores. It is nil if none is open.
	answers *columnValues
	// answerAt gives the whole answer for one node.
	answerAt func(slot) *devices.Answer
}

// failsAttempt stands for a raw score on a node where the allocator fails with an error.
const failsAttempt = math.MaxUint8

func (d *devicePlugin) reset() { d.claimed, d.answers = false, nil }

func (d *devicePlugin) filter(f *filtering) {
	c, needs, rules := d.cluster, &d.needs, &d.rules.Devices
	if !rules.Claims || c.claimsOf(d.pod) == nil {
		return
	}
	c.devices.Needs(d.pod.claims, rules, needs)
	if needs.Veto != "" {
		f.refuseAll(policies.DynamicResources, needs.Veto)
		return
	}
	extended := rules.ExtendedResources && c.devices.ExtendedClaim(d.pod.Template.Shape, nil) != nil
	d.claimed = extended || len(needs.Open)+len(needs.Allocated) > 0
	if extended || len(needs.Open) > 0 {
		d.answers = c.columns.refresh(d.column(extended), *c.live)
		f.require(policies.DynamicResources, d.answers.members, "").reasonsAt = deviceReason
	}
	const elsewhere = "resourceclaim not available on the node"
	for _, allocation := range needs.Allocated {
		if name := allocation.OnlyNode(); name != "" {
			f.require(policies.DynamicResources, c.named(&d.sets, name), elsewhere)
		} else {
			f.require(policies.DynamicResources, c.nodeSets.matching(nil, allocation.Nodes).orNil(), elsewhere)
		}
	}
}

// column returns the column for the attempt's open claims and, if extended, for what its pod's
// extended resources need on each node besides.
func (d *devicePlugin) column(extended bool) *column {
	c, template := d.cluster, d.pod.Template
	open := c.devices.Demand(d.rules.Devices, d.needs.Open)
	k := key.New("devices").Size(open.ID)
	if extended {
		k = k.Size(template.id).Size(c.devices.ClassEpoch)
	}
	d.answerAt = func(n slot) *devices.Answer {
		node := c.slots[n].forDevices()
		if extended {
			return c.devices.AnswerExtended(open, template.Shape, node)
		}
		return c.devices.Answer(open, node)
	}
	answerAt := d.answerAt
	return c.columns.get(k, func(col *column, nodes []slot) {
		for _, n := range nodes {
			answer := answerAt(n)
			col.members.put(n, answer.Err == nil)
			col.scores[n] = uint8(min(answer.Preference, failsAttempt-1))
			if answer.Fails {
				col.scores[n] = failsAttempt
			}
		}
	})
}

func deviceReason(f *filtering, n slot) []string {
	return []string{f.scheduler.devices.answerAt(n).Err.Error()}
}

// failure returns the error that ends the attempt if the allocator has one on a node that
// passes the filters before it, as it does for a selector that reads an attribute which a device lacks.
func (d *devicePlugin) failure(f *filtering) error {
	answers := d.answers
	if answers == nil || f.vetoed() {
		return nil
	}
	for n := range d.sets.without(*d.cluster.live, answers.members).all {
		if answers.scores[n] == failsAttempt {
			f.trial.start(n)
			if f.trial.failureBesideNominees().plugin == policies.DynamicResources {
				return fmt.Errorf("running %q filter plugin: %w", policies.DynamicResources, d.answerAt(n).Err)
			}
		}
	}
	return nil
}

func (d *devicePlugin) add(to *scoring, _ set) {
	if d.answers != nil && d.rules.PrioritizedLists {
		to.addRelative(policies.DynamicResources, d, d)
	}
}

func (d *devicePlugin) score(nodes []slot, scores []int64) {
	for i, n := range nodes {
		scores[i] = int64(d.needs.Preference) + int64(d.answers.scores[n])
	}
	scaleToBest(scores)
}

func (d *devicePlugin) keepAlike(class *subset, n slot) {
	raw, members := d.answers.scores, class.asSet()
	for m := range members.all {
		if raw[m] != raw[n] {
			members.remove(m)
		}
	}
}

// deallocationRemark is what DynamicResources adds to a failure's message.
func (d *devicePlugin) deallocationRemark() string {
	if d.claimed {
		return "still not schedulable"
	}
	return "no new claims to deallocate"
}

func reserveDevices(s *Scheduler, p *Pod, n slot) bool {
	c := s.cluster
	return c.claimsOf(p) != nil && c.devices.Reserve(p.claims, c.slots[n].forDevices(), s.policy.Rules.Devices)
}

// suppliedByDevices reports whether a class stands in for a resource on the nodes that have none of it.
func suppliedByDevices(s *planner, resource int) bool {
	inventory, rules := s.cluster.devices, &s.policy.Rules
	return resource > pods && rules.Claims && rules.ExtendedResources && inventory.ClassFor(s.cluster.resources.name(resource)) != nil
}

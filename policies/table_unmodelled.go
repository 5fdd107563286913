package policies

import "slices"

func extensionRows(p *Policy) []row {
	return []row{
		{name: "holds", value: fromFile(&p.Holds, func(holds []Hold) string { return joined(mapped(holds, Hold.String), "; ") }),
			means:    "runs PreFilter plugins that answer Pending: %s",
			meanings: map[string]string{valueNone: "runs no PreFilter plugin that answers Pending"}},
		{name: "extensions", value: fromFile(&p.extensions, func(all []string) string { return joined(all, "; ") }), notModelled: true,
			means:    "uses %s",
			meanings: map[string]string{valueNone: "uses no extender and no plugin that replays lack"}},
	}
}

// unmodelled lists upstream's changes that the engine does not model, so that a report can say
// which of them an upgrade brings. Each is a toggle.
var unmodelled = [...]row{
	{name: "dra", history: onWith("DynamicResourceAllocation"), plugin: DynamicResources.String(),
		means: "allocates devices through resource claims"},
	{name: "async-preemption", history: onWith("SchedulerAsyncPreemption"), effect: AffectsTiming, plugin: defaultPreemption,
		means: "deletes victims in the background"},
	{name: "async-api-calls", history: onWith("SchedulerAsyncAPICalls"), effect: AffectsTiming,
		means: "sends status updates and bindings through a background queue"},
	{name: "opportunistic-batching", history: onWith("OpportunisticBatching"),
		means: "reuses the last ranking for an identical pod, in a profile with no default spreading"},
	{name: "ties-by-filter-order", history: on("1.35"),
		means: "breaks ties by the order in which nodes passed the filters, not at random"},
	{name: "pod-groups", history: onWith("GenericWorkload"),
		means: "schedules the pods of a group together"},
}

func unmodelledRows(p *Policy) []row {
	rows := slices.Clone(unmodelled[:])
	for i := range rows {
		rows[i].value, rows[i].notModelled = toggle(&p.unmodelled[i]), true
	}
	return rows
}

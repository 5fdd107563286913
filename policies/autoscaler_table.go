package policies

// autoscalerRows returns Cluster Autoscaler's settings. Their histories go by its own release.
func autoscalerRows(a *Autoscaler) []row {
	return []row{
		{name: autoscalerSwitch, value: toggle(&a.On),
			means:    "simulates Cluster Autoscaler",
			meanings: map[string]string{valueOff: "adds and removes nodes as recorded"}},
		{name: "autoscaler.filter", value: enum(&a.Filter, FilterPacking, FilterSimple), history: always("packing"),
			meanings: map[string]string{
				"packing": "packs pending pods into free room, and scales up for those left over",
				"simple":  "scales up for no pending pod that would fit somewhere on its own",
			},
			origins: map[string]string{"simple": "shipped as the only form up to 1.13, and as an option up to 1.17"}},
	}
}

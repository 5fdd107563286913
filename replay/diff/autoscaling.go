package diff

// autoscalingOf returns the autoscaler's influence on a comparison, or nil if it is off.
func autoscalingOf(*comparison) (influence, error) { return nil, nil }

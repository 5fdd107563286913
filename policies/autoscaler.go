package policies

// Autoscaler holds Cluster Autoscaler's settings.
type Autoscaler struct {
	// On is false when nodes come and go as recorded.
	On bool
}

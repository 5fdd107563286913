package policies

// An autoscalerSection is the key "autoscaler" of a policy file. It turns the autoscaler on.
// It is decoded from YAML, and a stored run keeps it as JSON.
type autoscalerSection struct{}

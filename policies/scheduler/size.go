package scheduler

import (
	"github.com/schedlens/schedlens/datasets"
	"github.com/schedlens/schedlens/policies"
)

// RequestOf returns how much of a resource a pod of some shape takes under some accounting rules.
func RequestOf(shape *datasets.Shape, rules policies.Accounting, resource string) int64 {
	total, _ := reading{Accounting: rules, shape: shape}.total(resource)
	return total
}

package scheduler

import "slices"

// A registry builds each keyed item once, and lists the items in the order they were built.
type registry[T any] struct {
	index map[string]int
	items []T
}

// position returns where the item of that key is, after building it if there is none.
func (r *registry[T]) position(key []byte, build func() T) int {
	at, known := r.index[string(key)]
	if !known {
		name := string(key) // build may reuse the key's bytes
		item := build()
		if r.index == nil {
			r.index = map[string]int{}
		}
		at = len(r.items)
		r.index[name], r.items = at, append(r.items, item)
	}
	return at
}

func (r *registry[T]) get(key []byte, build func() T) T {
	at := r.position(key, build)
	return r.items[at]
}

// extend pads s with zeros to at least the given length.
func extend[S ~[]T, T any](s S, length int) S {
	if length <= len(s) {
		return s
	}
	return append(s, make(S, length-len(s))...)
}

// without looks from the end, since what came last tends to go first.
func without[T comparable](list []T, item T) []T {
	for at, other := range slices.Backward(list) {
		if other == item {
			return slices.Delete(list, at, at+1)
		}
	}
	return list
}

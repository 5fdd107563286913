package scheduler

import (
	"encoding/binary"

	"github.com/schedlens/schedlens/datasets"
)

// A key spells out a value so that equal values, and only those, share a registry entry.
type key []byte

func newKey(kind string) key { return make(key, 0, 128).text(kind) }

func (k key) number(n int64) key { return binary.AppendVarint(k, n) }
func (k key) size(n int) key     { return k.number(int64(n)) }
func (k key) text(s string) key  { return append(k.size(len(s)), s...) }

func (k key) flag(on bool) key {
	if on {
		return append(k, 1)
	}
	return append(k, 0)
}

func (k key) texts(list []string) key {
	k = k.size(len(list))
	for _, s := range list {
		k = k.text(s)
	}
	return k
}

func (k key) labels(ls datasets.Labels) key {
	k = k.size(len(ls))
	for _, l := range ls {
		k = k.text(l.Key).text(l.Value)
	}
	return k
}

func (k key) requirements(rs []datasets.Requirement) key {
	k = k.size(len(rs))
	for _, r := range rs {
		k = k.text(r.Key).text(r.Operator).texts(r.Values)
	}
	return k
}

func (k key) selector(s *datasets.Selector) key {
	if s == nil {
		return k.size(-1)
	}
	return k.requirements(s.Requirements)
}

func (k key) nodeTerms(terms []datasets.NodeTerm) key {
	k = k.size(len(terms))
	for _, term := range terms {
		k = k.requirements(term.Labels).requirements(term.Fields)
	}
	return k
}

func (k key) tolerations(list []datasets.Toleration) key {
	k = k.size(len(list))
	for _, t := range list {
		k = k.text(t.Key).text(t.Operator).text(t.Value).text(t.Effect)
	}
	return k
}

func (k key) amounts(list []amount) key {
	k = k.size(len(list))
	for _, a := range list {
		k = k.size(a.resource).number(a.value)
	}
	return k
}

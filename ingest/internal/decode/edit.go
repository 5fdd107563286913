package decode

import (
	"cmp"
	"slices"

	"github.com/schedlens/schedlens/datasets"
	"github.com/schedlens/schedlens/ingest/internal/record"
	"github.com/schedlens/schedlens/ingest/internal/scan"
)

// labelEdit reads a map of labels, or a patch of one. It returns nil if v is absent.
func (d *Decoder) labelEdit(v scan.Value) *record.Edit[datasets.Label] {
	if v == nil {
		return nil
	}
	return d.labels.get(v, func() *record.Edit[datasets.Label] {
		return editOf(d, v, func(l datasets.Label) string { return l.Key }, func(key string, value scan.Value) (datasets.Label, bool) {
			return datasets.Label{Key: key, Value: d.intern(value.Text())}, true
		})
	})
}

func (d *Decoder) labelsOf(v scan.Value) datasets.Labels {
	if !v.Filled() {
		return nil
	}
	return d.labelEdit(v).Set
}

// resourceEdit reads a resource list, or a patch of one. It returns nil if v is absent or invalid.
func (d *Decoder) resourceEdit(v scan.Value) *record.Edit[datasets.Quantity] {
	if v == nil {
		return nil
	}
	return d.resources.get(v, func() *record.Edit[datasets.Quantity] {
		return editOf(d, v, func(q datasets.Quantity) string { return q.Name }, func(name string, value scan.Value) (datasets.Quantity, bool) {
			q, err := quantityOf(value)
			return datasets.QuantityOf(name, q), err == nil
		})
	})
}

func editOf[T any](d *Decoder, v scan.Value, keyOf func(T) string, parse func(string, scan.Value) (T, bool)) *record.Edit[T] {
	edit := &record.Edit[T]{Clear: v.IsNull()}
	for m := v.Members(); m.Next(); {
		switch key := d.intern(m.Name()); {
		case key == "$patch":
			edit.Clear = true
		case m.Value.IsNull():
			edit.Remove = append(edit.Remove, key)
		default:
			item, ok := parse(key, m.Value)
			if !ok {
				return nil
			}
			edit.Set = append(edit.Set, item)
		}
	}
	slices.SortStableFunc(edit.Set, func(a, b T) int { return cmp.Compare(keyOf(a), keyOf(b)) })
	edit.Set = slices.CompactFunc(edit.Set, func(a, b T) bool { return keyOf(a) == keyOf(b) })
	return edit
}

package export

import (
	"context"
	"errors"
	"io"
	"iter"
	"slices"

	"github.com/parquet-go/parquet-go"
)

// rows walks a table. Each row is consumed by visiting each of its fields once, in order.
type rows struct {
	file    *parquet.File
	fields  []*field
	columns []*column
}

// A field is a scalar, a struct of fields, or a list of its one field.
type field struct {
	name     string
	key      string // the JSON name, quoted, and a colon
	kind     kind
	optional bool
	fields   []*field
	// columns are the scalars at or below the field. The first one's levels speak for it.
	columns []*column
	// definition and repetition are the levels at which it is not null, and a list goes on.
	definition, repetition int
}

type kind uint8

const (
	structKind kind = iota
	listKind
	textKind
	boolKind
	int32Kind
	int64Kind
	uint64Kind
	float32Kind
	float64Kind
	timeKind
)

// A column holds one row group's values.
type column struct {
	values []parquet.Value
	next   int
	pages  []parquet.Page // which the values point into
}

func newRows(file *parquet.File) *rows {
	r := &rows{file: file}
	r.fields = r.newField("", file.Schema(), 0, 0).fields
	return r
}

func (r *rows) newField(name string, node parquet.Node, definition, repetition int) *field {
	if node.Optional() {
		definition++
	}
	f := &field{name: name, key: jsonKey(name), optional: node.Optional(), definition: definition}
	first := len(r.columns)
	switch {
	case node.Leaf():
		f.kind = kindOf(node.Type())
		r.columns = append(r.columns, &column{})
	case len(node.Fields()) == 1 && node.Fields()[0].Repeated():
		f.kind, f.repetition = listKind, repetition+1
		f.fields = []*field{r.newField("item", node.Fields()[0].Fields()[0], definition+1, repetition+1)}
	default:
		for _, child := range node.Fields() {
			f.fields = append(f.fields, r.newField(child.Name(), child, definition, repetition))
		}
	}
	f.columns = r.columns[first:]
	return f
}

func kindOf(t parquet.Type) kind {
	switch t.String() {
	case parquet.Timestamp(parquet.Microsecond).Type().String():
		return timeKind
	case parquet.Uint(32).Type().String(), parquet.Uint(64).Type().String():
		return uint64Kind
	}
	switch t.Kind() {
	case parquet.Boolean:
		return boolKind
	case parquet.Int32:
		return int32Kind
	case parquet.Int64:
		return int64Kind
	case parquet.Float:
		return float32Kind
	case parquet.Double:
		return float64Kind
	}
	return textKind
}

// eachGroup loads each row group in turn, and has visit consume its rows.
func (r *rows) eachGroup(ctx context.Context, visit func(count int) error) error {
	for _, group := range r.file.RowGroups() {
		if err := ctx.Err(); err != nil {
			return err
		}
		for i, chunk := range group.ColumnChunks() {
			if err := r.columns[i].load(chunk); err != nil {
				return err
			}
		}
		if err := visit(int(group.NumRows())); err != nil {
			return err
		}
	}
	return nil
}

func (c *column) load(chunk parquet.ColumnChunk) error {
	for _, page := range c.pages {
		parquet.Release(page)
	}
	*c = column{values: c.values[:0]}
	pages := chunk.Pages()
	defer pages.Close()
	for {
		page, err := pages.ReadPage()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		c.pages = append(c.pages, page)
		start, count := len(c.values), int(page.NumValues())
		c.values = slices.Grow(c.values, count)[:start+count]
		if n, err := page.Values().ReadValues(c.values[start:]); n < count {
			return errors.Join(io.ErrUnexpectedEOF, err)
		}
	}
}

// peek returns the field's next value, or past the end one that starts a row and is null.
func (f *field) peek() parquet.Value {
	if c := f.columns[0]; c.next < len(c.values) {
		return c.values[c.next]
	}
	return parquet.Value{}
}

func (f *field) skip() {
	for _, c := range f.columns {
		c.next++
	}
}

// takeNull consumes the field if it is null.
func (f *field) takeNull() bool {
	null := f.optional && f.peek().DefinitionLevel() < f.definition
	if null {
		f.skip()
	}
	return null
}

// take consumes a scalar.
func (f *field) take() parquet.Value {
	value := f.peek()
	f.columns[0].next++
	return value
}

// elements yields a list's one field once for each element, which the caller must consume.
func (f *field) elements() iter.Seq2[int, *field] {
	return func(yield func(int, *field) bool) {
		if f.peek().DefinitionLevel() <= f.definition {
			f.skip()
			return
		}
		for i := 0; i == 0 || f.peek().RepetitionLevel() == f.repetition; i++ {
			if !yield(i, f.fields[0]) {
				return
			}
		}
	}
}

func unsigned(value parquet.Value) uint64 {
	if value.Kind() == parquet.Int32 {
		return uint64(value.Uint32())
	}
	return value.Uint64()
}

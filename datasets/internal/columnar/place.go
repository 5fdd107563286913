package columnar

import (
	"bytes"
	"reflect"
	"unsafe"

	"github.com/parquet-go/parquet-go"
)

// place stores a page's values, which leave out the nulls, in the rows. It checks every position
// that the file gives, because nothing else guards these stores.
func place[V any](r *reader, page parquet.Page, values []V, null V) error {
	count, definitions := int(page.NumValues()), page.DefinitionLevels()
	present := count
	if r.maxDefinition() > 0 {
		if len(definitions) != count {
			return errLevels
		}
		present = bytes.Count(definitions, []byte{r.maxDefinition()})
	}
	if len(values) < present {
		return errLevels
	}
	if len(r.hops) > 0 {
		return placeNested(r, page, values, null)
	}
	if count < 0 || count > r.count-r.next {
		return errLevels
	}
	rows, size, at := r.rows, r.size, uintptr(r.next)*r.size+r.offset
	r.next += count
	if present == count {
		for i, value := range values[:count] {
			*(*V)(unsafe.Add(rows, at+uintptr(i)*size)) = value
		}
		return nil
	}
	next := 0
	for i, definition := range definitions {
		value := null
		if definition == 1 {
			value = values[next]
			next++
		}
		*(*V)(unsafe.Add(rows, at+uintptr(i)*size)) = value
	}
	return nil
}

func placeNested[V any](r *reader, page parquet.Page, values []V, null V) error {
	a := assembler{hops: r.hops, cursors: make([]cursor, len(r.hops)), repetitions: page.RepetitionLevels(), definitions: page.DefinitionLevels()}
	if r.maxRepetition() == 0 {
		a.repetitions = make([]byte, len(a.definitions))
	}
	rows := bytes.Count(a.repetitions, []byte{0})
	if len(a.repetitions) != len(a.definitions) || rows > r.count-r.next || len(a.repetitions) > 0 && a.repetitions[0] != 0 {
		return errLevels
	}
	row, defined := r.next-1, r.maxDefinition()
	r.next += rows
	if bytes.Count(a.definitions, []byte{0}) == len(a.definitions) {
		return nil
	}
	for i, definition := range a.definitions {
		if a.repetitions[i] == 0 {
			row++
		}
		if definition == 0 {
			continue
		}
		p := a.follow(unsafe.Add(r.rows, uintptr(row)*r.size), i)
		switch {
		case p == nil:
			return errLevels
		case definition == defined:
			*(*V)(unsafe.Add(p, r.offset)), values = values[0], values[1:]
		case int(definition) == len(r.hops):
			*(*V)(unsafe.Add(p, r.offset)) = null
		}
	}
	return nil
}

// An assembler rebuilds slices and pointers from one page's levels. The first column to pass
// through one allocates it, and its siblings find it there.
type assembler struct {
	hops                     []hop
	cursors                  []cursor
	repetitions, definitions []byte
}

// A cursor is the position in one hop's current list, and the slab that its targets are cut from.
type cursor struct {
	index      int
	slab       unsafe.Pointer
	used, room int
}

// follow goes from a row as far as entry i is defined. It returns nil if the levels are at odds.
func (a *assembler) follow(p unsafe.Pointer, i int) unsafe.Pointer {
	repetition := a.repetitions[i]
	for k := range min(len(a.hops), int(a.definitions[i])) {
		h, c := &a.hops[k], &a.cursors[k]
		p = unsafe.Add(p, h.offset)
		if !h.list {
			target := (*unsafe.Pointer)(p)
			if *target == nil {
				*target = a.allocate(k, i, 1)
			}
			p = *target
			continue
		}
		list := (*slice)(p)
		if repetition == h.depth {
			c.index++
		} else if repetition < h.depth {
			c.index = 0
		}
		if list.len == 0 {
			n := a.length(h.depth, i)
			*list = slice{a.allocate(k, i, n), n, n}
		}
		if c.index >= list.len {
			return nil
		}
		p = unsafe.Add(list.data, uintptr(c.index)*h.size)
	}
	return p
}

// length counts the elements of the list that starts at entry i.
func (a *assembler) length(depth byte, i int) int {
	n := 1
	for _, repetition := range a.repetitions[i+1:] {
		if repetition < depth {
			break
		}
		if repetition == depth {
			n++
		}
	}
	return n
}

// allocate cuts n targets of hop k from a slab that is sized for the page from entry i on.
func (a *assembler) allocate(k, i, n int) unsafe.Pointer {
	h, c := &a.hops[k], &a.cursors[k]
	if n > c.room-c.used {
		needed := 0
		for ; i < len(a.definitions); i++ {
			if int(a.definitions[i]) > k && a.repetitions[i] <= h.depth {
				needed++
			}
		}
		c.used, c.room = 0, max(n, needed)
		c.slab = reflect.MakeSlice(reflect.SliceOf(h.target), c.room, c.room).UnsafePointer()
	}
	c.used += n
	return unsafe.Add(c.slab, uintptr(c.used-n)*h.size)
}

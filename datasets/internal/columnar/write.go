package columnar

import (
	"context"
	"fmt"
	"io"
	"runtime"
	"slices"
	"unsafe"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress/zstd"
	"golang.org/x/sync/errgroup"
)

const (
	groupRows = 1 << 16
	// batchRows keeps the rows in cache while each column takes its turn.
	batchRows = 1 << 11
	pageBytes = 1 << 18
)

var (
	codec    = &zstd.Codec{Level: zstd.SpeedFastest}
	idColumn = field{parquet.Encoded(parquet.Int(32), &parquet.DeltaBinaryPacked), "id"}
)

// slice is the memory layout of every Go slice.
type slice struct {
	data     unsafe.Pointer
	len, cap int
}

// Rows are a table that need not be in memory all at once.
type Rows[T any] struct {
	Count int
	// Part returns those from one position up to another. It may append them to room, which is empty,
	// and may be called from several goroutines.
	Part func(room []T, from, to int) []T
}

// Write encodes rows as a Parquet file, whose bytes depend on nothing else. If numbered, a first
// column, id, gives each row's position.
func (l *Layout[T]) Write(ctx context.Context, out io.Writer, rows Rows[T], numbered bool) error {
	fields := l.fields
	if numbered {
		fields = slices.Concat([]parquet.Field{idColumn}, fields)
	}
	file := parquet.NewGenericWriter[any](out, parquet.NewSchema("row", group{fields: fields}),
		parquet.Compression(codec), parquet.CreatedBy("schedlens", "1", ""), parquet.DataPageStatistics(false),
		parquet.WriteBufferSize(0),
		// The writer allocates this much for each column, however few rows there are.
		parquet.PageBufferSize(min(pageBytes, 8*rows.Count+64)))
	if rows.Count <= groupRows {
		if err := l.fill(file.ColumnWriters(), rows, 0); err != nil {
			return err
		}
	} else if err := l.writeGroups(ctx, file, rows); err != nil {
		return err
	}
	return file.Close()
}

// writeGroups encodes row groups side by side, and commits them in order.
func (l *Layout[T]) writeGroups(ctx context.Context, file *parquet.GenericWriter[any], rows Rows[T]) error {
	tasks, ctx := errgroup.WithContext(ctx)
	tasks.SetLimit(runtime.GOMAXPROCS(0))
	previous := make(chan struct{})
	close(previous)
	for first := 0; first < rows.Count && ctx.Err() == nil; first += groupRows {
		rowGroup, turn, done := file.BeginRowGroup(), previous, make(chan struct{})
		previous = done
		tasks.Go(func() error {
			if err := l.fill(rowGroup.ColumnWriters(), rows, first); err != nil {
				return err
			}
			select {
			case <-ctx.Done():
				return ctx.Err()
			case <-turn:
			}
			_, err := rowGroup.Commit()
			if err == nil {
				close(done)
			}
			return err
		})
	}
	tasks.Go(ctx.Err)
	return tasks.Wait()
}

// fill writes the rows of one group, whose first row has the position id.
func (l *Layout[T]) fill(writers []*parquet.ColumnWriter, rows Rows[T], id int) error {
	s := shredder{values: make([]parquet.Value, 0, min(rows.Count, batchRows))}
	extra := len(writers) - len(l.columns)
	var batch []T
	for from, end := id, min(id+groupRows, rows.Count); from < end; from += batchRows {
		batch = rows.Part(batch[:0], from, min(from+batchRows, end))
		for i, writer := range writers {
			s.values = s.values[:0]
			if i < extra {
				for range batch {
					*s.add() = parquet.Int32Value(int32(id))
					id++
				}
			} else {
				s.column = &l.columns[i-extra]
				for row := range batch {
					s.shred(unsafe.Pointer(&batch[row]), 0, 0)
				}
			}
			if s.err != nil {
				return s.err
			}
			if _, err := writer.WriteRowValues(s.values); err != nil {
				return err
			}
		}
	}
	for _, writer := range writers {
		if err := writer.Flush(); err != nil {
			return err
		}
	}
	return nil
}

// A shredder lists one column's values with their repetition and definition levels.
type shredder struct {
	*column
	values []parquet.Value
	err    error
}

// add appends a null. Values are then set in place: each copy of one that was just made stalls
// the processor, and they number millions.
func (s *shredder) add() *parquet.Value {
	s.values = append(s.values, parquet.Value{})
	return &s.values[len(s.values)-1]
}

func (s *shredder) shred(p unsafe.Pointer, repetition, definition int) {
	if definition == len(s.hops) {
		value := s.add()
		if isNull := s.load(value, unsafe.Add(p, s.offset)); s.nullable && isNull {
			*value = parquet.Value{}
		} else if s.nullable {
			definition++
		}
		setLevels(value, repetition, definition)
		return
	}
	h := &s.hops[definition]
	p = unsafe.Add(p, h.offset)
	targets := slice{data: *(*unsafe.Pointer)(p)}
	if h.list {
		targets = *(*slice)(p)
	} else if targets.data != nil {
		targets.len = 1
	}
	if targets.len == 0 {
		setLevels(s.add(), repetition, definition)
	}
	for i := range targets.len {
		s.shred(unsafe.Add(targets.data, uintptr(i)*h.size), repetition, definition+1)
		repetition = int(h.depth)
	}
}

func setLevels(value *parquet.Value, repetition, definition int) {
	if repetition|definition != 0 {
		*value = value.Level(repetition, definition, 0)
	}
}

func (s *shredder) load(value *parquet.Value, p unsafe.Pointer) (isNull bool) {
	switch {
	case s.names != nil:
		code := *(*uint8)(p)
		if int(code) >= len(s.names) {
			s.err = fmt.Errorf("column %s has no name for the value %d", s.name(), code)
			return false
		}
		*value = text(s.names[code])
		return code == 0
	case s.kind == parquet.ByteArray:
		*value = text(*(*string)(p))
		return *(*string)(p) == ""
	case s.kind == parquet.Boolean:
		*value = parquet.BooleanValue(*(*bool)(p))
		return !*(*bool)(p)
	case s.width == 8: // a float goes by its bits
		*value = parquet.Int64Value(*(*int64)(p))
		return *(*int64)(p) == s.null
	}
	var n int32
	switch {
	case s.width == 4:
		n = *(*int32)(p)
	case s.width == 2 && s.signed:
		n = int32(*(*int16)(p))
	case s.width == 2:
		n = int32(*(*uint16)(p))
	case s.signed:
		n = int32(*(*int8)(p))
	default:
		n = int32(*(*uint8)(p))
	}
	*value = parquet.Int32Value(n)
	return int64(n) == s.null
}

func text(s string) parquet.Value {
	return parquet.ByteArrayValue(unsafe.Slice(unsafe.StringData(s), len(s)))
}

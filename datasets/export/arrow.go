package export

import (
	"bufio"
	"cmp"
	"context"
	"io"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

// writeArrow writes a record batch for each row group, uncompressed so that it can be mapped.
func writeArrow(ctx context.Context, out io.Writer, r *rows) error {
	schema := arrow.NewSchema(arrowFields(r.fields), nil)
	buffer := bufio.NewWriterSize(out, bufferBytes)
	writer, err := ipc.NewFileWriter(buffer, ipc.WithSchema(schema))
	if err != nil {
		return err
	}
	builder := array.NewRecordBuilder(memory.DefaultAllocator, schema)
	defer builder.Release()
	err = r.eachGroup(ctx, func(count int) error {
		builder.Reserve(count)
		for i, f := range r.fields {
			for range count {
				appendArrow(builder.Field(i), f)
			}
		}
		batch := builder.NewRecordBatch()
		defer batch.Release()
		return writer.Write(batch)
	})
	if err != nil {
		return err
	}
	return cmp.Or(writer.Close(), buffer.Flush())
}

func arrowFields(fields []*field) []arrow.Field {
	out := make([]arrow.Field, len(fields))
	for i, f := range fields {
		// A null struct has null children, so any field may be null.
		out[i] = arrow.Field{Name: f.name, Type: arrowType(f), Nullable: true}
	}
	return out
}

func arrowType(f *field) arrow.DataType {
	switch f.kind {
	case structKind:
		return arrow.StructOf(arrowFields(f.fields)...)
	case listKind:
		return arrow.ListOf(arrowType(f.fields[0]))
	}
	return [...]arrow.DataType{
		textKind: arrow.BinaryTypes.String, boolKind: arrow.FixedWidthTypes.Boolean,
		int32Kind: arrow.PrimitiveTypes.Int32, int64Kind: arrow.PrimitiveTypes.Int64, uint64Kind: arrow.PrimitiveTypes.Uint64,
		float32Kind: arrow.PrimitiveTypes.Float32, float64Kind: arrow.PrimitiveTypes.Float64,
		timeKind: arrow.FixedWidthTypes.Timestamp_us,
	}[f.kind]
}

func appendArrow(builder array.Builder, f *field) {
	if f.takeNull() {
		builder.AppendNull()
		return
	}
	switch b := builder.(type) {
	case *array.StructBuilder:
		b.Append(true)
		for i, child := range f.fields {
			appendArrow(b.FieldBuilder(i), child)
		}
	case *array.ListBuilder:
		b.Append(true)
		for _, element := range f.elements() {
			appendArrow(b.ValueBuilder(), element)
		}
	case *array.StringBuilder:
		b.BinaryBuilder.Append(f.take().ByteArray())
	case *array.BooleanBuilder:
		b.Append(f.take().Boolean())
	case *array.Int32Builder:
		b.Append(f.take().Int32())
	case *array.Int64Builder:
		b.Append(f.take().Int64())
	case *array.Uint64Builder:
		b.Append(unsigned(f.take()))
	case *array.Float32Builder:
		b.Append(f.take().Float())
	case *array.Float64Builder:
		b.Append(f.take().Double())
	case *array.TimestampBuilder:
		b.Append(arrow.Timestamp(f.take().Int64()))
	}
}

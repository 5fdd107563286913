// Package export writes any stored table as JSON Lines, CSV, Arrow or Parquet. It goes by the
// table's own schema, and decodes one row group at a time.
package export

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/parquet-go/parquet-go"
)

// Format is a kind of file that a table can be written as.
type Format string

const (
	// JSONL is one object a line, with the column names in lowerCamelCase.
	JSONL Format = "jsonl"
	// CSV has a header, an empty cell for null, and JSON in the cells of nested columns.
	CSV Format = "csv"
	// Arrow is the Arrow IPC file format, also called Feather.
	Arrow Format = "arrow"
	// Parquet is the table as it is stored.
	Parquet Format = "parquet"
)

// FormatOf returns the format that a file's name asks for, which is JSONL unless it says otherwise.
func FormatOf(path string) Format {
	switch strings.ToLower(filepath.Ext(path)) {
	case ".csv":
		return CSV
	case ".arrow", ".feather", ".ipc":
		return Arrow
	case ".parquet", ".pq":
		return Parquet
	}
	return JSONL
}

// Binary reports whether the format would garble a terminal.
func (f Format) Binary() bool { return f == Arrow || f == Parquet }

// Write writes every row of a table, in its stored order.
func Write(ctx context.Context, out io.Writer, table *parquet.File, format Format) error {
	if format == Parquet {
		_, err := io.Copy(out, io.NewSectionReader(table, 0, table.Size()))
		return err
	}
	rows := newRows(table)
	switch format {
	case JSONL:
		return writeJSONL(ctx, out, rows)
	case CSV:
		return writeCSV(ctx, out, rows)
	case Arrow:
		return writeArrow(ctx, out, rows)
	}
	return fmt.Errorf("unknown format %q", format)
}

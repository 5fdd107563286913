//go:build unix

package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"time"
)

// varying matches what differs between two runs of a workload: UIDs and audit IDs, times and
// resource versions.
var varying = regexp.MustCompile(`([0-9a-f]{8})-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{12}|(20\d\d-\d\d-\d\dT\d\d:\d\d:\d\d)|"resourceVersion":"(\d+)"`)

const secondsLayout = "2006-01-02T15:04:05"

// A field is one such place in a log.
type field struct {
	start, end int
	kind       int // its group in varying
	value      int64
}

// A multiplier writes a log again and again, as if its cluster were rebuilt each time under the
// same names.
type multiplier struct {
	log     []byte
	fields  []field
	seconds int64 // that the log lasts
}

const (
	uidField = iota + 1
	timeField
	versionField
)

func newMultiplier(log []byte) (*multiplier, error) {
	m := &multiplier{log: log}
	var first, last int64
	for _, at := range varying.FindAllSubmatchIndex(log, -1) {
		kind := uidField
		for at[2*kind] < 0 {
			kind++
		}
		f := field{start: at[2*kind], end: at[2*kind+1], kind: kind}
		var err error
		if f.value, err = parseField(kind, string(log[f.start:f.end])); err != nil {
			return nil, err
		}
		if bytes.HasSuffix(log[:f.start], []byte(`"stageTimestamp":"`)) {
			if last = max(last, f.value); first == 0 {
				first = f.value
			}
		}
		m.fields = append(m.fields, f)
	}
	if first == 0 {
		return nil, errors.New("the capture is not an audit log")
	}
	m.seconds = last - first + 1
	return m, nil
}

func parseField(kind int, text string) (int64, error) {
	switch kind {
	case uidField:
		return strconv.ParseInt(text, 16, 64)
	case timeField:
		at, err := time.Parse(secondsLayout, text)
		return at.Unix(), err
	}
	return strconv.ParseInt(text, 10, 64)
}

// write writes whole copies until it has written at least size bytes.
func (m *multiplier) write(out io.Writer, size int64) error {
	var text []byte
	for n := int64(0); size > 0; n++ {
		text = m.appendCopy(text[:0], n)
		if _, err := out.Write(text); err != nil {
			return err
		}
		size -= int64(len(text))
	}
	return nil
}

func (m *multiplier) appendCopy(text []byte, n int64) []byte {
	done := 0
	for _, f := range m.fields {
		text, done = append(text, m.log[done:f.start]...), f.end
		switch f.kind {
		case uidField:
			text = fmt.Appendf(text, "%08x", f.value^n)
		case timeField:
			text = time.Unix(f.value+n*m.seconds, 0).UTC().AppendFormat(text, secondsLayout)
		case versionField:
			text = strconv.AppendInt(text, f.value+n*1_000_000, 10)
		}
	}
	return append(text, m.log[done:]...)
}

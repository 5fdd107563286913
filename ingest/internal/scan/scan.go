// Package scan finds values in JSON text without decoding what lies between them.
//
// Nine tenths of an audit log is never needed, and a validating decoder spends longer passing
// over it than everything else takes. So this package checks only that strings end and that
// brackets balance. No input makes it panic or read a byte twice in one call.
package scan

import (
	"bytes"
	"math"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// A Value is the text of one JSON value. An empty one is absent.
type Value []byte

// End returns the length of the value that text starts with, or -1 if it does not end there.
func End(text []byte) int {
	if len(text) == 0 {
		return -1
	}
	switch text[0] {
	case '"':
		return stringEnd(text)
	case '{', '[':
		return containerEnd(text)
	}
	for i, c := range text {
		if c <= ' ' || c == ',' || c == '}' || c == ']' {
			if i == 0 {
				return -1
			}
			return i
		}
	}
	return len(text)
}

func stringEnd(text []byte) int {
	for at := 1; ; {
		n := bytes.IndexByte(text[at:], '"')
		if n < 0 {
			return -1
		}
		at += n + 1
		escapes := 0
		for text[at-2-escapes] == '\\' {
			escapes++
		}
		if escapes%2 == 0 {
			return at
		}
	}
}

// nesting is the state of a search for a closing bracket. The assembly knows its layout.
type nesting struct {
	depth   int64
	quoted  int64 // all ones inside a string
	escaped int64 // 1 after a backslash
}

// closeBytewise continues a search at text[from], and returns the length of the value or -1.
func closeBytewise(text []byte, from int, state nesting) int {
	depth, quoted := state.depth, state.quoted != 0
	for i := from + int(state.escaped); i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '{' || c == '[':
			depth++
		case c == '}' || c == ']':
			if depth--; depth == 0 {
				return i + 1
			}
		}
	}
	return -1
}

// IsObject reports whether v is an object.
func (v Value) IsObject() bool { return len(v) > 0 && v[0] == '{' }

// IsArray reports whether v is an array.
func (v Value) IsArray() bool { return len(v) > 0 && v[0] == '[' }

// IsString reports whether v is a string.
func (v Value) IsString() bool { return len(v) > 1 && v[0] == '"' }

// IsNull reports whether v is null or absent.
func (v Value) IsNull() bool { return len(v) == 0 || v[0] == 'n' }

// IsTrue reports whether v is true.
func (v Value) IsTrue() bool { return string(v) == "true" }

// Filled reports whether v is an array or an object with something in it.
func (v Value) Filled() bool {
	return (v.IsArray() || v.IsObject()) && skipSpace(v, 1) < len(v)-1
}

// Text returns what a string says, or a number or boolean as written. It may share v's memory.
func (v Value) Text() []byte {
	switch {
	case v.IsString():
		if inner := v[1 : len(v)-1]; bytes.IndexByte(inner, '\\') < 0 {
			return inner
		}
		return v.AppendText(nil)
	case v.IsNull() || v.IsObject() || v.IsArray():
		return nil
	}
	return v
}

// AppendText appends what the string v says, as far as it is well formed.
func (v Value) AppendText(to []byte) []byte {
	to, _ = jsontext.AppendUnquote(to, v)
	return to
}

// Is reports whether v is the string s, which must need no escapes.
func (v Value) Is(s string) bool { return len(v) == len(s)+2 && string(v[1:len(v)-1]) == s }

// Int returns the whole number that v is or spells. Some exports write 30 as 30.0.
func (v Value) Int() (int64, bool) {
	text := v.Text()
	if len(text) == 0 || len(text) > 32 {
		return 0, false
	}
	if n, err := strconv.ParseInt(string(text), 10, 64); err == nil {
		return n, true
	}
	f, err := strconv.ParseFloat(string(text), 64)
	if err != nil || f != math.Trunc(f) || math.Abs(f) >= math.MaxInt64 {
		return 0, false
	}
	return int64(f), true
}

// Get follows keys through nested objects, and returns nil if one is missing.
func (v Value) Get(keys ...string) Value {
	for _, key := range keys {
		m := v.Members()
		for v = nil; v == nil && m.Next(); {
			if string(m.Key) == key {
				v = m.Value
			}
		}
	}
	return v
}

func skipSpace(text []byte, at int) int {
	for at < len(text) && text[at] <= ' ' {
		at++
	}
	return at
}

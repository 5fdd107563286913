package decode

import (
	"time"

	"github.com/schedlens/schedlens/datasets"
	"github.com/schedlens/schedlens/ingest/internal/record"
	"github.com/schedlens/schedlens/ingest/internal/scan"
)

// A memo remembers what some text decoded to. Logs repeat themselves, so this saves most of the
// decoding, and lets records share what they have in common.
type memo[T any] struct {
	values map[string]T
	bytes  int
}

// memoBytes is when a memo starts afresh.
const memoBytes = 8 << 20

func (m *memo[T]) get(text []byte, decode func() T) T {
	if value, ok := m.values[string(text)]; ok {
		return value
	}
	key := string(text) // before decode, which may reuse text's memory
	value := decode()
	m.put(key, value)
	return value
}

func (m *memo[T]) put(key string, value T) {
	if m.values == nil || m.bytes > memoBytes {
		m.values, m.bytes = map[string]T{}, 0
	}
	m.values[key] = value
	m.bytes += len(key) + 64
}

type memos struct {
	strings, clusters memo[string]
	identities        memo[*record.Identity]
	agents            memo[*record.Agent]
	specs             memo[*record.PodSpec]
	templates         memo[*record.Template]
	sizes             memo[*record.Sizes]
	rows              memo[any]
	nodes             memo[*record.NodeFields]
	labels            memo[*record.Edit[datasets.Label]]
	resources         memo[*record.Edit[datasets.Quantity]]
	images            memo[*[]datasets.Image]
	// key and pruned are room to build the text to look up.
	key    []byte
	pruned pruner
}

// intern returns text as a string that equal texts share. Parquet wants valid UTF-8.
func (m *memos) intern(text []byte) string {
	if len(text) == 0 {
		return ""
	}
	if s, ok := m.strings.values[string(text)]; ok {
		return s
	}
	key := string(text)
	s := valid(key)
	m.strings.put(key, s)
	return s
}

// A pruner builds JSON from chosen members of other JSON.
type pruner []byte

func (p *pruner) separate() {
	if n := len(*p); n > 0 && (*p)[n-1] != '{' && (*p)[n-1] != '[' && (*p)[n-1] != ':' {
		*p = append(*p, ',')
	}
}

// open starts an object or array, as a member unless key is nil.
func (p *pruner) open(key []byte, bracket byte) {
	if p.separate(); key != nil {
		*p = append(append(append(*p, '"'), key...), '"', ':')
	}
	*p = append(*p, bracket)
}

func (p *pruner) close(bracket byte) { *p = append(*p, bracket) }

func (p *pruner) keep(key []byte, value scan.Value) {
	if len(value) > 0 {
		p.open(key, value[0])
		*p = append(*p, value[1:]...)
	}
}

// timeOf reads RFC 3339 or nanoseconds since the epoch. It returns 0 for anything else.
func timeOf(v scan.Value) datasets.Time {
	text := v.Text()
	if len(text) == 0 {
		return 0
	}
	var t time.Time
	if t.UnmarshalText(text) != nil {
		if nanoseconds, ok := v.Int(); ok {
			t = time.Unix(0, nanoseconds)
		} else {
			t, _ = time.Parse(time.DateTime, string(text))
		}
	}
	// Kubernetes dates from 2014, and durations between later times must fit a time.Duration.
	if seconds := t.Unix(); seconds < 1e9 || seconds > 7e9 {
		return 0
	}
	return datasets.TimeOf(t)
}

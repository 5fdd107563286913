package decode

import (
	"strings"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/schedlens/schedlens/datasets"
	"github.com/schedlens/schedlens/ingest/internal/record"
	"github.com/schedlens/schedlens/ingest/internal/scan"
)

// A memo remembers what some text decoded to. Logs repeat themselves, so this saves most of the
// decoding, and lets records share what they have in common. It holds texts only as 128-bit
// hashes, which takes a fraction of a map's time and memory.
type memo[T any] struct {
	slots []slot[T]
	used  int
}

type slot[T any] struct {
	hash  xxh3.Uint128 // zero if the slot is free
	value T
}

// maxSlots is where a memo stops growing, and starts afresh when it is full.
const maxSlots = 1 << 15

func (m *memo[T]) get(text []byte, decode func() T) T {
	if 2*m.used >= len(m.slots) {
		m.makeRoom()
	}
	hash := xxh3.Hash128(text)
	s := m.find(hash)
	if s.hash != hash {
		s.hash, s.value = hash, decode()
		m.used++
	}
	return s.value
}

func (m *memo[T]) find(hash xxh3.Uint128) *slot[T] {
	for i := hash.Lo; ; i++ {
		if s := &m.slots[i&uint64(len(m.slots)-1)]; s.hash == hash || s.hash == (xxh3.Uint128{}) {
			return s
		}
	}
}

func (m *memo[T]) makeRoom() {
	old := m.slots
	if len(old) == maxSlots {
		clear(old)
		m.used = 0
		return
	}
	m.slots = make([]slot[T], max(8, 8*len(old)))
	for _, s := range old {
		*m.find(s.hash) = s
	}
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
	return m.strings.get(text, func() string { return valid(string(text)) })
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

// otherLayouts are how shippers and spreadsheets rewrite a time.
var otherLayouts = []string{"2006-01-02T15:04:05Z07:00", "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05"}

// timeOf reads RFC 3339, its near relations or nanoseconds since the epoch, and otherwise gives 0.
func timeOf(v scan.Value) datasets.Time {
	text := v.Text()
	if len(text) == 0 {
		return 0
	}
	var t time.Time
	if t.UnmarshalText(text) != nil {
		nanoseconds, _ := v.Int()
		t = time.Unix(0, nanoseconds)
		for _, layout := range otherLayouts {
			if parsed, err := time.Parse(layout, strings.Replace(string(text), " ", "T", 1)); err == nil {
				t = parsed
			}
		}
	}
	// Kubernetes dates from 2014, and durations between later times must fit a time.Duration.
	if seconds := t.Unix(); seconds < 1e9 || seconds > 7e9 {
		return 0
	}
	return datasets.TimeOf(t)
}

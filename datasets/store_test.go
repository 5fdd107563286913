package datasets

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// fillRandomly sets every field below v, with slices of up to three elements and some nil pointers.
func fillRandomly(v reflect.Value, random *rand.Rand, text func() string) {
	switch v.Kind() {
	case reflect.Struct:
		for field, value := range v.Fields() {
			if field.IsExported() {
				fillRandomly(value, random, text)
			}
		}
	case reflect.Slice:
		for i := range random.IntN(4) {
			v.Set(reflect.Append(v, reflect.Zero(v.Type().Elem())))
			fillRandomly(v.Index(i), random, text)
		}
	case reflect.Pointer:
		if random.IntN(3) > 0 {
			v.Set(reflect.New(v.Type().Elem()))
			fillRandomly(v.Elem(), random, text)
		}
	case reflect.String:
		v.SetString(text())
	case reflect.Bool:
		v.SetBool(random.IntN(2) == 0)
	case reflect.Uint8:
		v.SetUint(random.Uint64N(uint64(len(v.Interface().(Enum).Names()))))
	default:
		v.SetInt([]int64{0, None, 1, random.Int64N(1 << 31)}[random.IntN(4)])
	}
}

// arbitraryTrace has rows in every table and noise in every field. Only its IDs make sense.
func arbitraryTrace(seed uint64, rows int, text func(*rand.Rand) string) *Trace {
	random := rand.New(rand.NewPCG(seed, 0))
	t := &Trace{}
	next := func() string { return text(random) }
	fillRandomly(reflect.ValueOf(&t.Meta).Elem(), random, next)
	t.Sources, t.Losses = append(t.Sources, Source{Name: next()}), append(t.Losses, Loss{Where: next()})
	for _, table := range reflect.ValueOf(t).Elem().Fields() {
		if table.Kind() == reflect.Slice {
			table.Set(reflect.MakeSlice(table.Type(), rows, rows))
			for i := range rows {
				fillRandomly(table.Index(i), random, next)
			}
		}
	}
	ranges := t.changeRanges()
	pick := func(r idRange) int { return r.low + random.IntN(r.high-r.low) }
	for i := range rows {
		c := &t.Changes[i]
		r := ranges[c.Kind]
		c.Pod, c.Node = PodID(pick(r.pod)), NodeID(pick(r.node))
		if r.refIsRow {
			c.Ref = int32(pick(r.ref))
		}
		t.Pods[i].Shape, t.Pods[i].Pin = ShapeID(pick(idRange{None, rows})), NodeID(pick(idRange{None, rows}))
		t.NodeStates[i].Node = NodeID(random.IntN(rows))
	}
	return t
}

func anyText(random *rand.Rand) string {
	return []string{"", "a", "naïve \"x\"\n", fmt.Sprint("name-", random.IntN(50))}[random.IntN(4)]
}

func mustSave(t testing.TB, trace *Trace) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "dataset")
	must(t, Save(t.Context(), dir, trace))
	return dir
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Fatalf("got the error %v, want one with %q", err, part)
		}
	}
}

func wantStored(t *testing.T, dir string, want *Trace) {
	t.Helper()
	got, err := Load(t.Context(), dir)
	must(t, err)
	if !reflect.DeepEqual(want, got) {
		t.Fatalf("the trace came back changed (-want +got):\n%s", cmp.Diff(want, got))
	}
}

func filesIn(t *testing.T, dir string) map[string]string {
	t.Helper()
	entries, err := os.ReadDir(dir)
	must(t, err)
	files := map[string]string{}
	for _, entry := range entries {
		data, _ := os.ReadFile(filepath.Join(dir, entry.Name())) // a folder counts as empty
		files[entry.Name()] = string(data)
	}
	return files
}

func TestEveryFieldSurvivesStorage(t *testing.T) {
	for seed, rows := range []int{0, 1, 2, 7, 100, 2500} {
		t.Run(fmt.Sprint(rows, " rows"), func(t *testing.T) {
			trace := arbitraryTrace(uint64(seed), rows, anyText)
			if rows == 0 {
				trace = &Trace{Meta: trace.Meta}
			}
			wantStored(t, mustSave(t, trace), trace)
		})
	}
}

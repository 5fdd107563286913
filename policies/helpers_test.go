package policies

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// parse reads a policy on top of the one before it.
func parse(t *testing.T, specs ...string) *Policy {
	t.Helper()
	var p *Policy
	for _, spec := range specs {
		var err error
		if p, err = Parse(spec, p, ""); err != nil {
			t.Fatalf("%s: %v", spec, err)
		}
	}
	return p
}

func writeFile(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// changes lists the differences as "setting=value".
func changes(a, b *Policy) string {
	return strings.Join(mapped(Diff(a, b), func(d Difference) string { return d.Setting + "=" + d.To }), " ")
}

func wantError(t *testing.T, spec, want string) {
	t.Helper()
	if _, err := Parse(spec, nil, ""); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("%s: got the error %v, want one with %q", spec, err, want)
	}
}

func valueOf(p *Policy, setting string) string {
	r, _ := find(p.rows(&p.Profiles[0]), setting)
	return r.value.String()
}

package shell

import "testing"

func TestLine(t *testing.T) {
	got := Line("get", "a/b=1,c", "", "it's $HOME", "one\ntwo")
	if want := `get a/b=1,c '' 'it'\''s $HOME' 'one` + "\ufffdtwo'"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

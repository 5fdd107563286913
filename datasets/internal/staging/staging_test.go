package staging

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// build stages a folder whose one file holds text.
func build(t *testing.T, path, text string) *Stage {
	t.Helper()
	stage, err := Begin(path)
	must(t, err)
	must(t, os.Mkdir(stage.Path, 0o777))
	must(t, os.WriteFile(filepath.Join(stage.Path, "file"), []byte(text), 0o666))
	return stage
}

// wantOnly checks that the folder at path holds text, and that nothing is beside it.
func wantOnly(t *testing.T, path, text string) {
	t.Helper()
	got, err := os.ReadFile(filepath.Join(path, "file"))
	must(t, err)
	entries, err := os.ReadDir(filepath.Dir(path))
	must(t, err)
	if string(got) != text || len(entries) != 1 {
		t.Errorf("got %q among %v, want %q alone", got, entries, text)
	}
}

func TestBothWaysOfReplacingAFolder(t *testing.T) {
	for _, commit := range []func(*Stage) error{(*Stage).Commit, (*Stage).replaceInTwoSteps} {
		path := filepath.Join(t.TempDir(), "out")
		must(t, build(t, path, "old").Commit())
		stage := build(t, path, "new")
		must(t, commit(stage))
		stage.Discard()
		wantOnly(t, path, "new")
	}
}

func TestAnAbandonedStageIsClearedAndCannotCommit(t *testing.T) {
	path := filepath.Join(t.TempDir(), "out")
	abandoned := build(t, path, "abandoned")
	must(t, build(t, path, "new").Commit())
	if abandoned.Commit() == nil {
		t.Error("the abandoned stage was committed")
	}
	wantOnly(t, path, "new")
}

func TestAKillBetweenTwoStepsIsUndone(t *testing.T) {
	path := filepath.Join(t.TempDir(), "out")
	must(t, build(t, path, "old").Commit())
	must(t, os.Rename(path, build(t, path, "new").hidden(previous)))
	_, err := Begin(path)
	must(t, err)
	wantOnly(t, path, "old")
}

func TestALinkAndPermissionsAreKept(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs Unix links and permissions")
	}
	path, link := filepath.Join(t.TempDir(), "out"), filepath.Join(t.TempDir(), "link")
	must(t, os.Mkdir(path, 0o700))
	must(t, os.Symlink(path, link))
	stage := build(t, link, "new")
	must(t, stage.Commit())
	stage.Discard()
	wantOnly(t, path, "new")
	info, err := os.Stat(link)
	must(t, err)
	if info.Mode().Perm() != 0o700 {
		t.Errorf("the permissions became %v", info.Mode())
	}
}

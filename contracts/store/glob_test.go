package store_test

import (
	"os"
	"slices"
	"testing"

	"baton/contracts/store"
)

func TestWildcardsLeaveOutWhatMacOSAdds(t *testing.T) {
	root := t.TempDir()
	for _, name := range []string{"in/a.txt", "in/._a.txt", "in/.DS_Store", "in/.b.txt"} {
		write(t, root, name, "x")
	}
	for pattern, want := range map[string][]string{
		"in/*":                 {"in/.b.txt", "in/a.txt"},
		"in/*.*":               {"in/.b.txt", "in/a.txt"},
		"**":                   {"in/.b.txt", "in/a.txt"},
		"in/??a.txt":           nil,
		"in/.*":                {"in/.DS_Store", "in/._a.txt", "in/.b.txt"},
		"**/._*":               {"in/._a.txt"},
		"in/{.DS_Store,*.txt}": {"in/.DS_Store", "in/.b.txt", "in/a.txt"},
	} {
		if got, err := store.Glob(root, pattern); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: got %q, %v; want %q", pattern, got, err, want)
		}
	}
}

func TestAFolderThatIsALinkToNothingIsNotAnEmptyOne(t *testing.T) {
	root := t.TempDir()
	if err := os.Symlink("unmounted", root+"/inbox"); err != nil {
		t.Fatal(err)
	}
	if matches, err := store.Glob(root, "inbox/**"); err == nil {
		t.Errorf("got %q and no error", matches)
	}
}

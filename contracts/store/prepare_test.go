package store_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"baton/contracts/store"
)

func permissionsOf(t *testing.T, path string) os.FileMode {
	t.Helper()
	info, err := os.Stat(path)
	must(t, err)
	return info.Mode().Perm()
}

func TestPrepareTakesOnlyAnEmptyFolder(t *testing.T) {
	for _, holding := range []string{"", "notes.txt", ".gitignore", store.LedgerName} {
		dir := t.TempDir()
		must(t, os.Chmod(dir, 0o755))
		if holding != "" {
			write(t, dir, holding, "mine")
		}
		err := store.Prepare(dir)
		if refused := holding != "" && holding != store.LedgerName; refused != (err != nil) || refused && !strings.Contains(err.Error(), holding) {
			t.Errorf("holding %q: %v", holding, err)
		}
		entries, _ := os.ReadDir(dir)
		switch mode := permissionsOf(t, dir); {
		case holding == "" && (mode != 0o700 || read(t, dir+"/.gitignore") != "*\n"):
			t.Errorf("an empty folder has mode %o and holds %v", mode, entries)
		case holding != "" && (mode != 0o755 || len(entries) != 1 || read(t, dir+"/"+holding) != "mine"):
			t.Errorf("the folder with %s has mode %o and holds %v", holding, mode, entries)
		}
	}
}

func TestManyRunsPrepareOneFolderAtOnce(t *testing.T) {
	for round := range 200 {
		dir := fmt.Sprint(t.TempDir(), "/new/state", round)
		var runs errgroup.Group
		for run := range 8 {
			runs.Go(func() error {
				if err := store.Prepare(dir); err != nil {
					return err
				}
				return os.Mkdir(fmt.Sprint(dir, "/", run), 0o777)
			})
		}
		must(t, runs.Wait())
		if permissionsOf(t, dir) != 0o700 || read(t, dir+"/.gitignore") != "*\n" {
			t.Fatal("the state folder is not private and ignored")
		}
	}
}

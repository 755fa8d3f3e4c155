package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"baton/contracts/store/storetest"
)

// /dev/shm stands for a disk of the project's own.
func TestResultsAreStoredAcrossFileSystems(t *testing.T) {
	t.Parallel()
	dir, err := os.MkdirTemp("/dev/shm", "project")
	storetest.Must(t, err)
	defer os.RemoveAll(dir)
	p := project{t, dir}
	p.write("baton.hcl", `
pipeline "p" {}
stage "s" {
  cache = true
  output "o" {
    dir     = "o"
    publish = "out"
  }
  run = "cd ${output.o}; printf %s \"$PWD\" > where; ln -s where link; mkdir .git; seq 100000 > .git/big"
}`)
	p.run(0)
	where := p.read("out/link")
	if _, err := os.Stat(filepath.Join(where, "../../..")); err == nil || strings.HasPrefix(where, dir) {
		t.Errorf("the attempt lay in %s: %v", where, err)
	}
	if left, _ := filepath.Glob(dir + "/.baton/work/*"); len(left) > 0 {
		t.Errorf("left %v", left)
	}
	storetest.Must(t, os.RemoveAll(dir+"/out"))
	if p.run(0); p.read("out/where") != where || !strings.HasSuffix(p.read("out/.git/big"), "\n100000\n") {
		t.Error("the result was not restored from the store")
	}
}

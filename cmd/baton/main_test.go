package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestMain puts the real program on PATH as baton, for scripts and for tests that start it themselves.
func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"baton": main}) }

// TestScripts runs the scripts in every folder of testdata. $REPO is the root of the checkout.
func TestScripts(t *testing.T) {
	folders, err := os.ReadDir("testdata")
	if err != nil {
		t.Fatal(err)
	}
	repo, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	for _, folder := range folders {
		scripts, _ := filepath.Glob(filepath.Join("testdata", folder.Name(), "*.txtar")) // the pattern is well formed
		if len(scripts) == 0 {
			continue
		}
		t.Run(folder.Name(), func(t *testing.T) {
			t.Parallel()
			testscript.Run(t, testscript.Params{
				Files:               scripts,
				RequireExplicitExec: true,
				Cmds:                map[string]func(*testscript.TestScript, bool, []string){"status": status},
				Setup: func(env *testscript.Env) error {
					env.Setenv("REPO", repo)
					// The race detector otherwise sleeps for a second at each exit.
					env.Setenv("GORACE", "atexit_sleep_ms=0")
					return nil
				},
			})
		})
	}
}

// status is the script command "status N PROGRAM ARG...": exec, with the exact exit status that it must end with.
func status(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 2 {
		ts.Fatalf("usage: status N PROGRAM ARG...")
	}
	want, err := strconv.Atoi(args[0])
	ts.Check(err)
	got := 0
	if err := ts.Exec(args[1], args[2:]...); err != nil {
		exit, ok := errors.AsType[*exec.ExitError](err)
		if !ok {
			ts.Fatalf("%v", err)
		}
		got = exit.ExitCode()
	}
	if got != want {
		ts.Fatalf("exit status %d, want %d", got, want)
	}
}

package local_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"baton/contracts"
	"baton/contracts/store"
	"baton/contracts/store/storetest"
	"baton/stages"
	"baton/stages/local"
	"baton/stages/script"
	"baton/stages/secrets"
)

const secret = "made-up-value-for-tests"

var (
	must = storetest.Must
	read = storetest.Read
)

type fixture struct {
	*local.Runner
	local.Options
	t     testing.TB
	cache *storetest.Cache
	logs  atomic.Int64
}

func setUp(t testing.TB) *fixture {
	top, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	dir := top + "/project"
	must(t, os.Mkdir(dir, 0o755))
	vault, err := secrets.Open(secrets.Options{Dir: dir, Secrets: []string{"API_TOKEN"},
		Environ: []string{"PATH=" + os.Getenv("PATH"), "API_TOKEN=" + secret, "MODEL_DIR=/models"}})
	must(t, err)
	f := &fixture{t: t, cache: &storetest.Cache{}}
	f.Options = local.Options{ProjectDir: dir, Tools: []string{".venv", "node_modules"}, Store: store.New(dir+"/.baton", f.cache), Vault: vault}
	f.Runner = local.New(f.Options)
	t.Cleanup(func() { must(t, f.Close()) })
	return f
}

func (f *fixture) write(name, text string) string {
	return storetest.Write(f.t, f.ProjectDir, name, text)
}

func (f *fixture) file(name, at string) stages.File {
	content, err := f.Store.Scan(f.t.Context(), filepath.Join(f.ProjectDir, name))
	must(f.t, err)
	return stages.File{At: at, Origin: name, Content: content}
}

func (f *fixture) input(name, at string) []stages.Input {
	return []stages.Input{{Name: "text", Read: stages.ReadEach, Members: []stages.File{f.file(name, at)}}}
}

func shell(text string) script.Command {
	return script.Command{Argv: []string{"bash", "-euo", "pipefail", "-c", text}}
}

func (f *fixture) run(attempt stages.Attempt) stages.Result {
	f.t.Helper()
	attempt.Owner, attempt.KeepStdout = "stage.edit", true
	if attempt.Log == "" {
		attempt.Log = fmt.Sprint("logs/", f.logs.Add(1))
	}
	result, err := f.Run(f.t.Context(), attempt)
	must(f.t, err)
	return result
}

func (f *fixture) succeed(attempt stages.Attempt) stages.Result {
	f.t.Helper()
	result := f.run(attempt)
	if result.Ending != stages.Succeeded {
		f.t.Errorf("%q: %+v", attempt.Command.Argv, result)
	}
	return result
}

func (f *fixture) wantBreach(attempt stages.Attempt, kind contracts.BreachKind, phrases ...string) stages.Result {
	f.t.Helper()
	result := f.run(attempt)
	if result.Ending != stages.Breached || len(result.Breaches) != 1 || result.Breaches[0].Kind != kind || len(result.Outputs) > 0 {
		f.t.Fatalf("%q: want %s, got %+v", attempt.Command.Argv, kind, result)
	}
	wantPhrases(f.t, result.Breaches[0].Message, phrases...)
	return result
}

func wantPhrases(t testing.TB, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Errorf("%q lacks %q", text, phrase)
		}
	}
}

func TestIdleRunnerCreatesNothing(t *testing.T) {
	f := setUp(t)
	must(t, f.Close())
	if entries, _ := os.ReadDir(f.ProjectDir); len(entries) > 0 {
		t.Errorf("found %v", entries)
	}
}

func TestFolderHoldsOnlyWhatIsDeclared(t *testing.T) {
	f := setUp(t)
	f.write("a.txt", "a")
	f.write("lib/x.sh", "x")
	f.write(".venv/bin/tool", "#!/bin/sh\necho tool")
	f.write("node_modules/.bin/other", "#!/bin/sh\necho other")
	const look = `find . "$BATON_SCRATCH" -mindepth 1 | LC_ALL=C sort | xargs; `
	full := stages.Attempt{
		Command: shell(look + `tool; other; cat "$BATON_FEEDBACK" in/text.txt; touch out/b.txt d/f`), Feedback: []byte("[]"),
		Inputs: f.input("a.txt", "in/text.txt"), Files: []stages.File{f.file("lib/x.sh", "lib/x.sh")},
		Outputs: []stages.Output{{Name: "b", At: "out/b.txt", AllowEmpty: true}, {Name: "d", At: "d", Folder: true}},
	}
	messy := stages.Attempt{Command: shell(look + `echo ${BATON_FEEDBACK-none}; mkdir -p in/ro/x; chmod 500 in/ro; touch junk "$BATON_SCRATCH/junk"`)}
	for range 2 {
		if got := f.succeed(messy).Stdout; got != "./.venv ./node_modules\nnone\n" {
			t.Errorf("got %q", got)
		}
		if got := f.succeed(full).Stdout; got != "./.venv ./d ./in ./in/text.txt ./lib ./lib/x.sh ./node_modules ./out\ntool\nother\n[]a" {
			t.Errorf("got %q", got)
		}
	}
	must(t, f.Close())
	if left, _ := os.ReadDir(f.Store.Dir() + "/work"); len(left) > 0 || read(t, f.ProjectDir+"/.venv/bin/tool") == "" {
		t.Errorf("left %v", left)
	}
}

func TestScratchLasts(t *testing.T) {
	f := setUp(t)
	for range 2 {
		f.succeed(stages.Attempt{Command: shell(`printf x >>"$BATON_SCRATCH/count"`), Scratch: "gate.review[../a]"})
	}
	if got := read(t, local.ScratchDir(f.Store.Dir(), "gate.review[../a]")+"/count"); got != "xx" {
		t.Errorf("got %q", got)
	}
}

func TestOnlyDeadRunnersFoldersAreCleared(t *testing.T) {
	f := setUp(t)
	f.succeed(stages.Attempt{Command: shell("true")})
	f.write(".baton/work/baton-runner-dead/1/folder/big", "x")
	f.write(".baton/work/thesis/draft.txt", "x")
	next := local.New(f.Options)
	_, err := next.Run(t.Context(), stages.Attempt{Command: shell("true"), Log: "log"})
	must(t, errors.Join(err, next.Close()))
	if left, _ := os.ReadDir(f.Store.Dir() + "/work"); len(left) != 2 || left[0].Name() == "baton-runner-dead" || left[1].Name() != "thesis" {
		t.Errorf("left %v", left)
	}
}

func TestUnfinishedAttemptStoresNothing(t *testing.T) {
	f := setUp(t)
	attempt := stages.Attempt{Command: shell(`trap 'exit 0' TERM; echo half >out; echo cost=2 >>$BATON_TELL; echo >"$READY"; sleep 60 & wait`),
		Env: map[string]string{"READY": f.ProjectDir + "/ready"}, Outputs: []stages.Output{{Name: "out", At: "out"}}, Log: "log"}
	must(t, exec.Command("mkfifo", attempt.Env["READY"]).Run())
	ctx, cancel := context.WithCancelCause(t.Context())
	interrupted := errors.New("interrupted")
	go func() {
		_, _ = os.ReadFile(attempt.Env["READY"])
		cancel(interrupted)
	}()
	if result, err := f.Run(ctx, attempt); !errors.Is(err, interrupted) || result.Told.Dollars != 2 {
		t.Errorf("got %+v, %v", result, err)
	}
	attempt.Timeout = 50 * time.Millisecond
	if result := f.run(attempt); result.Ending != stages.TimedOut {
		t.Errorf("got %+v", result)
	}
	if stored, _ := os.ReadDir(f.Store.Dir() + "/results"); len(stored) > 0 {
		t.Errorf("stored %v", stored)
	}
}

func TestSecretsAreMaskedEverywhere(t *testing.T) {
	f := setUp(t)
	result := f.run(stages.Attempt{Secrets: []string{"API_TOKEN"}, Log: "log", Outputs: []stages.Output{{Name: "report", At: "report", Report: true}},
		Command: shell(`printf %s "${API_TOKEN:0:9}"; sleep 0.02; echo noise >&2; sleep 0.02; echo "${API_TOKEN:9}"
			echo "$API_TOKEN" | tee report >&2; printf 'note=%s\n%s\n' "$API_TOKEN" "$API_TOKEN" >>"$BATON_TELL"; exit 1`)})
	all := fmt.Sprintf("%+v", result) + read(t, f.Store.Dir()+"/log") + read(t, result.Outputs["report"].Path)
	if strings.Contains(all, secret[:9]) || strings.Contains(all, secret[9:]) || !strings.Contains(result.Tail, "noise") {
		t.Errorf("leaked: %s", all)
	}
}

func TestHugeLineTakesFlatMemory(t *testing.T) {
	f := setUp(t)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	result := f.run(stages.Attempt{Command: shell(`head -c 100000000 /dev/zero; printf '\377end'; exit 1`), Log: "log"})
	runtime.ReadMemStats(&after)
	info, err := os.Stat(f.Store.Dir() + "/log")
	must(t, err)
	if grown := int64(after.HeapSys) - int64(before.HeapSys); info.Size() != 100000004 || grown > 40<<20 {
		t.Errorf("logged %d bytes and the heap grew by %d", info.Size(), grown)
	}
	if !result.StdoutCut || !strings.HasSuffix(result.Stdout, "\uFFFDend") || len(result.Tail) > 5000 {
		t.Errorf("cut %v, tail of %d bytes", result.StdoutCut, len(result.Tail))
	}
}

func TestSilentCommandHasNoLog(t *testing.T) {
	f := setUp(t)
	f.succeed(stages.Attempt{Command: shell("true"), Log: "log"})
	if _, err := os.Stat(f.Store.Dir() + "/log"); err == nil {
		t.Error("there is a log")
	}
}

func TestTell(t *testing.T) {
	f := setUp(t)
	tell := func(lines string) stages.Attempt {
		return stages.Attempt{Command: shell(`printf %s "$LINES_" >>"$BATON_TELL"`), Env: map[string]string{"LINES_": lines}}
	}
	for _, lines := range []string{"cost=0.25\nnote=a=b\ncost=1\nstop=why\n", "\uFEFFcost = 0.25\r\n\r\nnote=a=b\r\ncost=1\r\nstop=why"} {
		if told := f.succeed(tell(lines)).Told; told.Dollars != 1.25 || !slices.Equal(told.Notes, []string{"a=b"}) || told.Stop != "why" {
			t.Errorf("%q: got %+v", lines, told)
		}
	}
	for _, line := range []string{"cots=1", "cost=-1", "cost=NaN", "cost=Inf", "cost=0,25", "cost=", "stop", "wake_in=soon", "wake_in=-5"} {
		if result := f.wantBreach(tell("cost=3\n"+line), contracts.TellMalformed, "line 2", line); result.Told.Dollars != 3 {
			t.Errorf("%q: the cost beside it was lost", line)
		}
	}
}

func TestFailuresSayWhatToDo(t *testing.T) {
	f := setUp(t)
	f.write("plain.sh", "echo")
	f.write("crlf.sh", "#!/bin/sh\r\necho\r\n")
	f.write("scripts/main.sh", "#!/bin/sh\n. \"$(dirname \"$0\")/lib.sh\"")
	for _, name := range []string{"scripts/lib.sh", "scripts/util.py", "pkg/mod.py", "scripts/dep.js", "my notes.txt", ".env"} {
		f.write(name, "")
	}
	files := []stages.File{f.file("scripts/main.sh", "scripts/main.sh")}
	says := func(text string) []string { return []string{"sh", "-c", `echo "$0"; exit 1`, text} }
	for _, test := range []struct {
		argv       []string
		file       string
		code       int
		tail, hint string
	}{
		{[]string{"no-such-program"}, "", 127, "no-such-program: command not found", ""},
		{[]string{"./plain.sh"}, "plain.sh", 126, "permission denied", "chmod +x 'plain.sh'"},
		{shell("./plain.sh | cat").Argv, "plain.sh", 126, "Permission denied", "chmod +x 'plain.sh'"},
		{[]string{"./crlf.sh"}, "crlf.sh", 127, "interpreter", "CRLF"},
		{shell("kill -9 $$").Argv, "", 137, "", ""},
		{[]string{"bash", "-e", "scripts/main.sh"}, "", 1, "", `uses = ["scripts/lib.sh"]`},
		{[]string{"cat", "my notes.txt", ".env"}, "", 1, "", `uses = ["my notes.txt"]`},
		{says("ModuleNotFoundError: No module named 'util'"), "", 1, "", `uses = ["scripts/util.py"]`},
		{says("ModuleNotFoundError: No module named 'pkg'"), "", 1, "", `uses = ["pkg/**"]`},
		{says("ModuleNotFoundError: No module named 'numpy'"), "", 1, "", ""},
		{says("Error: Cannot find module './dep'"), "", 1, "", `uses = ["scripts/dep.js"]`},
		{shell("echo $MODEL_DIR").Argv, "", 1, "unbound", `pass_env = ["MODEL_DIR"]`},
		{says("KeyError: 'MODEL_DIR'"), "", 1, "", `pass_env = ["MODEL_DIR"]`},
		{shell("echo $NOWHERE").Argv, "", 1, "unbound", ""},
	} {
		attempt := stages.Attempt{Command: script.Command{Argv: test.argv}, Files: files}
		if test.file != "" {
			attempt.Files = []stages.File{f.file(test.file, test.file)}
		}
		result := f.run(attempt)
		if result.Ending != stages.Crashed || result.ExitCode != test.code || (test.hint == "") != (result.Hint == "") {
			t.Errorf("%q: got %+v", test.argv, result)
		}
		wantPhrases(t, result.Tail, test.tail)
		wantPhrases(t, result.Hint, test.hint)
	}
}

func TestScriptWithNoFirstLineRunsAsInAShell(t *testing.T) {
	f := setUp(t)
	must(t, os.Chmod(f.write("a.sh", `echo "$1"`), 0o755))
	result := f.succeed(stages.Attempt{Command: script.Command{Argv: []string{"./a.sh", "$(x); y"}}, Files: []stages.File{f.file("a.sh", "a.sh")}})
	if result.Stdout != "$(x); y\n" {
		t.Errorf("got %q", result.Stdout)
	}
}

func TestScriptsStartWhileOthersAreCopied(t *testing.T) {
	f := setUp(t)
	f.write("a.sh", "#!/bin/sh\nexit 0\n"+strings.Repeat("#", 100<<10))
	attempt := stages.Attempt{Command: script.Command{Argv: []string{"./a.sh"}}, Files: []stages.File{f.file("a.sh", "a.sh")}}
	var workers sync.WaitGroup
	for range 8 {
		workers.Go(func() {
			for range 30 {
				f.succeed(attempt)
			}
		})
	}
	workers.Wait()
}

// BenchmarkRun alternates attempts with bare starts of the same command. Every output is new to the store.
func BenchmarkRun(b *testing.B) {
	f := setUp(b)
	cp, err := exec.LookPath("cp")
	must(b, err)
	attempts := make([]stages.Attempt, b.N)
	for i := range attempts {
		name := fmt.Sprint("sources/", i)
		f.write(name, name)
		attempts[i] = stages.Attempt{Command: script.Command{Argv: []string{"cp", "in/a.txt", "b.txt"}}, Log: "log",
			Inputs: f.input(name, "in/a.txt"), Outputs: []stages.Output{{Name: "b", At: "b.txt"}}}
	}
	var bare, whole time.Duration
	b.ResetTimer()
	for _, attempt := range attempts {
		source, start := attempt.Inputs[0].Members[0].Content.Path, time.Now()
		command := exec.Command(cp, source, source+".copy")
		command.Env = []string{}
		must(b, command.Run())
		bare, start = bare+time.Since(start), time.Now()
		if result, err := f.Run(b.Context(), attempt); err != nil || result.Ending != stages.Succeeded {
			b.Fatal(result, err)
		}
		whole += time.Since(start)
	}
	b.ReportMetric(float64(bare.Microseconds())/float64(b.N), "bare-µs/op")
	b.ReportMetric(float64((whole-bare).Microseconds())/float64(b.N), "added-µs/op")
}

package main

import (
	"bytes"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"
)

// folderWith is a pipeline's folder.
func folderWith(t *testing.T, definition string) string {
	t.Helper()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "baton.hcl"), []byte(`pipeline "p" {}`+"\n"+definition), 0o666); err != nil {
		t.Fatal(err)
	}
	return dir
}

func batonIn(t *testing.T, dir string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), "baton", args...)
	cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "TERM=xterm", "GORACE=atexit_sleep_ms=0", "HERE=" + dir}
	return cmd
}

// screen is baton running on a terminal of its own.
type screen struct {
	t    *testing.T
	cmd  *exec.Cmd
	tty  *os.File
	all  []byte
	read int // how much of all has been matched
}

func onScreen(t *testing.T, cmd *exec.Cmd) *screen {
	t.Helper()
	tty, err := pty.Start(cmd)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { tty.Close() })
	return &screen{t: t, cmd: cmd, tty: tty}
}

// await reads until the pattern shows.
func (s *screen) await(pattern string) {
	s.t.Helper()
	for wanted, chunk := regexp.MustCompile(pattern), make([]byte, 4096); ; {
		if at := wanted.FindIndex(s.all[s.read:]); at != nil {
			s.read += at[1]
			return
		}
		n, err := s.tty.Read(chunk)
		if s.all = append(s.all, chunk[:n]...); err != nil {
			s.t.Fatalf("%q never showed in:\n%s", pattern, s.all)
		}
	}
}

func (s *screen) press(keys string) {
	s.t.Helper()
	if _, err := s.tty.WriteString(keys); err != nil {
		s.t.Fatal(err)
	}
}

// ends gives all that was shown.
func (s *screen) ends(status int) string {
	s.t.Helper()
	rest, _ := io.ReadAll(s.tty) // Linux ends a terminal's output with an error
	s.all = append(s.all, rest...)
	_ = s.cmd.Wait()
	if got := s.cmd.ProcessState.ExitCode(); got != status {
		s.t.Fatalf("exit status %d, want %d, after:\n%s", got, status, s.all)
	}
	return string(s.all)
}

const askingPipeline = `
stage "write" {
  output "text" { file = "text.txt" }
  run = "if [ -n \"$${BATON_FEEDBACK:-}\" ]; then grep -o shorter $BATON_FEEDBACK | sort -u; else echo first draft; fi > ${output.text}"
}
gate "person" {
  guards = [stage.write]
  check "good" {
    approve = "Good?"
    show    = [stage.write.text]
  }
  fix "again" { feedback = true }
}`

func TestPromptTakesNoWithANoteAndThenYes(t *testing.T) {
	t.Parallel()
	s := onScreen(t, batonIn(t, folderWith(t, askingPipeline), "run"))
	s.await(`(?s)Good\?.*\| first draft.*Approve\?`)
	s.press("\n")
	s.await(`Approve\?`)
	s.press("n\n")
	s.await(`What is wrong`)
	s.press("make it shorter\n")
	s.await(`(?s)round 1.*\| shorter.*Approve\?`)
	s.press("Yes\n")
	s.ends(0)
}

func TestPromptLeavesTheQuestionWaiting(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		keys   string
		status int
	}{"later": {"l\n", 3}, "end of input": {"\x04", 3}, "Ctrl-C": {"\x03", 130}} {
		t.Run(name, func(t *testing.T) {
			dir := folderWith(t, askingPipeline)
			s := onScreen(t, batonIn(t, dir, "run"))
			s.await(`Approve\?`)
			s.press(c.keys)
			if shown := s.ends(c.status); strings.Count(shown, "first draft") != 1 {
				t.Errorf("want the exhibit once in:\n%s", shown)
			}
			onScreen(t, batonIn(t, dir, "approve")).ends(0)
			onScreen(t, batonIn(t, dir, "run")).ends(0)
		})
	}
}

func TestJSONNeverPrompts(t *testing.T) {
	t.Parallel()
	if shown := onScreen(t, batonIn(t, folderWith(t, askingPipeline), "run", "--json")).ends(3); strings.Contains(shown, "Approve?") {
		t.Errorf("it asked:\n%s", shown)
	}
}

func TestOnlyBatonsOwnColourReachesATerminal(t *testing.T) {
	t.Parallel()
	dir := folderWith(t, `stage "s" { run = "printf 'a\\033[2Jb\\033]0;c\\007\\n'; exit 1" }`)
	coloured := onScreen(t, batonIn(t, dir, "run")).ends(1)
	if !strings.Contains(coloured, "\x1b[31mfailed\x1b[0m") || strings.ContainsAny(regexp.MustCompile(`\x1b\[\d+m`).ReplaceAllString(coloured, ""), "\x1b\a") {
		t.Errorf("want colour and no other escape in %q", coloured)
	}
	plain := batonIn(t, dir, "run")
	plain.Env = append(plain.Env, "NO_COLOR=1")
	if shown := onScreen(t, plain).ends(1); strings.Contains(shown, "\x1b") {
		t.Errorf("an escape under NO_COLOR: %q", shown)
	}
	if shown := onScreen(t, batonIn(t, dir, "logs", "s")).ends(0); shown != "ab]0;c␇\r\n" {
		t.Errorf("the log reads %q", shown)
	}
}

// heldRun starts a run whose stage prints a line and then goes on only when the returned pipe is closed.
func heldRun(t *testing.T, prelude string) (dir string, run *screen, release *os.File) {
	t.Helper()
	dir = folderWith(t, `stage "hold" {
  pass_env = ["HERE"]
  run      = "`+prelude+`echo early; cat \"$HERE/fifo\"; echo late"
}`)
	if err := syscall.Mkfifo(filepath.Join(dir, "fifo"), 0o600); err != nil {
		t.Fatal(err)
	}
	run = onScreen(t, batonIn(t, dir, "run"))
	release, err := os.OpenFile(filepath.Join(dir, "fifo"), os.O_WRONLY, 0)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { release.Close() })
	return dir, run, release
}

func TestSignalsEndARun(t *testing.T) {
	t.Parallel()
	for signal, status := range map[syscall.Signal]int{syscall.SIGINT: 130, syscall.SIGTERM: 143} {
		dir, run, _ := heldRun(t, "")
		if err := run.cmd.Process.Signal(signal); err != nil {
			t.Fatal(err)
		}
		run.await(`run 1 \S*interrupted`)
		run.ends(status)
		onScreen(t, batonIn(t, dir, "logs", "hold")).await("early")
	}
}

func TestSecondCtrlCEndsAtOnce(t *testing.T) {
	t.Parallel()
	_, run, _ := heldRun(t, "trap '' TERM INT; ")
	run.press("\x03")
	run.await(`Ctrl-C again`)
	run.press("\x03")
	if shown := run.ends(130); strings.Contains(shown, "run 1") {
		t.Errorf("it waited for the run to end:\n%s", shown)
	}
}

func TestFollowEndsWithTheAttempt(t *testing.T) {
	t.Parallel()
	dir, run, release := heldRun(t, "")
	follower := onScreen(t, batonIn(t, dir, "logs", "hold", "--follow"))
	follower.await("early")
	if shown := onScreen(t, batonIn(t, dir, "show")).ends(0); !regexp.MustCompile(`stage.hold +\S*running`).MatchString(shown) {
		t.Errorf("want the stage running in:\n%s", shown)
	}
	release.Close()
	follower.await("late")
	follower.ends(0)
	run.ends(0)
}

func TestFollowEndsWhenTheRunIsKilled(t *testing.T) {
	t.Parallel()
	dir, run, _ := heldRun(t, "")
	follower := onScreen(t, batonIn(t, dir, "logs", "hold", "--follow"))
	follower.await("early")
	if err := run.cmd.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	run.ends(-1)
	follower.ends(0)
}

func TestClosedPipeDoesNotCutARunShort(t *testing.T) {
	t.Parallel()
	dir := folderWith(t, `stage "s" {
  output "text" {
    file    = "text.txt"
    publish = "out.txt"
  }
  run = "echo printed; (yes || echo $? > ${output.text}) | head -1"
}`)
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	reader.Close()
	defer writer.Close()
	for _, args := range [][]string{{"run", "--json"}, {"run"}, {"logs", "s"}, {"show"}} {
		cmd := batonIn(t, dir, args...)
		cmd.Stdout, cmd.Stderr = writer, writer
		if err := cmd.Run(); err != nil {
			t.Errorf("%v: %v", args, err)
		}
		// 141 shows that SIGPIPE still ends the stage's own commands.
		if text, err := os.ReadFile(filepath.Join(dir, "out.txt")); string(text) != "141\n" {
			t.Errorf("after %v, out.txt holds %q, %v", args, text, err)
		}
	}
}

func TestHugeLogStreamsInFlatMemory(t *testing.T) {
	t.Parallel()
	const size = 1 << 30
	dir := folderWith(t, `stage "s" { run = "echo start" }`)
	onScreen(t, batonIn(t, dir, "run")).ends(0)
	if err := os.Truncate(filepath.Join(dir, ".baton/logs/1/1.log"), size); err != nil {
		t.Fatal(err)
	}
	cmd := batonIn(t, dir)
	cmd.Path, cmd.Args = "/bin/sh", []string{"sh", "-c", "baton logs s | wc -c"}
	printed, err := cmd.Output()
	if err != nil || string(bytes.TrimSpace(printed)) != "1073741824" {
		t.Fatalf("it printed %s bytes, %v", printed, err)
	}
	peak := cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS == "linux" {
		peak <<= 10
	}
	if peak > size/2 {
		t.Errorf("it took %d MiB", peak>>20)
	}
}

func TestWhatWasTypedBeforeTheQuestionAnswersNothing(t *testing.T) {
	t.Parallel()
	dir := folderWith(t, strings.Replace(askingPipeline, `run = "`, `pass_env = ["HERE"]`+"\n"+`run = "cat $HERE/go; `, 1))
	if err := syscall.Mkfifo(filepath.Join(dir, "go"), 0o666); err != nil {
		t.Fatal(err)
	}
	s := onScreen(t, batonIn(t, dir, "run"))
	s.await(`stage\.write`)
	s.press("y\n")
	s.await(`y\r\n`)
	if err := os.WriteFile(filepath.Join(dir, "go"), nil, 0o666); err != nil {
		t.Fatal(err)
	}
	s.await(`Approve\?`)
	s.press("l\n")
	s.ends(3)
}

package process_test

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"baton/stages/process"
)

// TestMain lets the test binary play a program that leaves its session, and a baton that gets killed.
func TestMain(m *testing.M) {
	switch {
	case len(os.Args) > 2 && os.Args[1] == "setsid":
		path, _ := exec.LookPath(os.Args[2])
		_, err := syscall.Setsid()
		panic(errors.Join(err, syscall.Exec(path, os.Args[2:], os.Environ())))
	case len(os.Args) > 2 && os.Args[1] == "supervise":
		supervisor, err := process.NewSupervisor(".")
		if err == nil {
			_, err = supervisor.Run(context.Background(), bash(".", os.Args[2], os.Stdout))
		}
		panic(err)
	}
	os.Exit(m.Run())
}

func bash(dir, script string, out io.Writer) process.Command {
	path, _ := exec.LookPath("bash")
	self, _ := os.Executable()
	return process.Command{Path: path, Argv: []string{"bash", "-c", script, self}, Env: os.Environ(), Dir: dir, Stdout: out, Stderr: io.Discard}
}

func supervise(t *testing.T) *process.Supervisor {
	supervisor, err := process.NewSupervisor(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { supervisor.Close() })
	return supervisor
}

// lifeline makes the FIFO "alive" in dir. Reading it to the end waits for the death of all that opened it.
func lifeline(t *testing.T, dir string) (awaitDeaths func()) {
	if err := syscall.Mkfifo(dir+"/alive", 0o600); err != nil {
		t.Fatal(err)
	}
	dead := make(chan error, 1)
	go func() {
		_, err := os.ReadFile(dir + "/alive")
		dead <- err
	}()
	return func() {
		select {
		case err := <-dead:
			if err != nil {
				t.Error(err)
			}
		case <-time.After(20 * time.Second):
			t.Error("a process survived")
		}
	}
}

type onWrite func() error

func (f onWrite) Write(text []byte) (int, error) { return len(text), f() }

var strays = map[string]string{
	"background":              `sleep 60 &`,
	"ignores SIGTERM":         `trap '' TERM; sleep 60 &`,
	"own group":               `set -m; sleep 60 &`,
	"own session":             `"$0" setsid sleep 60 &`,
	"daemon":                  `("$0" setsid sleep 60 >/dev/null 2>&1 &)`,
	"no environment":          `env -i sleep 60 >/dev/null 2>&1 &`,
	"known only by its pipe":  `("$0" setsid env -i sleep 60 &)`,
	"known only by ancestors": `("$0" setsid env -i sleep 60 >/dev/null 2>&1 & wait) &`,
}

func TestNothingOutlivesTheCommand(t *testing.T) {
	supervisor := supervise(t)
	for name, stray := range strays {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			awaitDeaths := lifeline(t, dir)
			var out bytes.Buffer
			exit, err := supervisor.Run(t.Context(), bash(dir, "exec 9>alive; "+stray+"\necho last; exit 3", &out))
			if err != nil || exit.Code != 3 || out.String() != "last\n" {
				t.Errorf("got %+v, %v, %q", exit, err, &out)
			}
			awaitDeaths()
		})
	}
}

func TestEndingOneTreeSparesAnother(t *testing.T) {
	supervisor, dir := supervise(t), t.TempDir()
	if err := syscall.Mkfifo(dir+"/go", 0o600); err != nil {
		t.Fatal(err)
	}
	other := make(chan process.Exit)
	startOther := onWrite(func() error {
		go func() {
			exit, _ := supervisor.Run(t.Context(), bash(dir, `"$0" setsid bash -c 'echo >go; until [ -e done ]; do sleep 0.01; done' & wait $!`, io.Discard))
			other <- exit
		}()
		return nil
	})
	_, err := supervisor.Run(t.Context(), bash(dir, "echo; read <go; sleep 60 &", startOther))
	if err := errors.Join(err, os.WriteFile(dir+"/done", nil, 0o600)); err != nil {
		t.Fatal(err)
	}
	if exit := <-other; exit.Code != 0 {
		t.Errorf("the other command ended with %d", exit.Code)
	}
}

func TestCancelledCommandThatExitsZeroIsNoSuccess(t *testing.T) {
	dir, cause := t.TempDir(), errors.New("interrupted")
	awaitDeaths := lifeline(t, dir)
	ctx, cancel := context.WithCancelCause(t.Context())
	script := `exec 9>alive; trap 'touch tidied; exit 0' TERM; "$0" setsid bash -c 'echo; exec sleep 60' & wait`
	exit, err := supervise(t).Run(ctx, bash(dir, script, onWrite(func() error { cancel(cause); return nil })))
	if _, statErr := os.Stat(dir + "/tidied"); !errors.Is(err, cause) || exit.Code != 0 || statErr != nil {
		t.Errorf("got %+v, %v, %v", exit, err, statErr)
	}
	awaitDeaths()
}

func TestTimeout(t *testing.T) {
	command := bash(t.TempDir(), "sleep 60", io.Discard)
	command.Timeout = time.Millisecond
	if exit, err := supervise(t).Run(t.Context(), command); err != nil || !exit.TimedOut || exit.Code != 128+int(syscall.SIGTERM) {
		t.Errorf("got %+v, %v", exit, err)
	}
}

func TestFailedWriteEndsTheCommand(t *testing.T) {
	_, err := supervise(t).Run(t.Context(), bash(t.TempDir(), "yes", onWrite(func() error { return syscall.ENOSPC })))
	if !errors.Is(err, syscall.ENOSPC) {
		t.Errorf("got %v", err)
	}
}

func TestNoInputAndNoTerminal(t *testing.T) {
	var out bytes.Buffer
	if exit, err := supervise(t).Run(t.Context(), bash(t.TempDir(), "cat; ! : </dev/tty", &out)); err != nil || exit.Code != 0 || out.Len() > 0 {
		t.Errorf("got %+v, %v, %q", exit, err, &out)
	}
}

func TestCommandsDoNotOutliveAKilledSupervisor(t *testing.T) {
	dir := t.TempDir()
	awaitDeaths := lifeline(t, dir)
	self, _ := os.Executable()
	script := fmt.Sprintf("exec 9>alive; %s\n", strings.Join([]string{strays["ignores SIGTERM"], strays["no environment"], strays["daemon"], "echo; wait"}, "\n"))
	baton := exec.Command(self, "supervise", script)
	baton.Dir = dir
	out, err := baton.StdoutPipe()
	if err := errors.Join(err, baton.Start()); err != nil {
		t.Fatal(err)
	}
	_, err = bufio.NewReader(out).ReadString('\n')
	if err := errors.Join(err, baton.Process.Kill()); err != nil {
		t.Fatal(err)
	}
	_ = baton.Wait()
	awaitDeaths()
}

package main

import (
	"bufio"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"baton/contracts/store/storetest"
	"baton/pipeline/schedule"
)

// looping is a loop or a server whose output, both streams as one, is read as it comes.
type looping struct {
	t     *testing.T
	cmd   *exec.Cmd
	lines *bufio.Scanner
	seen  strings.Builder
}

func (p project) startLooping(args ...string) *looping {
	p.t.Helper()
	reader, writer, err := os.Pipe()
	storetest.Must(p.t, err)
	defer writer.Close()
	p.t.Cleanup(func() { reader.Close() })
	storetest.Must(p.t, reader.SetReadDeadline(time.Now().Add(patience)))
	cmd := exec.CommandContext(p.t.Context(), "baton", append(args, "--json")...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = p.dir, writer, writer
	cmd.Env = append(os.Environ(), "GORACE=atexit_sleep_ms=0", "BATON_STATE=")
	storetest.Must(p.t, cmd.Start())
	return &looping{t: p.t, cmd: cmd, lines: bufio.NewScanner(reader)}
}

// await reads up to the next line that holds text.
func (l *looping) await(text string) string {
	l.t.Helper()
	for l.lines.Scan() {
		l.seen.WriteString(l.lines.Text() + "\n")
		if strings.Contains(l.lines.Text(), text) {
			return l.lines.Text()
		}
	}
	l.t.Fatalf("no line holds %s (%v):\n%s", text, l.lines.Err(), &l.seen)
	return ""
}

func (l *looping) awaitEvent(kind schedule.EventType) (e schedule.Event) {
	l.t.Helper()
	storetest.Must(l.t, json.Unmarshal([]byte(l.await(`"type":"`+string(kind)+`"`)), &e))
	return e
}

func (l *looping) wantStatus(want int) {
	l.t.Helper()
	for l.lines.Scan() {
		l.seen.WriteString(l.lines.Text() + "\n")
	}
	if _ = l.cmd.Wait(); l.cmd.ProcessState.ExitCode() != want {
		l.t.Fatalf("%s, want %d:\n%s", l.cmd.ProcessState, want, &l.seen)
	}
}

func (l *looping) terminate() {
	l.t.Helper()
	storetest.Must(l.t, l.cmd.Process.Signal(syscall.SIGTERM))
	l.wantStatus(143)
}

// edit replaces a file in one step, so that no half of it is ever read.
func (p project) edit(name, text string) {
	p.t.Helper()
	p.write("next", text)
	storetest.Must(p.t, os.Rename(filepath.Join(p.dir, "next"), filepath.Join(p.dir, name)))
}

const stamped = `
pipeline "p" {}
stage "stamp" {
  output "text" {
    file    = "t.txt"
    publish = "out.txt"
  }
  run = "printf %s ${run.scheduled_at} > ${output.text}"
}
`

func TestAnAnsweredRunGoesOnWithItsPlannedTime(t *testing.T) {
	t.Parallel()
	p := newProject(t, stamped+`
gate "g" {
  guards = [stage.stamp]
  check "ok" { approve = "Ship it?" }
}`)
	loop := p.startLooping("loop", "--every", "10ms", "--times", "1", "--force", "stamp")
	planned := loop.awaitEvent(schedule.Asking).Planned
	p.launch("baton", "approve").wantStatus(0)
	loop.wantStatus(0)
	if got, runs := p.read("out.txt"), p.query("SELECT group_concat(status) FROM runs"); got != planned.Format(time.RFC3339) || runs != "waiting,passed" {
		t.Errorf("published %s for %s, in the runs %s", got, planned, runs)
	}
}

func TestMissedNightsAreOneRunWithItsDate(t *testing.T) {
	t.Parallel()
	// Half a day from now, so that the time cannot come while the test runs.
	due := time.Now().UTC().Add(12 * time.Hour).Truncate(time.Hour)
	p := newProject(t, stamped+"schedule {\ncron = \""+due.Format("4 15")+" * * *\"\ntimezone = \"UTC\"\n}")
	first := p.startLooping("loop")
	first.awaitEvent(schedule.Sleeping)
	second := p.startLooping("serve")
	second.awaitEvent(schedule.StandingBy)
	p.query("UPDATE loops SET through = strftime('%Y-%m-%dT%H:%M:%fZ', through, '-3 days') RETURNING through")
	first.terminate()
	if next := second.awaitEvent(schedule.Sleeping).Planned; !next.Equal(due) {
		t.Errorf("the next run is planned for %s, want %s", next, due)
	}
	second.terminate()
	if got, runs := p.read("out.txt"), p.query("SELECT count(*) FROM runs"); got != due.AddDate(0, 0, -1).Format(time.RFC3339) || runs != "1" {
		t.Errorf("%s runs published %s", runs, got)
	}
}

func TestEditsUnderARunningServer(t *testing.T) {
	t.Parallel()
	told := make(chan string, 10)
	hook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		told <- string(body)
	}))
	defer hook.Close()
	const notified = stamped + "notify { url_secret = \"HOOK\" }\n"
	p := newProject(t, "")
	p.write("a/baton.hcl", notified+`schedule { every = "1d" }`)
	p.write("a/.env", "HOOK="+hook.URL+"/private-path\n")
	p.write("b/baton.hcl", "stage {")
	server := p.startLooping("serve", "a", "b")
	server.awaitEvent(schedule.Sleeping)

	p.edit("b/baton.hcl", stamped+"schedule {\npaced {}\n}")
	p.edit("a/baton.hcl", notified+`schedule { every = "100ms" }`)
	server.await(`"dir":"a","type":"summary"`)
	p.edit("a/baton.hcl", notified+`schedule { evry = "100ms" }`)
	server.await("no run starts until this is mended")
	if message := <-told; !strings.Contains(message, "a run could not start") || !strings.Contains(message, "evry") {
		t.Errorf("the notification: %s", message)
	}
	p.edit("a/baton.hcl", notified+"schedule {\nevery = \"100ms\"\ntimes = 1\n}")
	server.wantStatus(0)
	if seen := server.seen.String(); len(told) > 0 || !p.has("b/out.txt") || strings.Count(seen, `"dir":"a","type":"diagnostics"`) != 1 {
		t.Errorf("%d more notifications, and:\n%s", len(told), seen)
	}
}

func TestATerminatedServerLeavesNoCommandAndTellsNobody(t *testing.T) {
	t.Parallel()
	p := newProject(t, `
pipeline "p" {}
schedule { every = "1h" }
stage "hang" { run = "echo up >&9; sleep 600" }
notify {
  on  = ["failed", "passed", "waiting"]
  run = "echo told >&9"
}`)
	server := p.launch("baton", "serve", ".")
	server.awaitCommand()
	storetest.Must(t, server.cmd.Process.Signal(syscall.SIGTERM))
	if said, status := server.wantStatus(143).wantNoSurvivor(), p.query("SELECT status FROM runs"); said != "" || status != "interrupted" {
		t.Errorf("the run is %s, and a command said %q", status, said)
	}
}

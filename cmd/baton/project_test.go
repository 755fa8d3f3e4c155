package main

import (
	"bufio"
	"bytes"
	"database/sql"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"baton/contracts/store/storetest"
	"baton/pipeline/event"
)

// patience bounds a wait that ends at once unless baton is at fault.
const patience = 2 * time.Minute

// project is a pipeline's folder, for tests that need more of a process than a script can reach.
type project struct {
	t   *testing.T
	dir string
}

func newProject(t *testing.T, definition string) project {
	t.Helper()
	p := project{t, t.TempDir()}
	p.write("baton.hcl", definition)
	return p
}

func (p project) write(name, text string) {
	p.t.Helper()
	storetest.Write(p.t, p.dir, name, text)
}

func (p project) read(name string) string {
	p.t.Helper()
	return storetest.Read(p.t, filepath.Join(p.dir, name))
}

func (p project) has(name string) bool {
	_, err := os.Lstat(filepath.Join(p.dir, name))
	return err == nil
}

// query gives the one value that a query of the ledger selects.
func (p project) query(text string) (value string) {
	p.t.Helper()
	db, err := sql.Open("sqlite3", filepath.Join(p.dir, ".baton/ledger.db"))
	storetest.Must(p.t, err)
	defer db.Close()
	storetest.Must(p.t, db.QueryRow(text).Scan(&value))
	return value
}

func (p project) wantWholeLedger() {
	p.t.Helper()
	if got := p.query("PRAGMA integrity_check"); got != "ok" {
		p.t.Errorf("the ledger is damaged: %s", got)
	}
}

// process is a started program. It and all that descends from it inherit a pipe as descriptor 9,
// so commands can tell the test where they are, and the pipe ends only when none of them lives.
type process struct {
	t              *testing.T
	cmd            *exec.Cmd
	stdout, stderr bytes.Buffer
	pipe           *bufio.Reader
}

func (p project) launch(program string, args ...string) *process {
	p.t.Helper()
	reader, writer, err := os.Pipe()
	storetest.Must(p.t, err)
	defer writer.Close()
	p.t.Cleanup(func() { reader.Close() })
	storetest.Must(p.t, reader.SetReadDeadline(time.Now().Add(patience)))

	started := &process{t: p.t, cmd: exec.CommandContext(p.t.Context(), program, args...), pipe: bufio.NewReader(reader)}
	cmd := started.cmd
	cmd.Dir, cmd.Stdout, cmd.Stderr = p.dir, &started.stdout, &started.stderr
	cmd.Env = append(os.Environ(), "GORACE=atexit_sleep_ms=0", "BATON_STATE=", "PROJECT="+p.dir, "TMPDIR="+p.t.TempDir())
	cmd.ExtraFiles = []*os.File{9 - 3: writer}
	storetest.Must(p.t, cmd.Start())
	return started
}

func (p project) start(args ...string) *process {
	p.t.Helper()
	return p.launch("baton", append([]string{"run", "--json"}, args...)...)
}

// run is a whole run that must end with the given exit status.
func (p project) run(status int, args ...string) *process {
	p.t.Helper()
	return p.start(args...).wantStatus(status)
}

// wait gives the exit status, or -1 after a fatal signal.
func (p *process) wait() int {
	p.t.Helper()
	if err := p.cmd.Wait(); p.cmd.ProcessState == nil {
		p.t.Fatal(err)
	}
	return p.cmd.ProcessState.ExitCode()
}

func (p *process) wantStatus(want int) *process {
	p.t.Helper()
	if got := p.wait(); got != want {
		p.t.Fatalf("exit status %d, want %d\n%s", got, want, p.output())
	}
	return p
}

func (p *process) output() string { return p.stdout.String() + p.stderr.String() }

// awaitCommand returns once a command has written a line to descriptor 9.
func (p *process) awaitCommand() {
	p.t.Helper()
	if _, err := p.pipe.ReadString('\n'); err != nil {
		p.t.Fatalf("no command spoke: %v", err)
	}
}

// wantNoSurvivor waits for the end of every descendant, and gives what they wrote to descriptor 9.
func (p *process) wantNoSurvivor() string {
	p.t.Helper()
	said, err := io.ReadAll(p.pipe)
	if err != nil {
		p.t.Fatalf("a command outlived baton: %v", err)
	}
	return string(said)
}

func (p *process) summary() *event.Summary {
	p.t.Helper()
	lines := bytes.Split(bytes.TrimSpace(p.stdout.Bytes()), []byte("\n"))
	var last event.Event
	if err := json.Unmarshal(lines[len(lines)-1], &last); err != nil || last.Summary == nil {
		p.t.Fatalf("the events do not end in a summary: %v\n%s", err, p.output())
	}
	return last.Summary
}

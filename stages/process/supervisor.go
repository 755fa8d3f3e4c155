package process

import (
	"crypto/rand"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"
)

//go:embed watchdog.sh
var watchdogScript string

// lineWidth fits any process id, so that a line of the roster can be rewritten in place.
const lineWidth = 16

// Supervisor runs commands, any number at once. Its watchdog, a shell that sleeps until this
// process dies, then ends those that are still running.
type Supervisor struct {
	markPrefix string
	started    atomic.Int64
	null       *os.File
	lifeline   *os.File
	roster     *os.File // a file, not a pipe, so that a command's start and end do not wake the watchdog

	mu        sync.Mutex
	lines     int64
	freeLines []int64
}

// NewSupervisor starts a watchdog, with a nameless file in dir. The watchdog keeps the files in
// linger open until after Close, for those whose last close is slow.
func NewSupervisor(dir string, linger ...*os.File) (*Supervisor, error) {
	s := &Supervisor{markPrefix: markName + "=" + rand.Text() + "-"}
	if err := s.startWatchdog(dir, linger); err != nil {
		s.closeFiles()
		return nil, fmt.Errorf("cannot start the watchdog that ends commands if baton is killed: %w", err)
	}
	return s, nil
}

func (s *Supervisor) startWatchdog(dir string, linger []*os.File) (err error) {
	if s.null, err = os.Open(os.DevNull); err != nil {
		return err
	}
	if s.roster, err = os.CreateTemp(dir, "roster"); err != nil {
		return err
	}
	if err := os.Remove(s.roster.Name()); err != nil {
		return err
	}
	var stdin *os.File
	if stdin, s.lifeline, err = os.Pipe(); err != nil {
		return err
	}
	defer stdin.Close()
	watchdog := exec.Command("/bin/sh", "-c", watchdogScript, "baton-watchdog", s.markPrefix)
	watchdog.Dir = "/"
	watchdog.Env = []string{"PATH=/usr/bin:/bin:" + os.Getenv("PATH"), "LC_ALL=C"}
	watchdog.Stdin = stdin
	watchdog.ExtraFiles = append([]*os.File{s.roster}, linger...)
	watchdog.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // out of reach of Ctrl-C, and of a kill of baton's group
	if err := watchdog.Start(); err != nil {
		return err
	}
	go watchdog.Wait() //nolint:errcheck // only to reap it
	return nil
}

// Close dismisses the watchdog. No command may be running.
func (s *Supervisor) Close() error {
	_, err := s.lifeline.WriteString("done\n")
	s.closeFiles()
	if errors.Is(err, syscall.EPIPE) {
		return nil // someone ended it already
	}
	return err
}

func (s *Supervisor) closeFiles() {
	for _, file := range []*os.File{s.null, s.lifeline, s.roster} {
		file.Close()
	}
}

// enlist writes a process group into a free line of the roster.
func (s *Supervisor) enlist(group int) (line int64, err error) {
	s.mu.Lock()
	if last := len(s.freeLines) - 1; last >= 0 {
		line, s.freeLines = s.freeLines[last], s.freeLines[:last]
	} else {
		line = s.lines
		s.lines++
	}
	s.mu.Unlock()
	return line, s.writeLine(line, strconv.Itoa(group))
}

func (s *Supervisor) strike(line int64) {
	_ = s.writeLine(line, "") // overwriting needs no space
	s.mu.Lock()
	defer s.mu.Unlock()
	s.freeLines = append(s.freeLines, line)
}

func (s *Supervisor) writeLine(line int64, text string) error {
	_, err := s.roster.WriteAt(fmt.Appendf(nil, "%-*s\n", lineWidth-1, text), line*lineWidth)
	return err
}

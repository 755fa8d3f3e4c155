package process

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"
)

const (
	// markName is the variable by which a process that left its session is still known.
	markName = "BATON_ATTEMPT"

	// linger lets what a command left running finish by itself, as the tee in `> >(tee log)` is about to.
	linger = 250 * time.Millisecond
	// grace is the time between SIGTERM and SIGKILL.
	grace = 2 * time.Second
	// patience bounds the wait for a process that even SIGKILL does not end: a root one, or one stuck on a dead disk.
	patience = 2 * time.Second

	longestPause = 25 * time.Millisecond
)

// tree is a command and all that it started.
type tree struct {
	leader  int    // also the id of its session and its process group
	mark    string // NAME=value in the environment
	streams [2]os.FileInfo
	started time.Time
	known   map[int]bool // remembered, since a process may lose the parent that gave it away
}

// candidate is a live process that may belong to a tree.
type candidate struct {
	pid, parent int
	proven      bool // by its session, its environment or its standard output
}

func withoutMark(env []string) []string {
	return slices.DeleteFunc(slices.Clone(env), func(pair string) bool { return strings.HasPrefix(pair, markName+"=") })
}

// await waits for the leader, and ends the tree when that exits or ctx ends. In the second case it returns the cause.
func (t *tree) await(ctx context.Context) (Exit, error) {
	ended := make(chan struct{})
	exitedFirst := context.AfterFunc(ctx, func() {
		t.end()
		close(ended)
	})
	var status syscall.WaitStatus
	var err error = syscall.EINTR
	for errors.Is(err, syscall.EINTR) {
		_, err = syscall.Wait4(t.leader, &status, 0, nil)
	}
	exit := Exit{Code: status.ExitStatus(), Duration: time.Since(t.started)}
	if status.Signaled() {
		exit.Code = 128 + int(status.Signal())
	}
	if !exitedFirst() {
		<-ended
		return exit, context.Cause(ctx)
	}
	if !t.emptiesWithin(linger, 0) {
		t.end()
	}
	return exit, os.NewSyscallError("wait", err)
}

func (t *tree) end() {
	members := t.members() // before any parent dies
	t.signal(members, syscall.SIGTERM)
	t.signal(members, syscall.SIGCONT)
	if !t.emptiesWithin(grace, 0) {
		t.emptiesWithin(patience, syscall.SIGKILL)
	}
	t.signal(nil, syscall.SIGKILL)
}

// emptiesWithin waits for the last member to go, and sends signal to each that it sees meanwhile.
func (t *tree) emptiesWithin(limit time.Duration, signal syscall.Signal) bool {
	deadline := time.Now().Add(limit)
	for pause := time.Millisecond; ; pause = min(2*pause, longestPause) {
		members := t.members()
		if len(members) == 0 {
			return true
		}
		if time.Now().After(deadline) {
			return false
		}
		t.signal(members, signal)
		time.Sleep(pause)
	}
}

// signal reaches each process once: the group as a whole, which no fork can slip past, and then the rest.
func (t *tree) signal(members []int, signal syscall.Signal) {
	_ = syscall.Kill(-t.leader, signal) // it fails for what has gone already
	for _, pid := range members {
		if group, err := syscall.Getpgid(pid); err == nil && group != t.leader {
			_ = syscall.Kill(pid, signal)
		}
	}
}

func (t *tree) members() []int {
	candidates := t.candidates()
	if len(candidates) == 0 {
		return nil
	}
	var members []int
	found := map[int]bool{}
	for before := -1; before != len(members); {
		before = len(members)
		for _, c := range candidates {
			if !found[c.pid] && (c.proven || t.known[c.pid] || found[c.parent]) {
				found[c.pid], members = true, append(members, c.pid)
			}
		}
	}
	t.known = found
	return members
}

// isMarked reports whether a block of NUL-terminated variables holds the tree's mark.
func (t *tree) isMarked(environ []byte) bool {
	return strings.Contains("\x00"+string(environ), "\x00"+t.mark+"\x00")
}

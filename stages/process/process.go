// Package process runs commands so that neither they nor anything they start outlives its turn.
package process

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"syscall"
	"time"
)

// Command is a program to run, with no standard input and no terminal.
type Command struct {
	Path           string // absolute
	Argv, Env      []string
	Dir            string
	Stdout, Stderr io.Writer     // written to at once; an error from either ends the command
	Timeout        time.Duration // zero: none
}

// Exit is how a command ended.
type Exit struct {
	Code     int // 128 plus the number of a fatal signal
	TimedOut bool
	Duration time.Duration
}

// StartError is the system's reason for not starting a program.
type StartError struct{ Err error }

func (e *StartError) Error() string { return "cannot start the command: " + e.Err.Error() }
func (e *StartError) Unwrap() error { return e.Err }

var errTimeout = errors.New("timed out")

// Run returns once the command and all that it started have ended. If ctx ends first, the
// error is its cause, whatever the command's exit status.
func (s *Supervisor) Run(ctx context.Context, command Command) (Exit, error) {
	if ctx.Err() != nil {
		return Exit{}, context.Cause(ctx)
	}
	running, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	stdout, err := newStream(command.Stdout)
	if err != nil {
		return Exit{}, err
	}
	defer stdout.close()
	stderr, err := newStream(command.Stderr)
	if err != nil {
		return Exit{}, err
	}
	defer stderr.close()
	tree, err := s.start(command, stdout, stderr)
	if err != nil {
		return Exit{}, err
	}
	if line, err := s.enlist(tree.leader); err != nil {
		stop(err)
	} else {
		defer s.strike(line)
	}
	var copying sync.WaitGroup
	for _, stream := range []*stream{stdout, stderr} {
		copying.Go(func() { stream.copy(stop) })
	}
	if command.Timeout > 0 {
		var cancel context.CancelFunc
		running, cancel = context.WithTimeoutCause(running, command.Timeout, errTimeout)
		defer cancel()
	}
	exit, err := tree.await(running)
	stdout.finish()
	stderr.finish()
	copying.Wait()
	if errors.Is(err, errTimeout) {
		exit.TimedOut, err = true, nil
	}
	for _, err := range []error{context.Cause(ctx), err, stdout.err, stderr.err} {
		if err != nil {
			return exit, err
		}
	}
	return exit, nil
}

func (s *Supervisor) start(command Command, stdout, stderr *stream) (*tree, error) {
	defer stdout.write.Close()
	defer stderr.write.Close()
	tree := &tree{
		mark:    fmt.Sprintf("%s%d", s.markPrefix, s.started.Add(1)),
		streams: [2]os.FileInfo{stdout.identity, stderr.identity},
		started: time.Now(),
	}
	var err error
	tree.leader, err = syscall.ForkExec(command.Path, command.Argv, &syscall.ProcAttr{
		Dir:   command.Dir,
		Env:   append(withoutMark(command.Env), tree.mark),
		Files: []uintptr{s.null.Fd(), stdout.write.Fd(), stderr.write.Fd()},
		Sys:   &syscall.SysProcAttr{Setsid: true},
	})
	if err != nil {
		return nil, &StartError{err}
	}
	return tree, nil
}

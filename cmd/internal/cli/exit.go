package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"baton/cmd/internal/term"
	"baton/pipeline/ledger"
)

// exitStatus is an error that has been reported already, and only ends the program.
type exitStatus int

const (
	exitPassed  exitStatus = 0
	exitFailed  exitStatus = 1
	exitWrong   exitStatus = 2
	exitWaiting exitStatus = 3
)

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// statusOf is the error that ends the program as the run ended. A signal, if there was one, outranks it.
func statusOf(status ledger.RunStatus) error {
	switch status {
	case ledger.RunPassed:
		return nil
	case ledger.RunWaiting:
		return exitWaiting
	}
	return exitFailed
}

// usageError is a fault in the command line.
type usageError string

func (e usageError) Error() string { return string(e) }

func usagef(format string, args ...any) error { return usageError(fmt.Sprintf(format, args...)) }

// interruption is the signal that ended a command's context.
type interruption syscall.Signal

func (interruption) Error() string { return "interrupted" }

func (i interruption) status() int { return 128 + int(i) }

// watchSignals gives a context that the first signal ends. A second Ctrl-C ends the program at once.
func watchSignals() context.Context {
	// A closed pipe then only fails the write. Ignoring the signal would do so too, but commands would inherit that.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	signals := make(chan os.Signal, 2)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signal.Notify(signals, syscall.SIGHUP)
	}
	ctx, cancel := context.WithCancelCause(context.Background())
	go func() {
		cancel(interruption((<-signals).(syscall.Signal)))
		// timeout(1) and service managers send their signal to the process and again to its group.
		for next := range signals {
			if next == syscall.SIGINT {
				os.Exit(interruption(syscall.SIGINT).status())
			}
		}
	}()
	return ctx
}

// exit reports what ended a command, and gives the exit status for it.
func (a *app) exit(ctx context.Context, err error) int {
	if signalled, ok := errors.AsType[interruption](context.Cause(ctx)); ok && err != nil {
		return signalled.status()
	}
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	}
	// A reader that closed the pipe has had all that it wanted.
	if err == nil || errors.Is(err, syscall.EPIPE) {
		return int(exitPassed)
	}
	a.printError(err)
	if _, ok := errors.AsType[usageError](err); ok {
		return int(exitWrong)
	}
	return int(exitFailed)
}

func (a *app) printError(err error) {
	first, rest, _ := strings.Cut(err.Error(), "\n")
	a.err.Printf("%s %s\n", term.Red.Of("error:"), first)
	a.err.Block("", term.Plain.Of(rest))
}

// warnf tells the user something beside the result.
func (a *app) warnf(format string, args ...any) {
	a.err.Printf("%s %s\n", term.Yellow.Of("warning:"), fmt.Sprintf(format, args...))
}

package local

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"baton/contracts/store"
	"baton/stages"
	"baton/stages/process"
)

// execute runs the command. One that cannot start ends as it would in a shell, with the reason in its log.
func (a *attempt) execute(ctx context.Context, log *log) (process.Exit, error) {
	argv, err := a.Command.Invocation(func(script []byte) (string, error) {
		path := a.slot.file("script")
		return path, os.WriteFile(path, script, 0o666)
	})
	if err != nil {
		return process.Exit{}, err
	}
	exit, err := a.start(ctx, argv, log)
	if errors.Is(err, syscall.ENOEXEC) { // a script with no #! line, which only a shell will run
		exit, err = a.start(ctx, append([]string{"bash", "-c", `exec "$0" "$@"`}, argv...), log)
	}
	failure, ok := errors.AsType[*process.StartError](err)
	if !ok {
		return exit, err
	}
	exit.Code = stages.ExitNotExecutable
	reason := failure.Err.Error()
	switch {
	case errors.Is(err, errNotFound):
		exit.Code = stages.ExitNotFound
	case errors.Is(err, syscall.ENOENT):
		exit.Code, reason = stages.ExitNotFound, "the interpreter that its first line names was not found"
	case errors.Is(err, syscall.E2BIG):
		reason = "its arguments and environment are longer than the system allows; pass a file or a folder instead"
	case errors.Is(err, syscall.EINVAL):
		reason = "an argument or variable holds a NUL byte"
	case errors.Is(err, syscall.EAGAIN), errors.Is(err, syscall.ENOMEM), errors.Is(err, syscall.EMFILE), errors.Is(err, syscall.ENFILE):
		return process.Exit{}, err // the machine's fault, not the command's
	}
	_, err = fmt.Fprintf(log.err, "%s: %s\n", argv[0], reason)
	return exit, err
}

var errNotFound = errors.New("command not found")

func (a *attempt) start(ctx context.Context, argv []string, log *log) (process.Exit, error) {
	program, ok := a.lookPath(argv[0])
	if !ok {
		return process.Exit{}, &process.StartError{Err: errNotFound}
	}
	return a.supervisor.Run(ctx, process.Command{
		Path: program, Argv: argv, Env: a.env, Dir: a.dir, Stdout: log.out, Stderr: log.err, Timeout: a.Timeout,
	})
}

// lookPath searches the attempt's PATH, where exec.LookPath would search baton's. Like a
// shell it settles for a file that is not executable, so that the error says so.
func (a *attempt) lookPath(name string) (program string, ok bool) {
	if strings.Contains(name, "/") {
		program = store.Resolve(a.dir, name)
		return program, exists(program)
	}
	for _, dir := range filepath.SplitList(getenv(a.env, "PATH")) {
		candidate := filepath.Join(store.Resolve(a.dir, dir), name)
		if info, err := os.Stat(candidate); err == nil && info.Mode().IsRegular() {
			if info.Mode()&0o111 != 0 {
				return candidate, true
			}
			program, ok = candidate, true
		}
	}
	return program, ok
}

// Package ffmpeg measures recordings with ffmpeg and ffprobe.
package ffmpeg

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"
)

// ToolError says that ffmpeg or ffprobe is missing or cannot run. It is no fault of the file.
type ToolError struct {
	Tool string
	Err  error
}

func (e *ToolError) Error() string {
	problem := fmt.Sprintf("could not run (%v)", e.Err)
	if errors.Is(e.Err, exec.ErrNotFound) {
		problem = "is not on PATH"
	}
	return fmt.Sprintf("%s %s; install ffmpeg (Debian and Ubuntu: apt install ffmpeg; macOS: brew install ffmpeg)", e.Tool, problem)
}

func (e *ToolError) Unwrap() error { return e.Err }

// Build tells one installation of a tool from another without running it.
func Build(tool string) (string, error) {
	path, err := exec.LookPath(tool)
	if err != nil {
		return "", &ToolError{tool, err}
	}
	info, err := os.Stat(path)
	if err != nil {
		return "", &ToolError{tool, err}
	}
	return fmt.Sprint(info.Size(), info.ModTime().UnixNano()), nil
}

// input opens path as a local file, whatever its name looks like and whatever it refers to.
func input(path string) []string {
	return []string{"-protocol_whitelist", "file", "-i", "file:" + path}
}

// run gives the tool's output to consume, and returns the end of its log.
//
// Every call writes to that pipe as it works. So the tool ends at its next
// write when baton is gone, even after kill -9 and on systems with no parent-death signal.
func run(ctx context.Context, tool, path string, args []string, consume func(io.Reader) error) (string, error) {
	cmd := exec.CommandContext(ctx, tool, append([]string{"-hide_banner"}, args...)...)
	// FFREPORT would leave a log file in the project, and colours would garble the log.
	cmd.Env = []string{"AV_LOG_FORCE_NOCOLOR=1"}
	for _, setting := range os.Environ() {
		if !strings.HasPrefix(setting, "FFREPORT=") {
			cmd.Env = append(cmd.Env, setting)
		}
	}
	// In a group of its own, Ctrl-C reaches it through ctx only and never looks like a bad file.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = time.Second
	var log tail
	cmd.Stderr = &log
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	var consumeErr error
	if err == nil {
		consumeErr = consume(stdout)
		_, _ = io.Copy(io.Discard, stdout) // Wait reports what went wrong
		err = cmd.Wait()
	}

	exit, exited := errors.AsType[*exec.ExitError](err)
	switch {
	case ctx.Err() != nil:
		return "", ctx.Err()
	case err == nil:
		return string(log), consumeErr
	case !exited:
		return "", &ToolError{tool, err}
	case exit.ExitCode() < 0 || exit.ExitCode() == 126 || exit.ExitCode() == 127: // killed, or the loader gave up
		return "", &ToolError{tool, fmt.Errorf("%w: %s", err, log.complaint(path))}
	}
	return "", fmt.Errorf("%s cannot read it: %s", tool, log.complaint(path))
}

// tail keeps the end of a log, which a damaged file can make endless.
type tail []byte

func (t *tail) Write(p []byte) (int, error) {
	const kept = 8 << 10
	*t = append(*t, p...)
	if len(*t) > 2*kept {
		*t = append((*t)[:0], (*t)[len(*t)-kept:]...)
	}
	return len(p), nil
}

// complaint is the last error lines, less what differs from run to run.
func (t tail) complaint(path string) string {
	const shown = 3
	var lines []string
	for line := range strings.Lines(strings.ReplaceAll(string(t), "file:"+path+": ", "")) {
		if strings.Contains(line, "[info]") || strings.Contains(line, "[warning]") || strings.HasPrefix(line, " ") {
			continue
		}
		for strings.HasPrefix(line, "[") { // "[mov @ 0x55d0] [error] "
			_, line, _ = strings.Cut(line, "] ")
		}
		if line = strings.TrimSpace(line); line != "" {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines[max(0, len(lines)-shown):], "; ")
}

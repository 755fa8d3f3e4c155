package local

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"baton/stages"
	"baton/stages/secrets"
)

const (
	recentBytes = 32 << 10 // searched for hints
	tailBytes   = 4 << 10
	tailLines   = 20
)

// log takes what a command prints. Each stream has a masker of its own, so that
// the other cannot come between the halves of a secret.
type log struct {
	out, err io.WriteCloser
	stdout   lastBytes

	mu     sync.Mutex
	path   string
	file   *os.File
	recent lastBytes
}

func newLog(stateDir, name string, masker *secrets.Masker, keepStdout bool) *log {
	l := &log{path: filepath.Join(stateDir, name), recent: lastBytes{limit: recentBytes}}
	var out io.Writer = l
	if keepStdout {
		l.stdout.limit = stages.StdoutLimit
		out = io.MultiWriter(l, &l.stdout)
	}
	l.out, l.err = masker.Writer(out), masker.Writer(l)
	return l
}

// Write takes masked text.
func (l *log) Write(text []byte) (int, error) {
	if len(text) == 0 {
		return 0, nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if err := l.append(text); err != nil {
		return 0, fmt.Errorf("cannot write the log: %w", err)
	}
	return l.recent.Write(text)
}

func (l *log) append(text []byte) (err error) {
	if l.file == nil {
		if err := os.MkdirAll(filepath.Dir(l.path), 0o777); err != nil {
			return err
		}
		if l.file, err = os.OpenFile(l.path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666); err != nil {
			return err
		}
	}
	_, err = l.file.Write(text)
	return err
}

func (l *log) close() error {
	err := errors.Join(l.out.Close(), l.err.Close())
	if l.file != nil {
		err = errors.Join(err, l.file.Close())
	}
	return err
}

// lastBytes keeps the end of what is written to it.
type lastBytes struct {
	limit   int
	written int64
	data    []byte
}

func (b *lastBytes) Write(text []byte) (int, error) {
	b.written += int64(len(text))
	if len(b.data) > 2*b.limit {
		b.data = b.data[:copy(b.data, b.data[len(b.data)-b.limit:])]
	}
	b.data = append(b.data, text[max(0, len(text)-b.limit):]...)
	return len(text), nil
}

func (b *lastBytes) text() (text string, cut bool) {
	return validText(string(b.data[max(0, len(b.data)-b.limit):])), b.written > int64(b.limit)
}

func validText(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }

func lastLines(text string) string {
	lines := strings.Split(strings.TrimRight(text[max(0, len(text)-tailBytes):], "\r\n"), "\n")
	return validText(strings.Join(lines[max(0, len(lines)-tailLines):], "\n"))
}

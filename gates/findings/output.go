package findings

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"baton/contracts"
)

const (
	tailLines = 20
	// lineBytes is how much of a line is read: room for a path, a message and their colours.
	lineBytes = 4 * messageBytes
)

// FromOutput reads a check's log: the lines that name a file and a line, or else its last lines.
// If all the former are warnings it gives both. Memory does not grow with the log or with its lines.
func FromOutput(r io.Reader) []contracts.Finding {
	var log logReader
	lines := bufio.NewReaderSize(returnsAsNewlines{decoded(r)}, 64<<10)
	for continued := false; ; {
		line, err := lines.ReadSlice('\n')
		if !continued {
			log.read(line[:min(len(line), lineBytes)])
		}
		continued = errors.Is(err, bufio.ErrBufferFull)
		if err != nil && !continued {
			found := log.findings()
			if !errors.Is(err, io.EOF) {
				found.add(contracts.Finding{Message: "the rest of the output could not be read: " + err.Error()})
			}
			return found.findings()
		}
	}
}

// returnsAsNewlines ends a line at a carriage return too, or a progress bar would swallow the error that follows it.
type returnsAsNewlines struct{ io.Reader }

func (r returnsAsNewlines) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	for rest := p[:n]; ; {
		i := bytes.IndexByte(rest, '\r')
		if i < 0 {
			return n, err
		}
		rest[i], rest = '\n', rest[i+1:]
	}
}

// logReader gathers findings from a log, line by line.
type logReader struct {
	found    list
	hasError bool

	open   bool // lines indented deeper than indent continue the last finding
	indent int

	pytest pytestFailure

	tail      [tailLines][]byte // a ring of the last lines that are in no finding
	tailCount int
}

func (l *logReader) read(line []byte) {
	line = stripColour(line)
	text := bytes.TrimSpace(line)
	if len(text) == 0 {
		return
	}
	indent := 0
	for line[indent] == ' ' || line[indent] == '\t' {
		indent++
	}
	if l.open && indent > l.indent {
		if last := &l.found.kept[len(l.found.kept)-1]; len(last.Message) <= messageBytes {
			last.Message += "\n" + string(text)
		}
		return
	}
	l.open = false
	// With no message, only an indented line counts: go test puts a message of several lines below it.
	if at, ok := locate(text); ok && (len(at.message) > 0 || indent > 0) {
		// Compilers indent a quotation of the source, whose line numbers move with every edit.
		// Only tsc and go test indent more of the message.
		continues := at.kind != nil || indent > 0
		if at, ok = l.pytest.readLocated(at); ok {
			l.open, l.indent = l.add(at) && continues, indent
			return
		}
	} else if at, ok := l.pytest.readLine(line); ok {
		l.add(at)
	}
	slot := &l.tail[l.tailCount%tailLines]
	*slot = append((*slot)[:0], text...)
	l.tailCount++
}

func (l *logReader) add(at located) (kept bool) {
	warning := at.isWarning()
	l.hasError = l.hasError || !warning
	if !l.found.admit(warning) {
		return false
	}
	l.found.keep(contracts.Finding{
		Message: string(at.message), File: string(at.file), Line: at.line, Kind: string(at.kind),
	}, warning)
	return true
}

// findings ends the reading.
func (l *logReader) findings() *list {
	if at, ok := l.pytest.end(); ok {
		l.add(at)
	}
	for i, f := range l.found.kept {
		l.found.kept[i].Message = steady(f.Message)
	}
	for i := max(0, l.tailCount-tailLines); i < l.tailCount && !l.hasError; i++ {
		if text := tidy(steady(string(l.tail[i%tailLines])), messageBytes); text != "" {
			l.found.add(contracts.Finding{Message: text})
		}
	}
	return &l.found
}

// Package term writes for people: progress, results, tables and diagnostics.
// Everything passes through a Printer, so that no text of a user's can act on the terminal.
package term

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/term"
)

// Style is a terminal's code for a colour or weight.
type Style string

// The styles.
const (
	Plain  Style = ""
	Bold   Style = "1"
	Dim    Style = "2"
	Red    Style = "31"
	Green  Style = "32"
	Yellow Style = "33"
	Cyan   Style = "36"
)

// Span is text in one style.
type Span struct {
	Style Style
	Text  string
}

// Of gives text in the style.
func (s Style) Of(text string) Span { return Span{s, text} }

// Printer is a buffered stream. The first error stops its output and is reported by Flush.
type Printer struct {
	stream   io.Writer
	out      *bufio.Writer
	terminal bool
	colour   bool
}

// NewPrinter returns a printer that uses colour if w is a terminal that wants it.
func NewPrinter(w io.Writer) *Printer {
	file, ok := w.(*os.File)
	terminal := ok && IsTerminal(file)
	return &Printer{
		stream: w, out: bufio.NewWriterSize(w, 64<<10), terminal: terminal,
		colour: terminal && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb",
	}
}

// IsTerminal reports whether a person may be at the other end of file.
func IsTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

// Terminal reports whether the printer writes to a terminal.
func (p *Printer) Terminal() bool { return p.terminal }

// Flush writes out what is buffered.
func (p *Printer) Flush() error { return p.out.Flush() }

// Raw is the stream itself, for data that a program will read.
func (p *Printer) Raw() io.Writer { return p.out }

// Printf is fmt.Printf with each argument made one harmless line. A Span is printed in its style.
func (p *Printer) Printf(format string, args ...any) {
	for i, arg := range args {
		switch arg := arg.(type) {
		case int, int64, float64:
		case Span:
			args[i] = p.paint(arg)
		default:
			args[i] = oneLine(fmt.Sprint(arg))
		}
	}
	fmt.Fprintf(p.out, format, args...)
}

// Block prints text of any number of lines, each after margin.
func (p *Printer) Block(margin string, text Span) {
	for line := range strings.Lines(text.Text) {
		// A progress bar redraws its line, and only its last state is worth reading.
		line = strings.TrimRight(line, "\r\n")
		if line = line[strings.LastIndexByte(line, '\r')+1:]; line == "" {
			p.Printf("%s\n", strings.TrimRight(margin, " "))
			continue
		}
		p.Printf("%s%s\n", margin, text.Style.Of(line))
	}
}

func (p *Printer) paint(span Span) string {
	text := oneLine(span.Text)
	if !p.colour || span.Style == Plain || text == "" {
		return text
	}
	return "\x1b[" + string(span.Style) + "m" + text + "\x1b[0m"
}

// JSON prints value as an indented document.
func (p *Printer) JSON(value any) error { return p.encode(value, "  ") }

// JSONLine prints value on one line.
func (p *Printer) JSONLine(value any) error { return p.encode(value, "") }

func (p *Printer) encode(value any, indent string) error {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	// JSON escapes only the controls below the space.
	rest := text.String()
	for {
		at := strings.IndexFunc(rest, func(r rune) bool { return r > '~' && isControl(r) })
		if at < 0 {
			break
		}
		r, size := utf8.DecodeRuneInString(rest[at:])
		fmt.Fprintf(p.out, `%s\u%04x`, rest[:at], r)
		rest = rest[at+size:]
	}
	_, err := p.out.WriteString(rest)
	return err
}

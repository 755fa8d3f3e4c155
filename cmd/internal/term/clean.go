package term

import (
	"bufio"
	"errors"
	"io"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	escape = 0x1b
	tab    = "    "
)

// isControl reports whether r acts on a terminal, or reorders the text after it.
func isControl(r rune) bool {
	return unicode.IsControl(r) || (r >= '\u202a' && r <= '\u202e') || (r >= '\u2066' && r <= '\u2069')
}

// cleaner takes text a rune at a time. It drops the sequences that colour text and move the cursor,
// which many programs print, and makes every other control visible.
type cleaner struct{ escaped, inSequence bool }

// clean gives what to print for r, or -1 for nothing.
func (c *cleaner) clean(r rune) rune {
	was := *c
	*c = cleaner{}
	switch {
	case was.escaped && r == '[', was.inSequence && r >= ' ' && r < '@':
		c.inSequence = true
		return -1
	case was.inSequence && r >= '@' && r <= '~':
		return -1
	case r == escape:
		c.escaped = true
		return -1
	case r == '\n' || r == '\t' || !isControl(r):
		return r
	case r < ' ':
		return '␀' + r
	}
	return utf8.RuneError
}

// oneLine makes text harmless and keeps it from starting a line that could pass for one of baton's.
func oneLine(text string) string {
	text = strings.Map(new(cleaner).clean, text)
	return strings.ReplaceAll(strings.ReplaceAll(text, "\t", tab), "\n", "␊")
}

// Stream copies a log in flat memory: byte for byte for a program, and cleaned for a terminal.
func (p *Printer) Stream(log io.Reader) error {
	if !p.terminal {
		if err := p.Flush(); err != nil {
			return err
		}
		_, err := io.Copy(p.stream, log) // unbuffered, for a log that is being followed
		return err
	}
	var c cleaner
	for in := bufio.NewReader(log); ; {
		r, _, err := in.ReadRune()
		if errors.Is(err, io.EOF) {
			return p.Flush()
		}
		if err != nil {
			return err
		}
		if r != '\r' {
			r = c.clean(r)
		}
		if r >= 0 {
			_, _ = p.out.WriteRune(r) // Flush reports it
		}
		if in.Buffered() == 0 {
			if err := p.Flush(); err != nil {
				return err
			}
		}
	}
}

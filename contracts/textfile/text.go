// Package textfile reads text and tables as people and their programs save them.
package textfile

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxLine bounds a line, and a row of a table, so that memory does not grow with the file.
const MaxLine = 16 << 20

// Error is a fault in a file's content, as opposed to a failure to read it.
type Error struct {
	Line  int // zero when the fault is the whole file's
	Cause string
}

// Errorf returns an *Error.
func Errorf(line int, format string, args ...any) error {
	return &Error{Line: line, Cause: fmt.Sprintf(format, args...)}
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return e.Cause
	}
	return fmt.Sprintf("line %d: %s", e.Line, e.Cause)
}

// Decode drops a byte-order mark, and turns UTF-16 that has one into UTF-8.
func Decode(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// Line is a line of text without its ending.
type Line struct {
	Number int
	Text   string
}

// Lines yields the lines of r, which may end in LF, CRLF or CR. An error is the last thing yielded.
func Lines(r io.Reader) iter.Seq2[Line, error] {
	return func(yield func(Line, error) bool) {
		lines := newLineReader(r)
		for {
			line, err := lines.next()
			if errors.Is(err, io.EOF) || !yield(line, err) || err != nil {
				return
			}
		}
	}
}

type lineReader struct {
	scanner *bufio.Scanner
	number  int
	ended   bool
}

func newLineReader(r io.Reader) *lineReader {
	scanner := bufio.NewScanner(bufio.NewReaderSize(Decode(r), 64<<10))
	scanner.Buffer(make([]byte, 64<<10), MaxLine)
	searched := 0 // remembered, or a long line would be searched again after every read
	scanner.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		end := len(data)
		if i := bytes.IndexAny(data[searched:], "\r\n"); i >= 0 {
			end = searched + i
		}
		ending := endingLength(data[end:], atEOF)
		if len(data) == 0 || ending == 0 && !atEOF {
			searched = end
			return 0, nil, nil
		}
		searched = 0
		return end + ending, data[:end], nil
	})
	return &lineReader{scanner: scanner}
}

// endingLength measures the line ending that data starts with. It is zero while more data could change the answer.
func endingLength(data []byte, atEOF bool) int {
	// CR CR LF is what a program writes on Windows when it adds the CR itself.
	for _, ending := range [...]string{"\n", "\r\n", "\r\r\n"} {
		if len(data) >= len(ending) && string(data[:len(ending)]) == ending {
			return len(ending)
		}
	}
	if len(data) < 3 && !atEOF {
		return 0
	}
	return min(len(data), 1)
}

func (r *lineReader) next() (Line, error) {
	if r.ended {
		return Line{}, io.EOF
	}
	if !r.scanner.Scan() {
		r.ended = true
		switch err := r.scanner.Err(); {
		case errors.Is(err, bufio.ErrTooLong):
			return Line{}, Errorf(r.number+1, "is longer than the limit of %d MiB", MaxLine>>20)
		case err != nil:
			return Line{}, err
		}
		return Line{}, io.EOF
	}
	r.number++
	text := r.scanner.Bytes()
	if !utf8.Valid(text) || bytes.IndexByte(text, 0) >= 0 {
		return Line{}, Errorf(r.number, "is not UTF-8 text; save the file as UTF-8")
	}
	// Files that were joined keep their byte-order marks, and DOS's copy adds an end-of-file mark.
	text = bytes.TrimSuffix(bytes.TrimPrefix(text, []byte("\ufeff")), []byte("\x1a"))
	return Line{Number: r.number, Text: string(text)}, nil
}

// Quote shows the start of a piece of a file in a message.
func Quote(text string) string {
	const shown = 60
	if utf8.RuneCountInString(text) > shown {
		text = fmt.Sprintf("%.*s…", shown, text)
	}
	return fmt.Sprintf("%q", text)
}

package term

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
)

// Labelled returns a printer that can share p's file with others: it writes only whole lines, each after the label.
func (p *Printer) Labelled(label string) *Printer {
	return p.sharing(&lineWriter{file: p.stream, prefix: p.paint(Cyan.Of(label)) + " | "})
}

// Tagged is Labelled for lines of JSON objects, each of which gets the member "dir".
func (p *Printer) Tagged(dir string) *Printer {
	quoted, _ := json.Marshal(dir) // a string always encodes
	return p.sharing(&lineWriter{file: p.stream, replace: "{", prefix: `{"dir":` + string(quoted) + ","})
}

func (p *Printer) sharing(lines *lineWriter) *Printer {
	return &Printer{stream: lines, out: bufio.NewWriter(lines), terminal: p.terminal, colour: p.colour}
}

// lineWriter counts on an os.File to finish one Write before it begins another.
type lineWriter struct {
	file            io.Writer
	replace, prefix string
	partial         []byte
}

func (w *lineWriter) Write(text []byte) (int, error) {
	end := bytes.LastIndexByte(text, '\n') + 1
	if end == 0 {
		w.partial = append(w.partial, text...)
		return len(text), nil
	}
	var whole []byte
	for line := range bytes.Lines(append(w.partial, text[:end]...)) {
		if len(line) > 1 { // blank lines set nothing apart once pipelines interleave
			whole = append(append(whole, w.prefix...), bytes.TrimPrefix(line, []byte(w.replace))...)
		}
	}
	w.partial = bytes.Clone(text[end:])
	_, err := w.file.Write(whole)
	return len(text), err
}

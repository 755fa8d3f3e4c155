package secrets

import (
	"bytes"
	"io"
	"slices"
)

// A long line is read in windows that overlap. Their places depend only on where the line starts,
// so the result does not depend on how the writes were split.
const (
	windowBytes  = 128 << 10
	overlapBytes = 16 << 10
)

// writer finds all secrets in the text as it came, and only then replaces them, so that
// masking one cannot hide another that overlaps it. Positions count from the start of held.
type writer struct {
	masker   *Masker
	out      io.Writer
	held     []byte // not yet passed on
	lineFrom int    // where the next line or window starts
	spans    []span // found, and not yet replaced
	maskedTo int    // the end of the text that the last mask stands for, or negative
	masked   []byte // reused for what is passed on
	err      error
}

func (w *writer) Write(p []byte) (int, error) {
	taken := 0
	for taken < len(p) && w.err == nil {
		chunk := p[taken:min(len(p), taken+windowBytes)]
		w.held = append(w.held, chunk...)
		taken += len(chunk)
		if len(w.held)-w.lineFrom >= windowBytes || lastLineEnd(chunk) >= 0 {
			w.advance(true)
		}
	}
	return taken, w.err
}

func (w *writer) Close() error {
	if w.err == nil {
		w.advance(false)
	}
	return w.err
}

// advance passes on all the text that nothing still to come can change.
func (w *writer) advance(more bool) {
	w.readLines(more)
	var settled int
	w.spans, settled = w.masker.literals.find(w.spans, w.held, 0, w.lineFrom, more)
	if text := w.replace(settled); len(text) > 0 {
		_, w.err = w.out.Write(text)
	}
	w.held = w.held[:copy(w.held, w.held[settled:])]
	w.lineFrom -= settled
	w.maskedTo = max(w.maskedTo-settled, -1)
	shift(w.spans, -settled)
}

func (w *writer) readLines(more bool) {
	for w.lineFrom < len(w.held) {
		text := w.held[w.lineFrom:min(len(w.held), w.lineFrom+windowBytes)]
		step := len(text)
		switch end := lastLineEnd(text); {
		case end >= 0:
			text, step = text[:end+1], end+1
		case len(text) == windowBytes:
			step -= overlapBytes
		case more:
			return
		}
		known := len(w.spans)
		w.spans = w.masker.findInLines(w.spans, text)
		shift(w.spans[known:], w.lineFrom)
		w.lineFrom += step
	}
}

// replace returns held[:settled] with its secrets masked, and drops the spans that start there.
func (w *writer) replace(settled int) []byte {
	if len(w.spans) == 0 && w.maskedTo <= 0 {
		return w.held[:settled]
	}
	slices.SortFunc(w.spans, func(a, b span) int { return a.start - b.start })
	w.masked = w.masked[:0]
	used := 0
	for ; used < len(w.spans) && w.spans[used].start < settled; used++ {
		s := w.spans[used]
		if s.start > w.maskedTo {
			w.masked = append(append(w.masked, w.held[max(w.maskedTo, 0):s.start]...), mask...)
		}
		w.maskedTo = max(w.maskedTo, s.end)
	}
	w.spans = slices.Delete(w.spans, 0, used)
	w.masked = append(w.masked, w.held[min(max(w.maskedTo, 0), settled):settled]...)
	return w.masked
}

func shift(spans []span, by int) {
	for i := range spans {
		spans[i].start += by
		spans[i].end += by
	}
}

// lastLineEnd counts a carriage return too, so that a progress bar can be followed.
func lastLineEnd(text []byte) int {
	end := -1
	for _, c := range []byte("\n\r") {
		if rest := text[end+1:]; bytes.IndexByte(rest, c) >= 0 { // searching forwards is many times faster
			end += 1 + bytes.LastIndexByte(rest, c)
		}
	}
	return end
}

package findings

import "bytes"

// pytestFailure follows one failure in pytest's output, which spreads it over several lines: frames such as
// "a.py:3: in load", an explanation marked "E", and in the long style a last place that names only the exception.
type pytestFailure struct {
	open        bool
	file        []byte // of the latest frame
	line        int
	explanation []byte
}

// readLine takes a line that names no place. A heading ends the failure before it, which is then given.
func (p *pytestFailure) readLine(line []byte) (at located, ok bool) {
	if rest, marked := bytes.CutPrefix(line, []byte("E   ")); marked && p.open && len(p.explanation) <= messageBytes {
		p.explanation = append(append(p.explanation, bytes.TrimSpace(rest)...), '\n')
	} else if heading := bytes.HasPrefix(line, []byte("___")); heading || p.open && bytes.HasPrefix(line, []byte("===")) {
		at, ok = p.end()
		p.open = heading
	}
	return at, ok
}

// readLocated gives the finding that a located line makes, with the explanation if it has none. A frame makes none.
func (p *pytestFailure) readLocated(at located) (located, bool) {
	function, isFrame := bytes.CutPrefix(at.message, []byte("in "))
	switch {
	case !p.open || bytes.IndexByte(function, ' ') >= 0:
	case isFrame:
		p.file, p.line = append(p.file[:0], at.file...), at.line
		return at, false
	case len(p.explanation) > 0:
		at.kind, at.message = at.message, p.explanation
		p.end()
	}
	return at, true
}

// end gives a failure that no last place has closed. It is valid until the next line is read.
func (p *pytestFailure) end() (at located, ok bool) {
	at = located{file: p.file, line: p.line, message: p.explanation}
	p.file, p.explanation = p.file[:0], p.explanation[:0]
	return at, len(at.file) > 0 && len(at.message) > 0
}

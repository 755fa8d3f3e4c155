package findings

import "bytes"

// located is a line that names a place in a file. Its slices point into that line.
type located struct {
	file, kind, message []byte
	line                int
}

// locate reads `file:line[:column]: message` and tsc's two forms. It is written out by hand because it sees
// every line of a log, where a regular expression is many times slower.
func locate(text []byte) (located, bool) {
	colon := bytes.IndexByte(text, ':')
	if colon <= 0 {
		return located{}, false
	}
	if text[colon-1] == ')' {
		return locateInBrackets(text[:colon], text[colon+1:])
	}
	line, rest, ok := cutNumber(text[colon:], ':')
	if !ok {
		return located{}, false
	}
	_, rest, hasColumn := cutNumber(rest, ':')
	at := located{file: text[:colon], line: line}
	if !isFileName(at.file, hasColumn) {
		return located{}, false
	}
	if pretty, ok := bytes.CutPrefix(rest, []byte(" -")); ok {
		at.kind, at.message, ok = cutTypeScriptCode(pretty)
		return at, ok
	}
	rest, ok = bytes.CutPrefix(rest, []byte(":"))
	at.message = bytes.TrimSpace(rest)
	return at, ok
}

// locateInBrackets reads `file(line,column)` and what follows its colon.
func locateInBrackets(place, rest []byte) (at located, ok bool) {
	open := bytes.LastIndexByte(place, '(')
	if open <= 0 {
		return at, false
	}
	at.file = place[:open]
	if at.line, _, ok = cutNumber(place[open:], '('); ok {
		at.kind, at.message, ok = cutTypeScriptCode(rest)
	}
	return at, ok
}

// cutTypeScriptCode splits ` error TS2322: message`.
func cutTypeScriptCode(text []byte) (code, message []byte, ok bool) {
	if !bytes.HasPrefix(text, []byte(" error TS")) {
		return nil, nil, false
	}
	return bytes.Cut(text[len(" error "):], []byte(": "))
}

// cutNumber takes a separator and up to nine digits off the front of text.
func cutNumber(text []byte, separator byte) (number int, rest []byte, ok bool) {
	if len(text) < 2 || text[0] != separator || !isDigit(text[1]) {
		return 0, text, false
	}
	i := 1
	for ; i < min(len(text), 10) && isDigit(text[i]); i++ {
		number = number*10 + int(text[i]-'0')
	}
	return number, text[i:], true
}

// isFileName tells a file from the time of day, address or label that may also stand before ":12:".
func isFileName(name []byte, hasColumn bool) bool {
	if dot := bytes.LastIndexByte(name, '.'); dot >= 0 && dot+1 < len(name) && isLetter(name[dot+1]) &&
		bytes.IndexByte(name[dot:], ' ') < 0 {
		return true
	}
	if isDigit(name[len(name)-1]) || bytes.IndexByte(name, ' ') >= 0 {
		return false
	}
	return hasColumn || bytes.IndexByte(name, '/') >= 0 || bytes.HasSuffix(name, []byte("file"))
}

// isWarning reports whether the line, by its own word, is unlikely to be why the check failed.
func (at located) isWarning() bool {
	label, _, ok := bytes.Cut(at.message, []byte(":"))
	return ok && (string(label) == "warning" || string(label) == "note" || bytes.HasSuffix(label, []byte("Warning")))
}

func isDigit(c byte) bool  { return c >= '0' && c <= '9' }
func isLetter(c byte) bool { return c >= 'a' && c <= 'z' || c >= 'A' && c <= 'Z' }

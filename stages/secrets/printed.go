package secrets

import (
	"bytes"
	"strings"
)

const (
	longestName = 64
	// shortestPrinted is below shortestGuess because the value is masked in this one place only.
	shortestPrinted = 4
	// shortestURLToken tells https://TOKEN@host from ssh://git@host.
	shortestURLToken = 20
)

// findPrinted appends the secrets that give themselves away by what stands before them: NAME=value,
// "name": "value" and URLs with a password. Nothing that it reads crosses the end of a line.
func findPrinted(spans []span, text []byte) []span {
	for _, separator := range []byte("=:") {
		for at := 0; at < len(text); at++ {
			next := bytes.IndexByte(text[at:], separator)
			if next < 0 {
				break
			}
			at += next
			var s span
			var found bool
			if separator == ':' && bytes.HasPrefix(text[at:], []byte("://")) {
				s, found = urlPassword(text, at+len("://"))
			} else {
				s, found = namedValue(text, at)
			}
			if found {
				spans, at = append(spans, s), s.end-1
			}
		}
	}
	return spans
}

// urlPassword finds the password in the authority that starts at text[start].
func urlPassword(text []byte, start int) (span, bool) {
	authority := text[start:until(text, start, "/\" \t")]
	at := bytes.LastIndexByte(authority, '@')
	if at < 0 {
		return span{}, false
	}
	user, password, _ := bytes.Cut(authority[:at], []byte(":"))
	afterPort := bytes.TrimLeft(password, "0123456789")
	switch {
	case bytes.ContainsAny(user, "?,"), len(afterPort) < len(password) && bytes.IndexAny(afterPort, "?,") == 0:
		return span{}, false // the @ comes after the URL's host
	case len(password) == 0:
		return span{start, start + len(user)}, len(user) >= shortestURLToken
	}
	return span{start + len(user) + 1, start + at}, true
}

// namedValue finds the value after the separator at text[at], if the name before it looks secret.
func namedValue(text []byte, at int) (span, bool) {
	end := at
	for end > 0 && at-end < longestName && (text[end-1] == ' ' || text[end-1] == '\\' || isQuote(text[end-1])) {
		end--
	}
	start := end
	for start > 0 && end-start < longestName && isNameByte(text[start-1]) {
		start--
	}
	if !mayLookSecret(text[start:end]) || at+1 == len(text) {
		return span{}, false
	}
	name, next := string(text[start:end]), text[at+1]
	inQuery := start > 0 && (text[start-1] == '?' || text[start-1] == '&')
	tight := text[at] == '=' && end == at && next != ' '
	switch {
	case next == text[at], next == '>' || next == '=': // ==, ::, => and :=
		return span{}, false
	case text[at] == ':' && end == at && next != ' ' && next != '\t' && !isQuote(next): // file:line
		return span{}, false
	case !inQuery && isEverydayWord(name, tight), !LooksSecret(name):
		return span{}, false
	}
	from := skip(text, at+1, " \t")
	if s, quoted := quotedValue(text, from); quoted {
		return s, isWorthMasking(text[s.start:s.end])
	}
	return bareValue(text, from, tight, inQuery, startsLine(text, start))
}

// isEverydayWord covers names that mean a secret in a variable, but seldom in a log: key=clip1, "--- PASS: TestX".
func isEverydayWord(name string, tight bool) bool {
	return isOneOf(strings.ToLower(name), "key pass auth credential credentials") && (!tight || !isUpper(name[len(name)-1]))
}

// quotedValue finds the inside of "...", '...' or, in JSON within JSON, \"...\".
func quotedValue(text []byte, start int) (span, bool) {
	if bytes.HasPrefix(text[start:], []byte(`\"`)) {
		return span{start + 2, until(text, start+2, `\"`)}, true
	}
	if start == len(text) || !isQuote(text[start]) {
		return span{}, false
	}
	end := start + 1
	for ; end < len(text) && text[end] != text[start] && !endsLine(text[end]); end++ {
		if text[end] == '\\' && end+1 < len(text) && !endsLine(text[end+1]) {
			end++
		}
	}
	return span{start + 1, end}, true
}

func bareValue(text []byte, start int, tight, inQuery, nameStartsLine bool) (span, bool) {
	stops := " \t\"'"
	if inQuery {
		stops += "&"
	}
	if isReference(text[start:]) {
		return span{}, false
	}
	end := until(text, start, stops)
	if end-start <= len("bearer") && isOneOf(strings.ToLower(string(text[start:end])), "bearer basic token") && skip(text, end, " ") > end {
		start = skip(text, end, " ")
		end = until(text, start, stops)
	}
	wholeLine := nameStartsLine && (end == len(text) || endsLine(text[end]))
	value := bytes.TrimRight(text[start:end], ",;")
	if !tight {
		// After "name: " or "name = " there is often a sentence or source code.
		if !bytes.ContainsAny(value, "0123456789") && (!wholeLine || bytes.ContainsAny(value, "([")) {
			return span{}, false
		}
	}
	return span{start, start + len(value)}, isWorthMasking(value)
}

func isWorthMasking(value []byte) bool {
	return !isReference(value) && !isTrivial(string(value), shortestPrinted)
}

// isReference reports whether a value only says where the secret comes from.
func isReference(value []byte) bool {
	return bytes.HasPrefix(value, []byte("${")) || bytes.HasPrefix(value, []byte("$("))
}

// startsLine reports whether only indentation stands before text[i].
func startsLine(text []byte, i int) bool {
	before := bytes.TrimRight(text[:i], " \t")
	return len(before) == 0 || endsLine(before[len(before)-1])
}

// until is the position from i on of the first of the stops, or of the line's end.
func until(text []byte, i int, stops string) int {
	if n := bytes.IndexAny(text[i:], stops+"\r\n"); n >= 0 {
		return i + n
	}
	return len(text)
}

func skip(text []byte, i int, over string) int {
	return len(text) - len(bytes.TrimLeft(text[i:], over))
}

func isNameByte(c byte) bool { return isLetter(c) || isDigit(c) || c == '_' || c == '-' }
func isQuote(c byte) bool    { return c == '"' || c == '\'' }
func endsLine(c byte) bool   { return c == '\n' || c == '\r' }

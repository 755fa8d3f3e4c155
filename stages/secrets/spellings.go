package secrets

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"

	"mvdan.cc/sh/v3/syntax"
)

const (
	// shortestGuess is the length from which a value is masked everywhere because of its name alone.
	shortestGuess = 6
	// shortestFragment is the length from which a part of a secret is unlikely to turn up by chance.
	shortestFragment = 8
)

// guessSecrets returns the values that are named like secrets, and the passwords in URLs.
func guessSecrets(env map[string]string) []string {
	var values []string
	for name, value := range env {
		if LooksSecret(name) {
			values = append(values, value)
		}
		if _, rest, ok := strings.Cut(value, "://"); ok {
			if s, found := urlPassword([]byte(rest), 0); found {
				decoded, _ := url.PathUnescape(rest[s.start:s.end])
				// A password such as "postgres" is masked in its URL, but not wherever the word stands.
				if strings.Count(value, rest[s.start:s.end]) == 1 {
					values = append(values, rest[s.start:s.end], decoded)
				}
			}
		}
	}
	return slices.DeleteFunc(values, func(value string) bool { return isTrivial(value, shortestGuess) })
}

// spellAll returns the ways in which programs commonly print the values.
func spellAll(values []string) []string {
	var all []string
	for _, value := range slices.Compact(slices.Sorted(slices.Values(values))) {
		all = append(all, base64Spellings(value)...)
		// The line break that ends a key file is no part of the secret, and a log needs it.
		if trimmed := strings.TrimSpace(value); trimmed != "" && trimmed != value {
			value = trimmed
			all = append(all, base64Spellings(value)...)
		}
		all = slices.Concat(all, lineSpellings(value), escapedSpellings(value))
	}
	return slices.DeleteFunc(all, func(s string) bool { return s == "" })
}

// lineSpellings covers a secret of several lines that is printed with other line ends, indented or in part.
func lineSpellings(value string) []string {
	unix := strings.ReplaceAll(value, "\r\n", "\n")
	spellings := []string{value, unix, strings.ReplaceAll(unix, "\n", "\r\n")}
	for line := range strings.Lines(value) {
		if line = strings.TrimSpace(line); len(line) >= shortestFragment {
			spellings = append(spellings, line)
		}
	}
	return spellings
}

func escapedSpellings(value string) []string {
	inner := func(quoted string) string { return quoted[1 : len(quoted)-1] }
	marshalled, _ := json.Marshal(value) // a string always can be
	htmlSafe := inner(string(marshalled))
	plainJSON := strings.NewReplacer(`\\`, `\\`, `\u003c`, "<", `\u003e`, ">", `\u0026`, "&").Replace(htmlSafe)
	percent := strings.ReplaceAll(url.QueryEscape(value), "+", "%20")
	word, _ := syntax.Quote(value, syntax.LangBash) // as in a command's text; nothing where there is a NUL
	if rest, ok := strings.CutPrefix(word, "$"); ok {
		word = rest
	}
	if strings.HasPrefix(word, "'") || strings.HasPrefix(word, `"`) {
		word = inner(word)
	}
	return []string{
		htmlSafe, plainJSON, asciiJSON(plainJSON), strings.ReplaceAll(plainJSON, "/", `\/`), inner(strconv.Quote(value)),
		url.QueryEscape(value), url.PathEscape(value), url.User(value).String(), percent, strings.ReplaceAll(percent, "%2F", "/"),
		strings.NewReplacer("%21", "!", "%27", "'", "%28", "(", "%29", ")", "%2A", "*").Replace(percent), // JavaScript's
		word, strings.ReplaceAll(value, "'", `'\''`), strings.ReplaceAll(value, "'", `'"'"'`),
		backslashed(value, "\\$`\""), backslashed(value, "\\$`"), backslashed(value, " !\"$&'()*,;<>?[\\]^`{|}"),
		strings.NewReplacer("\n", `\n`, "\r", `\r`, "\t", `\t`).Replace(backslashed(value, `\'`)), // $'...' and Python's repr
	}
}

// asciiJSON escapes all that is not ASCII, as Python's json does.
func asciiJSON(s string) string {
	var b []byte
	for _, unit := range utf16.Encode([]rune(s)) {
		if unit < 0x80 {
			b = append(b, byte(unit))
		} else {
			b = fmt.Appendf(b, `\u%04x`, unit)
		}
	}
	return string(b)
}

func backslashed(s, special string) string {
	var pairs []string
	for _, c := range strings.Split(special, "") {
		pairs = append(pairs, c, `\`+c)
	}
	return strings.NewReplacer(pairs...).Replace(s)
}

// base64Spellings covers the value encoded alone, and as part of something longer such as user:password.
func base64Spellings(value string) []string {
	var spellings []string
	for _, encoding := range []*base64.Encoding{base64.StdEncoding, base64.URLEncoding} {
		spellings = append(spellings, encoding.EncodeToString([]byte(value)))
		for offset := range 3 {
			encoded := encoding.EncodeToString(append(make([]byte, offset), value...))
			// Only these characters take all their six bits from the value.
			first, end := (offset*8+5)/6, (offset+len(value))*8/6
			if end-first < shortestFragment {
				continue
			}
			spellings = append(spellings, encoded[first:end])
			if offset == 0 {
				spellings = append(spellings, wrap(encoded[:end], 64), wrap(encoded[:end], 76)) // openssl and base64
			}
		}
	}
	return spellings
}

func wrap(s string, width int) string {
	var b strings.Builder
	for ; len(s) > width; s = s[width:] {
		b.WriteString(s[:width] + "\n")
	}
	return b.String() + s
}

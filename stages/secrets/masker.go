package secrets

import (
	"io"
	"regexp"
	"slices"
	"strings"
)

// mask stands for a secret, or for several that touch.
const mask = "***"

// span is the range of a text that holds a secret.
type span struct{ start, end int }

// Masker replaces secrets with ***. It is immutable, and safe for concurrent use.
type Masker struct {
	literals *literals
	patterns []*regexp.Regexp
}

func newMasker(spellings []string, patterns []*regexp.Regexp) *Masker {
	return &Masker{literals: newLiterals(spellings), patterns: patterns}
}

// With also masks the values in env that are named like secrets. It returns m itself when that adds nothing.
func (m *Masker) With(env map[string]string) *Masker {
	values := slices.DeleteFunc(guessSecrets(env), func(value string) bool {
		_, known := slices.BinarySearch(m.literals.all, value)
		return known
	})
	if len(values) == 0 {
		return m
	}
	return newMasker(append(spellAll(values), m.literals.all...), m.patterns)
}

// String masks s.
func (m *Masker) String(s string) string {
	var masked strings.Builder
	masked.Grow(len(s))
	w := m.Writer(&masked)
	_, _ = io.WriteString(w, s) // a Builder does not fail
	_ = w.Close()
	return masked.String()
}

// Writer masks what is written to it, however that is split, and passes it on to w. Each line goes on as soon
// as it ends, unless it may be the start of a longer secret. Close passes on the rest, and does not close w.
// The writer is for one stream: it is not safe for concurrent use.
func (m *Masker) Writer(w io.Writer) io.WriteCloser { return &writer{masker: m, out: w, maskedTo: -1} }

// findInLines appends the secrets that are found by looking at one line at a time.
func (m *Masker) findInLines(spans []span, text []byte) []span {
	spans = findPrinted(spans, text)
	for start := 0; len(m.patterns) > 0 && start < len(text); {
		end := until(text, start, "")
		for _, pattern := range m.patterns {
			for _, match := range pattern.FindAllIndex(text[start:end], -1) {
				if match[1] > match[0] {
					spans = append(spans, span{start + match[0], start + match[1]})
				}
			}
		}
		start = end + 1
	}
	return spans
}

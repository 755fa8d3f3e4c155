package edits

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"baton/contracts/textfile"
)

// key identifies a word whatever its case, width and apostrophes.
type key int32

// Every text has these two around its words, so that its start and end can be matched like words.
const (
	startKey key = iota
	endKey
)

// word is a run of letters and digits, or one character of a script that is written without spaces.
type word struct {
	start, end int // in the text's source
	line       int
	unspaced   bool
}

type text struct {
	source string // the lines, each ending in "\n"
	words  []word
	keys   []key
}

// vocabulary gives out the keys that the three texts share.
type vocabulary struct {
	fold     cases.Caser
	byForm   map[string]key
	byFolded map[string]key
	folded   []string
}

func newVocabulary() *vocabulary {
	return &vocabulary{fold: cases.Fold(), byForm: map[string]key{}, byFolded: map[string]key{}, folded: []string{startKey: "", endKey: ""}}
}

func (v *vocabulary) normalise(form string) string {
	return strings.ReplaceAll(v.fold.String(plain(form)), "'", "")
}

func (v *vocabulary) key(form string) key {
	k, ok := v.byForm[form]
	if ok {
		return k
	}
	folded := v.normalise(form)
	if k, ok = v.byFolded[folded]; !ok {
		k = key(len(v.folded))
		v.byFolded[folded], v.folded = k, append(v.folded, folded)
	}
	v.byForm[form] = k
	return k
}

func (v *vocabulary) read(lines []textfile.Line) *text {
	t := &text{words: []word{{line: 1}}, keys: []key{startKey}}
	var source strings.Builder
	for _, line := range lines {
		for i := 0; i < len(line.Text); {
			size, isWord, unspaced := scan(line.Text[i:])
			if isWord {
				start := source.Len() + i
				t.words = append(t.words, word{start, start + size, line.Number, unspaced})
				t.keys = append(t.keys, v.key(line.Text[i:i+size]))
			}
			i += size
		}
		source.WriteString(line.Text)
		source.WriteByte('\n')
	}
	t.source = source.String()
	t.words = append(t.words, word{start: len(t.source), end: len(t.source), line: t.words[len(t.words)-1].line})
	t.keys = append(t.keys, endKey)
	return t
}

// scan measures the word that s starts with, or else its first rune.
func scan(s string) (size int, isWord, unspaced bool) {
	first, size := utf8.DecodeRuneInString(s)
	if unspaced = isUnspaced(first); !unspaced && !continuesWord(first) {
		return size, false, false
	}
	for size < len(s) {
		r, n := utf8.DecodeRuneInString(s[size:])
		next, _ := utf8.DecodeRuneInString(s[size+n:])
		if !unicode.IsMark(r) && (unspaced || !continuesWord(r) && (r != '\'' && r != '’' || !continuesWord(next))) {
			break
		}
		size += n
	}
	return size, true, unspaced
}

func continuesWord(r rune) bool {
	return (unicode.IsLetter(r) || unicode.IsNumber(r)) && !isUnspaced(r)
}

func isUnspaced(r rune) bool {
	return r >= 0xe00 && (r == 'ー' || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar))
}

// plain removes differences of typography: widths, curly quotes, kinds of dash, spaces.
func plain(s string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r) || unicode.Is(unicode.Cf, r):
			return -1
		case r == '‘' || r == '’':
			return '\''
		case strings.ContainsRune("“”„«»「」", r):
			return '"'
		case r == '。':
			return '.'
		case unicode.Is(unicode.Pd, r):
			return '-'
		}
		return r
	}, norm.NFKC.String(s))
}

func (t *text) form(i int) string { return t.source[t.words[i].start:t.words[i].end] }

// gap is the spaces and punctuation before word i.
func (t *text) gap(i int) string { return t.source[t.words[i-1].end:t.words[i].start] }

// span is the words from one index up to but not including another.
type span struct{ from, to int }

func (s span) len() int { return s.to - s.from }

// quote gives words on one line, with the punctuation that follows them if closed.
func (t *text) quote(s span, closed bool) string {
	if s.len() == 0 {
		return ""
	}
	var quoted strings.Builder
	for i := s.from; i < s.to; i++ {
		if i > s.from {
			gap := t.gap(i)
			if t.words[i-1].unspaced && t.words[i].unspaced {
				gap = strings.ReplaceAll(gap, "\n", "")
			}
			quoted.WriteString(gap)
		}
		quoted.WriteString(t.form(i))
	}
	if closed {
		quoted.WriteString(t.gap(s.to))
	}
	return strings.Join(strings.Fields(quoted.String()), " ")
}

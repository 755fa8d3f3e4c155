package secrets

import (
	"bytes"
	"encoding/binary"
	"slices"
)

// headBytes is how much of a literal is hashed.
const headBytes = 4

// literals finds every occurrence of many strings in one pass, overlapping ones too. Unlike the
// libraries for that, it also tells where one may begin that the text is too short to show.
type literals struct {
	all    []string // sorted
	short  []string // those with no full head
	byHead map[uint32][]string
	heads  [1 << 10]uint64 // a bit for the hash of each head, which rules out nearly every position
}

func newLiterals(all []string) *literals {
	l := &literals{all: slices.Compact(slices.Sorted(slices.Values(all))), byHead: map[uint32][]string{}}
	for _, s := range l.all {
		if len(s) < headBytes {
			l.short = append(l.short, s)
			continue
		}
		head := binary.LittleEndian.Uint32([]byte(s[:headBytes]))
		l.byHead[head] = append(l.byHead[head], s)
		l.heads[hash(head)/64] |= 1 << (hash(head) % 64)
	}
	return l
}

func hash(head uint32) uint32 { return head * 0x9E3779B1 >> 16 }

// find appends the occurrences that start in text[from:to]. If more text may follow, it stops
// at the first position that is undecided. It returns where it stopped.
func (l *literals) find(spans []span, text []byte, from, to int, more bool) ([]span, int) {
	if len(l.all) == 0 {
		return spans, to
	}
	headless := max(from, len(text)-headBytes+1)
	for i := l.candidate(text, from, min(to, headless)); i < to; i = l.candidate(text, i+1, min(to, headless)) {
		rest, candidates := text[i:], l.all
		if i < headless {
			candidates = l.byHead[binary.LittleEndian.Uint32(rest)]
		}
		for _, s := range candidates {
			n := min(len(s), len(rest))
			switch {
			case string(rest[:n]) != s[:n]:
			case n == len(s):
				spans = append(spans, span{i, i + n})
			case more:
				to = i
			}
		}
	}
	for _, s := range l.short {
		end := min(len(text), to+len(s)-1)
		for i := from; i < to; i++ {
			next := bytes.Index(text[i:end], []byte(s))
			if next < 0 {
				break
			}
			i += next
			spans = append(spans, span{i, i + len(s)})
		}
	}
	return spans, to
}

// candidate is the first position from i on that has a known head or is not before end.
func (l *literals) candidate(text []byte, i, end int) int {
	for ; i < end; i++ {
		if h := hash(binary.LittleEndian.Uint32(text[i : i+headBytes])); l.heads[h/64]&(1<<(h%64)) != 0 {
			break
		}
	}
	return i
}

package edits

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	_ "baton/contracts/seeded"
)

// relay describes a made-up draft, its corrections and a final text, of which the truth is known.
type relay struct {
	words    int
	chinese  bool
	every    int     // the mean distance between corrections
	lose     float64 // the share of corrections that the final text lacks
	cut      bool    // whether passages are cut, moved and repeated
	misheard float64 // the share of other words that are replaced, dropped or added to
}

// piece is a word that both texts have, or a correction.
type piece struct {
	before, after   []string
	at              int // the index of its first word in the corrected text
	corrected, lost bool
}

type story struct {
	before, after, final string
	lost                 []span // in the corrected text
}

func (r relay) tell(seed uint64) story {
	random := rand.New(rand.NewPCG(seed, 1))
	// The commonest word is about 7% of the text, as in speech.
	zipf := rand.NewZipf(random, 1.1, 2, 5000)
	draw := func(n int, avoid []string) (words []string) {
		for len(words) < n {
			w := fmt.Sprint("w", zipf.Uint64())
			if r.chinese && random.IntN(20) > 0 {
				w = string(rune(0x4e00 + zipf.Uint64()))
			}
			if !slices.Contains(avoid, w) {
				words = append(words, w)
			}
		}
		return words
	}

	var pieces []piece
	var before, after, final []string
	for len(after) < r.words {
		p := piece{at: len(after) + 1, before: draw(1, nil)}
		p.after = p.before
		if n := len(pieces); n > 2 && !pieces[n-1].corrected && !pieces[n-2].corrected && random.IntN(r.every-2) == 0 {
			sizes := [][2]int{{1, 1}, {1, 1}, {1, 1}, {2, 1}, {1, 2}, {2, 2}, {3, 2}, {0, 1}, {1, 0}, {2, 0}}[random.IntN(10)]
			p.before = draw(sizes[0], nil)
			p.after, p.corrected, p.lost = draw(sizes[1], p.before), true, random.Float64() < r.lose
		}
		pieces, before, after = append(pieces, p), append(before, p.before...), append(after, p.after...)
	}

	var s story
	for _, passage := range r.edit(random, len(pieces)) {
		for i := passage.from; i < passage.to; i++ {
			p := pieces[i]
			words := p.after
			switch {
			case p.lost:
				words = p.before
				// A missing word at the very edge of a passage was cut, for all anyone can tell.
				corrected := span{p.at, p.at + len(p.after)}
				if (len(words) > 0 || i > passage.from && i < passage.to-1) && !slices.Contains(s.lost, corrected) {
					s.lost = append(s.lost, corrected)
				}
			case !p.corrected && random.Float64() < r.misheard:
				words = [][]string{draw(1, words), draw(1, words), draw(1, words), nil, append(draw(1, nil), words...)}[random.IntN(5)]
			}
			final = append(final, words...)
		}
	}
	s.before, s.after, s.final = r.write(before, 40), r.write(after, 40), r.write(final, 7)
	return s
}

// edit picks the passages of the final text: it cuts at any word, swaps some passages and repeats one as a hook.
func (r relay) edit(random *rand.Rand, pieces int) []span {
	if !r.cut {
		return []span{{0, pieces}}
	}
	var kept []span
	for from := random.IntN(10); from < pieces-8; {
		to := min(from+8+random.IntN(60), pieces)
		kept, from = append(kept, span{from, to}), to+1+random.IntN(30)
	}
	for range len(kept) / 10 {
		i, j := random.IntN(len(kept)), random.IntN(len(kept))
		kept[i], kept[j] = kept[j], kept[i]
	}
	hook := random.IntN(pieces - 12)
	return append([]span{{hook, hook + 12}}, kept...)
}

func (r relay) write(words []string, perLine int) string {
	var text strings.Builder
	for i, w := range words {
		if i%perLine == 0 {
			text.WriteString("\n")
		} else if !r.chinese || w[0] == 'w' {
			text.WriteString(" ")
		}
		text.WriteString(w)
	}
	return text.String()
}

// score counts the findings that are right, all findings, the losses that were found, and all losses.
func (s story) score(t *testing.T) (right, findings, found, losses int) {
	c, err := compare(t.Context(), lines(s.before), lines(s.after), lines(s.final))
	if err != nil {
		t.Fatal(err)
	}
	// Next to an equal word, a correction can be placed one word off with equal right.
	meets := func(a, b span) bool { return a.from <= b.to+1 && b.from <= a.to+1 }
	slips := c.slips()
	for _, each := range slips {
		if slices.ContainsFunc(s.lost, func(l span) bool { return meets(l, each.after) }) {
			right++
		}
	}
	for _, l := range s.lost {
		if slices.ContainsFunc(slips, func(each slip) bool { return meets(l, each.after) }) {
			found++
		}
	}
	return right, len(slips), found, len(s.lost)
}

func TestPrecisionAndRecall(t *testing.T) {
	for _, tc := range []struct {
		name              string
		relay             relay
		precision, recall float64
	}{
		{"whole", relay{}, 0.995, 0.995},
		{"cut and reordered", relay{cut: true}, 0.99, 0.97},
		{"cut, 5% misheard", relay{cut: true, misheard: 0.05}, 0.99, 0.97},
		{"cut, 15% misheard", relay{cut: true, misheard: 0.15}, 0.98, 0.94},
	} {
		for _, chinese := range []bool{false, true} {
			r := tc.relay
			r.words, r.every, r.lose, r.chinese = 6000, 15, 0.5, chinese
			var right, findings, found, losses int
			for seed := range uint64(4) {
				a, b, c, d := r.tell(seed).score(t)
				right, findings, found, losses = right+a, findings+b, found+c, losses+d
			}
			precision, recall := float64(right)/float64(findings), float64(found)/float64(losses)
			t.Logf("%-18s chinese=%-5t precision %.3f, recall %.3f of %d losses", tc.name, chinese, precision, recall, losses)
			if !(precision >= tc.precision && recall >= tc.recall) {
				t.Errorf("want at least %v and %v", tc.precision, tc.recall)
			}
		}
	}
}

func TestDiffTurnsTheDraftIntoTheCorrectedText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		words := rapid.SliceOf(rapid.SampledFrom([]key{2, 3, 4}))
		before, after := words.Draw(t, "before"), words.Draw(t, "after")
		var rebuilt []key
		done := 0
		for i, c := range diff(before, after) {
			if i > 0 && c.before.from == done {
				t.Fatalf("correction %d touches the one before it", i)
			}
			rebuilt, done = slices.Concat(rebuilt, before[done:c.before.from], after[c.after.from:c.after.to]), c.before.to
		}
		if rebuilt = append(rebuilt, before[done:]...); !slices.Equal(rebuilt, after) {
			t.Fatalf("got %v", rebuilt)
		}
	})
}

func TestDiffFindsItsWayAfterALongDeletion(t *testing.T) {
	keys := newVocabulary().read(lines(relay{words: 9000, every: 15}.tell(1).after)).keys
	if got := diff(keys, slices.Concat(keys[:1000], keys[6000:8000], keys[8001:])); len(got) != 2 {
		t.Errorf("got %d corrections, want 2", len(got))
	}
}

// Three hours of speech are about 30,000 English words or 54,000 Chinese characters.
func BenchmarkThreeHours(b *testing.B) {
	repeated := func(sentence string, times int) story {
		before := strings.Repeat(sentence, times)
		return story{before: before, after: strings.Replace(before, "cloud", "Claude", times/2), final: before}
	}
	unrelated := relay{words: 54000, chinese: true, every: 15}
	for name, s := range map[string]story{
		"english":      relay{words: 30000, every: 10, lose: 0.5, cut: true, misheard: 0.05}.tell(1),
		"chinese":      relay{words: 54000, chinese: true, every: 10, lose: 0.5, cut: true, misheard: 0.05}.tell(1),
		"one sentence": repeated("we ask the cloud again\n", 10000),
		"one word":     repeated("cloud ", 50000),
		"unrelated":    {before: unrelated.tell(1).after, after: unrelated.tell(2).after, final: unrelated.tell(3).after},
		"ten times":    relay{words: 300000, every: 10, lose: 0.5, cut: true, misheard: 0.05}.tell(1),
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				lost(b, s.before, s.after, s.final)
			}
		})
	}
}

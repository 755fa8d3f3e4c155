package ranking

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"

	_ "baton/contracts/seeded"
)

// history keeps one check's records as the ledger does.
type history struct {
	evidence []Evidence
}

func newHistory(fixes int) *history { return &history{make([]Evidence, fixes)} }

func (h *history) add(fix int, t Trial) {
	for i := range h.evidence {
		h.evidence[i].Serial++
	}
	e := &h.evidence[fix]
	e.Record = e.Record.After(t, e.Serial)
}

func (h *history) candidates() []Candidate {
	candidates := make([]Candidate, len(h.evidence))
	for i := range candidates {
		candidates[i].Evidence = h.evidence[i : i+1]
	}
	return candidates
}

// play runs one case, ranking what is left before each round, and gives the fix that was tried first.
func (h *history) play(written bool, round func(fix int) Trial) (first int) {
	left := h.candidates()
	fixes := make([]int, len(left))
	for i := range fixes {
		fixes[i] = i
	}
	for len(left) > 0 {
		i := Rank(left, written)[0].Index
		if len(left) == len(h.evidence) {
			first = i
		}
		trial := round(fixes[i])
		h.add(fixes[i], trial)
		if trial.Hit {
			break
		}
		left, fixes = slices.Delete(left, i, i+1), slices.Delete(fixes, i, i+1)
	}
	return first
}

func indexes(standings []Standing) (order []int) {
	for _, s := range standings {
		order = append(order, s.Index)
	}
	return order
}

func wantOrder(t *testing.T, candidates []Candidate, want ...int) {
	t.Helper()
	if got := Rank(candidates, false); !slices.Equal(indexes(got), want) {
		t.Errorf("got %+v, want the order %v", got, want)
	}
}

func TestNoHistoryGivesWrittenOrder(t *testing.T) {
	wantOrder(t, nil)
	wantOrder(t, newHistory(4).candidates(), 0, 1, 2, 3)
	// Neither answering more checks nor answering a busier one is a merit.
	wantOrder(t, []Candidate{{}, {Evidence: make([]Evidence, 1)}, {Evidence: []Evidence{{}, {Serial: 900}, {}}}}, 0, 1, 2)
}

func TestNoRealDifferenceGivesWrittenOrder(t *testing.T) {
	for name, span := range map[string][2]float64{"noise": {28, 32}, "milliseconds": {0.001, 0.4}} {
		t.Run(name, func(t *testing.T) {
			random := rand.New(rand.NewPCG(1, 0))
			for range 50 {
				h := newHistory(3)
				for i := range 30 {
					for fix := range 3 {
						h.add(fix, Trial{Hit: i%3 != 0, Seconds: span[0] + (span[1]-span[0])*random.Float64()})
					}
					wantOrder(t, h.candidates(), 0, 1, 2)
				}
			}
		})
	}
}

func TestTheFixThatHitGoesFirstNextTime(t *testing.T) {
	for _, seconds := range []float64{0.004, 0.5, 1, 20, 3600} {
		for _, slower := range []float64{0.1, 1, 2, 3, 4} {
			for misses := 1; misses <= 4; misses++ {
				h := newHistory(misses + 2)
				for fix := range misses {
					h.add(fix, Trial{Seconds: seconds})
				}
				h.add(misses, Trial{Hit: true, Seconds: slower * seconds})
				// Older misses have faded a little, so the widest gap is promised after one miss only.
				if got := Rank(h.candidates(), false); got[0].Index != misses && (slower <= 3 || misses == 1) {
					t.Errorf("%d misses of %g s, then a hit %g times as slow: %+v", misses, seconds, slower, got)
				}
			}
		}
	}
}

func TestUntriedFixGetsOneTurnButNotAtOnce(t *testing.T) {
	h := newHistory(2)
	var turns []int
	for i := range 150 {
		if h.play(false, func(fix int) Trial { return Trial{Hit: fix == 0, Seconds: 30} }) == 1 {
			turns = append(turns, i)
		}
	}
	if len(turns) != 1 || turns[0] < 10 || turns[0] > 40 {
		t.Errorf("the untried fix went first in cases %v, want once between 10 and 40", turns)
	}
}

func TestCheapFixThatMissedLongAgoComesBack(t *testing.T) {
	h := newHistory(2)
	for range 5 {
		h.add(1, Trial{Seconds: 10})
	}
	h.add(0, Trial{Hit: true, Seconds: 40})
	wantOrder(t, h.candidates(), 0, 1)
	for range 300 {
		h.play(false, func(fix int) Trial { return Trial{Hit: true, Seconds: []float64{40, 10}[fix]} })
	}
	wantOrder(t, h.candidates(), 1, 0)
}

func TestFixThatStopsHittingLosesItsPlace(t *testing.T) {
	h := newHistory(2)
	for range 10_000 {
		h.add(0, Trial{Hit: true, Seconds: 5})
	}
	for range 15 {
		h.play(false, func(fix int) Trial { return Trial{Hit: fix == 1, Seconds: 5} })
	}
	wantOrder(t, h.candidates(), 1, 0)
}

func TestMoneyCounts(t *testing.T) {
	for dollars, want := range map[float64][]int{0.01: {0, 1}, 1: {1, 0}} {
		h := newHistory(2)
		h.add(0, Trial{Hit: true, Seconds: 10, Dollars: dollars})
		h.add(1, Trial{Hit: true, Seconds: 60})
		wantOrder(t, h.candidates(), want...)
	}
}

func TestMendingTwoChecksBeatsMendingOne(t *testing.T) {
	hit := Evidence{Record{}.After(Trial{Hit: true, Seconds: 5}, 1), 1}
	miss := Evidence{Record{}.After(Trial{Seconds: 5}, 1), 1}
	wantOrder(t, []Candidate{
		{Evidence: []Evidence{miss, miss}},
		{Evidence: []Evidence{hit, miss}},
		{Evidence: []Evidence{hit}},
		{Evidence: []Evidence{hit, hit}},
	}, 3, 1, 2, 0)
}

func TestMeanCostFollowsRecentRoundsAndSurvivesNonsense(t *testing.T) {
	r := Record{}.After(Trial{Seconds: 100, Dollars: 2}, 1)
	r = r.After(Trial{Seconds: math.Inf(1), Dollars: math.NaN()}, 2).After(Trial{Seconds: -1, Dollars: -1}, 3)
	if r.Seconds != 100 || r.Dollars != 2 || r.Tries != 3 {
		t.Fatalf("got %+v", r)
	}
	for range 40 {
		r = r.After(Trial{Seconds: 10}, r.Serial+1)
	}
	if r.Seconds < 10 || r.Seconds > 11 {
		t.Errorf("mean after 40 rounds of 10 s: %g", r.Seconds)
	}
}

func TestInterval(t *testing.T) {
	for _, c := range []struct {
		hits, tries int
		low, high   float64
	}{{0, 0, 0, 1}, {0, 10, 0, 0.2775}, {1, 1, 0.2065, 1}, {5, 10, 0.2366, 0.7634}, {81, 263, 0.2553, 0.3662}} {
		low, high := Record{Tries: c.tries, Hits: c.hits}.Interval()
		if math.Abs(low-c.low) > 1e-4 || math.Abs(high-c.high) > 1e-4 {
			t.Errorf("%d of %d: got %g to %g, want %g to %g", c.hits, c.tries, low, high, c.low, c.high)
		}
	}
}

func TestOrderHoldsItsInvariants(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		fixes := rapid.IntRange(1, 7).Draw(t, "fixes")
		h := newHistory(fixes)
		for range rapid.IntRange(0, 40).Draw(t, "trials") {
			h.add(rapid.IntRange(0, fixes-1).Draw(t, "fix"), Trial{
				Hit:     rapid.Bool().Draw(t, "hit"),
				Seconds: rapid.Float64Range(0, 1e5).Draw(t, "seconds"),
				Dollars: rapid.Float64Range(0, 50).Draw(t, "dollars"),
			})
		}
		candidates := h.candidates()
		idle := rapid.Int64Range(0, 1e9).Draw(t, "trials of removed fixes")
		for i := range candidates {
			candidates[i].LastResort = rapid.Bool().Draw(t, "last resort")
			candidates[i].Evidence[0].Serial += idle
		}
		written := rapid.Bool().Draw(t, "written")

		order := Rank(candidates, written)
		if len(order) != fixes || len(slices.Compact(slices.Sorted(slices.Values(indexes(order))))) != fixes {
			t.Fatalf("not a permutation: %+v", order)
		}
		for i, a := range order {
			if valid := a.Chance > 0 && a.Chance < 1 && a.Cost >= leastCost && a.Score > 0; !valid {
				t.Fatalf("figures out of range: %+v", a)
			}
			for _, b := range order[i+1:] {
				switch lastA, lastB := candidates[a.Index].LastResort, candidates[b.Index].LastResort; {
				case lastA && !lastB:
					t.Fatalf("a last resort is not last: %+v", order)
				case lastA == lastB && written && a.Index > b.Index:
					t.Fatalf("not in written order: %+v", order)
				case lastA == lastB && !written && a.Score*margin < b.Score:
					t.Fatalf("a clearly better fix comes later: %+v", order)
				}
			}
		}
	})
}

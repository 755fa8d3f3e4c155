package calibrate

import (
	"math"
	"slices"
	"sort"
	"strconv"
)

// The share of new good results that would cross a limit if their values were normally distributed.
// Real tails are longer, so failShare is set well below the 1 in 100 that is aimed at.
const warnShare, failShare = 0.05, 0.001

// side is the samples as seen from one limit. Those for a lower limit are negated, so that worse is always higher.
type side struct {
	name           string
	sign           float64
	good, bad      []float64 // sorted
	median, spread float64   // of the good
	bound          float64   // past which no value is expected at all; may be infinite
}

func newSide(name string, sign float64, good, bad []float64, bound float64) side {
	s := side{name: name, sign: sign, good: oriented(good, sign), bad: oriented(bad, sign), bound: sign * bound}
	s.median, s.spread = quantile(s.good, 0.5), upperSpread(s.good)
	return s
}

// value turns a position on this side back into a value. Adding zero turns -0 into 0.
func (s side) value(position float64) float64 { return s.sign*position + 0 }

func (s side) worstGood() float64 { return s.good[len(s.good)-1] }

// badBeyond is the bad samples that are worse than every good one.
func (s side) badBeyond() []float64 {
	return s.bad[sort.Search(len(s.bad), func(i int) bool { return s.bad[i] > s.worstGood() }):]
}

// limits never rejects a good sample, and rejects every bad one beyond them.
// Narrowed says that the latter took some of the room that new good results should have.
func (s side) limits() (warn, fail float64, narrowed bool) {
	fail = s.rounded(max(s.predicted(failShare), s.worstGood()))
	warn = s.rounded(s.predicted(warnShare))
	if bad := s.badBeyond(); len(bad) > 0 && (fail >= bad[0] || s.spread == 0) {
		third := (bad[0] - s.worstGood()) / 3
		fail, narrowed = roundest(s.worstGood()+third, bad[0]-third), s.spread > 0
		if fail >= bad[0] { // the two are neighbouring floats
			fail = s.worstGood()
		}
	}
	if warn >= fail {
		usual := quantile(s.good, 1-warnShare)
		warn = roundest(usual, usual+(fail-usual)/2)
	}
	return warn, fail, narrowed
}

// predicted is the value that the given share of new good results is expected to pass.
func (s side) predicted(share float64) float64 {
	n := float64(len(s.good))
	limit := max(s.median+studentT(share, n-1)*math.Sqrt(1+1/n)*s.spread, quantile(s.good, 1-share))
	if limit < s.bound {
		return limit
	}
	// A limit past the bound could never be crossed. One new result in n+1 is worse than the worst of n,
	// so take those as spread evenly from there to the bound.
	if crossing := share * (n + 1); crossing < 1 {
		return s.bound - crossing*(s.bound-s.worstGood())
	}
	return quantile(s.good, 1-share)
}

// rounded moves a limit outwards to a round number, by little compared with the spread and the room left.
func (s side) rounded(limit float64) float64 {
	return roundest(limit, limit+min(s.spread/4, (s.bound-limit)/2))
}

func oriented(sorted []float64, sign float64) []float64 {
	if sign > 0 {
		return sorted
	}
	mirrored := make([]float64, len(sorted))
	for i, value := range slices.Backward(sorted) {
		mirrored[len(sorted)-1-i] = -value
	}
	return mirrored
}

// roundest is the number from low to high that has the fewest digits.
func roundest(low, high float64) float64 {
	switch {
	case low >= high:
		return low
	case low <= 0 && high >= 0:
		return 0
	}
	for decimals := range 17 {
		// If any number this short lies in the range, the one nearest to its middle does.
		short, _ := strconv.ParseFloat(strconv.FormatFloat((low+high)/2, 'e', decimals, 64), 64)
		if short >= low && short <= high {
			return short
		}
	}
	return low
}

// Package ranking orders a gate's fixes by their chance of a hit over the cost of a round.
package ranking

import (
	"cmp"
	"slices"
)

// Evidence is what is known of a fix against one failing check.
type Evidence struct {
	Record Record
	Serial int64 // the check's trial count now
}

// Candidate is a fix that could take the next round.
type Candidate struct {
	Evidence   []Evidence // one per failing check that the fix answers; a zero Record when untried
	LastResort bool
}

// Standing is a candidate's place in the order, with the figures behind it.
type Standing struct {
	Index               int // in the candidates given
	Chance, Cost, Score float64
}

// Rank orders candidates, given in written order, best first. Last resorts always come last.
func Rank(candidates []Candidate, written bool) []Standing {
	var usual, last []Standing
	for i, c := range candidates {
		s := Standing{Index: i, Cost: 1}
		var hits, tries float64
		for _, e := range c.Evidence {
			r := e.Record.aged(e.Serial)
			hits, tries = hits+r.RecentHits, tries+r.RecentTries
			s.Cost = max(s.Cost, r.Seconds+120*r.Dollars)
		}
		s.Chance = (hits + 0.3) / (tries + 1)
		s.Score = s.Chance / s.Cost
		if c.LastResort {
			last = append(last, s)
		} else {
			usual = append(usual, s)
		}
	}
	if !written {
		slices.SortStableFunc(usual, func(a, b Standing) int { return cmp.Compare(b.Score, a.Score) })
	}
	return append(usual, last...)
}

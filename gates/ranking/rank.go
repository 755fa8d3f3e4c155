// Package ranking orders a gate's fixes by their chance of a hit over the cost of a round.
// It is pure: the same records always give the same order.
package ranking

import (
	"math"
	"slices"
)

const (
	// Every fix starts with half a try at even odds. So light a prior lets one hit outweigh one miss five to one,
	// and it is where a chance drifts back to as the record fades.
	priorTries, priorHits = 0.5, 0.25

	// secondsPerDollar prices waiting at 30 dollars an hour: a cent is worth a second or so, a dollar is not.
	secondsPerDollar = 120
	// leastCost is in seconds. Below it, timings say more about the machine's load than about the fix.
	leastCost = 1

	// An untried fix is hoped to be cheaper than the best known one: not at all at first, and up to mostDiscount
	// times as trials pile up, since a check that fails often will repay the round spent on finding out.
	mostDiscount       = 4
	halfDiscountTrials = 20

	// margin is how many times better a score must be to overrule written order.
	margin = 1.2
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
	Index  int     // in the candidates given
	Chance float64 // of a hit, on the check that the fix is likeliest to mend
	Cost   float64 // of a round in seconds, money included; a guess for an untried fix
	Score  float64 // expected hits over Cost
}

// Rank orders candidates, given in written order, best first. Last resorts always come last.
// With written, the figures are worked out all the same but move nothing.
func Rank(candidates []Candidate, written bool) []Standing {
	order := make([]Standing, 0, len(candidates))
	for _, lastResort := range []bool{false, true} {
		group := assess(candidates, lastResort)
		if !written {
			arrange(group)
		}
		order = append(order, group...)
	}
	return order
}

// assess scores either the last resorts or the other candidates, in written order.
func assess(candidates []Candidate, lastResort bool) []Standing {
	group := make([]Standing, 0, len(candidates))
	var trials int64
	leader := Standing{Cost: leastCost}
	for i, c := range candidates {
		if c.LastResort != lastResort {
			continue
		}
		chance, hits := c.prospects()
		s := Standing{Index: i, Chance: chance}
		if cost, tried := c.cost(); tried {
			s.Cost, s.Score = cost, hits/cost
		}
		if s.Score > leader.Score {
			leader = s
		}
		for _, e := range c.Evidence {
			trials = max(trials, e.Serial)
		}
		group = append(group, s)
	}

	discount := math.Pow(mostDiscount, float64(trials)/(float64(trials)+halfDiscountTrials))
	guess := max(leastCost, leader.Cost/discount)
	for i, s := range group {
		if s.Cost == 0 {
			group[i].Cost, group[i].Score = guess, s.Chance/guess
		}
	}
	return group
}

// arrange gives each place to the first-written fix among those that no other beats by the margin.
func arrange(group []Standing) {
	for rest := group; len(rest) > 1; rest = rest[1:] {
		var best float64
		for _, s := range rest {
			best = max(best, s.Score)
		}
		if i := slices.IndexFunc(rest, func(s Standing) bool { return s.Score*margin >= best }); i > 0 {
			next := rest[i]
			copy(rest[1:], rest[:i])
			rest[0] = next
		}
	}
}

// prospects gives the fix's best chance on any one check, and the hits to expect on all of them.
// The prior counts for that one check only, or a fix would gain by merely claiming to answer more.
func (c Candidate) prospects() (chance, hits float64) {
	if len(c.Evidence) == 0 {
		return priorHits / priorTries, priorHits / priorTries
	}
	var credit float64
	for _, e := range c.Evidence {
		r := e.Record.aged(e.Serial)
		earned, lent := r.RecentHits/(r.RecentTries+priorTries), priorHits/(r.RecentTries+priorTries)
		hits += earned
		if earned+lent > chance {
			chance, credit = earned+lent, lent
		}
	}
	return chance, hits + credit
}

// cost is the mean cost of the fix's rounds, whichever check they were for.
func (c Candidate) cost() (seconds float64, tried bool) {
	var rounds float64
	for _, e := range c.Evidence {
		weight := float64(min(e.Record.Tries, costMemory))
		seconds += weight * (e.Record.Seconds + secondsPerDollar*e.Record.Dollars)
		rounds += weight
	}
	if rounds == 0 {
		return 0, false
	}
	return max(leastCost, seconds/rounds), true
}

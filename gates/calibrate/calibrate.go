// Package calibrate proposes a check's limits from the values of samples known to be good or bad.
package calibrate

import (
	"fmt"
	"math"
	"slices"

	"baton/gates"
)

// LeastGood is how many good samples a proposal needs. With fewer, their spread is little more than a guess.
const LeastGood = 10

// largest keeps squares of values finite.
const largest = 1e100

// Calibration is what the samples say about a check's limits.
type Calibration struct {
	Good      *Distribution `json:"good,omitempty"` // nil with no such samples
	Bad       *Distribution `json:"bad,omitempty"`
	Histogram []Bin         `json:"histogram,omitempty"`
	Present   Effect        `json:"present"`

	// Proposed is nil when there are too few good samples, and Needed is then how many more it takes.
	Proposed *Effect `json:"proposed,omitempty"`
	Needed   int     `json:"needed,omitempty"`

	Outliers []float64 `json:"outliers,omitempty"` // good samples so far out that the proposal disregards them
	Overlap  int       `json:"overlap"`            // bad samples that no limit rejects without rejecting good ones
	Notes    []string  `json:"notes,omitempty"`    // sentences for the user
}

// Effect is what a set of limits does to the samples.
type Effect struct {
	Limits gates.Limits `json:"limits"`
	Good   Tally        `json:"good"`
	Bad    Tally        `json:"bad"`
}

// Tally counts samples by the status that they earn.
type Tally struct {
	Passed   int `json:"passed"`
	Warned   int `json:"warned"`
	Rejected int `json:"rejected"`
}

// Calibrate proposes limits on the sides that the present ones bound. With no present limit it takes the sides
// where the bad samples lie, and with no bad samples either, both. The only error is a value that it cannot use.
func Calibrate(good, bad []float64, present gates.Limits) (Calibration, error) {
	if err := usable("good", good); err != nil {
		return Calibration{}, err
	}
	if err := usable("bad", bad); err != nil {
		return Calibration{}, err
	}
	good, bad = slices.Sorted(slices.Values(good)), slices.Sorted(slices.Values(bad))
	c := Calibration{Good: Describe(good), Bad: Describe(bad), Present: effect(present, good, bad)}
	if len(good) < LeastGood {
		c.Histogram = histogram(good, bad, good)
		c.Needed = LeastGood - len(good)
		c.note("Too few good samples: %d of the %d needed.", len(good), LeastGood)
		return c, nil
	}

	usual, outliers := splitOutliers(good)
	c.Histogram, c.Outliers = histogram(good, bad, usual), outliers
	if len(outliers) > 0 {
		c.note("Left out as far from the other good samples: %d. Check that they really are good.", len(outliers))
	}
	low, high := naturalBounds(good, bad, present)
	above := newSide("above", +1, usual, bad, high)
	below := newSide("below", -1, usual, bad, low)

	var limits gates.Limits
	wantsAbove, wantsBelow := chooseSides(present, above, below)
	if wantsAbove {
		limits.WarnAbove, limits.FailAbove = c.propose(above, present.FailAbove)
	}
	if wantsBelow {
		limits.WarnBelow, limits.FailBelow = c.propose(below, present.FailBelow)
	}
	proposed := effect(limits, good, bad)
	c.Proposed = &proposed

	if c.Overlap = len(bad) - len(above.badBeyond()) - len(below.badBeyond()); c.Overlap > 0 {
		c.note("Good and bad overlap: %d of %d bad samples lie among the good ones, where this check cannot tell them apart.",
			c.Overlap, len(bad))
	}
	if !wantsAbove {
		c.noteUnbounded(above)
	}
	if !wantsBelow {
		c.noteUnbounded(below)
	}
	return c, nil
}

// propose gives one side's limits, and notes what the user should know before taking them.
func (c *Calibration) propose(s side, present *float64) (warn, fail *float64) {
	warnAt, failAt, narrowed := s.limits()
	switch {
	case failAt == s.bound:
		c.note("Good samples reach %g, so fail_%s rejects nothing unless values can pass that.", s.value(s.bound), s.name)
	case narrowed:
		c.note("Bad samples lie close %s the good ones, so fail_%s has little room: it may reject up to 1 in %d new good results.",
			s.name, s.name, len(s.good)+1)
	case failAt == s.median:
		c.note("The good samples are all %g, so fail_%s allows nothing past that.", s.value(s.median), s.name)
	}
	// History holds only what the present limit let through, so it is no evidence about what lies beyond.
	if present != nil && failAt > s.sign**present && len(s.badBeyond()) == 0 {
		c.note("The proposed fail_%s is looser than the present one, and no bad sample lies on that side. "+
			"Keep the present one if it is a real requirement.", s.name)
	}
	return new(s.value(warnAt)), new(s.value(failAt))
}

func (c *Calibration) noteUnbounded(s side) {
	if beyond := len(s.badBeyond()); beyond > 0 {
		c.note("Bad samples %s the good ones, where the check has no limit: %d. Add fail_%s to reject them.", s.name, beyond, s.name)
	}
}

func (c *Calibration) note(format string, args ...any) {
	c.Notes = append(c.Notes, fmt.Sprintf(format, args...))
}

func chooseSides(present gates.Limits, above, below side) (wantsAbove, wantsBelow bool) {
	badAbove, badBelow := len(above.badBeyond()) > 0, len(below.badBeyond()) > 0
	switch {
	case !present.IsZero():
		return present.WarnAbove != nil || present.FailAbove != nil, present.WarnBelow != nil || present.FailBelow != nil
	case badAbove || badBelow:
		return badAbove, badBelow
	case len(above.bad) == 0:
		return true, true
	}
	badMedian := quantile(above.bad, 0.5)
	return badMedian >= above.median, badMedian <= above.median
}

// naturalBounds guesses the range of the measure: from 0 if nothing known of it is negative, and up to 1 as well
// if all of it looks like a rate.
func naturalBounds(good, bad []float64, present gates.Limits) (low, high float64) {
	known := slices.Concat(good, bad)
	for _, limit := range []*float64{present.WarnAbove, present.FailAbove, present.WarnBelow, present.FailBelow} {
		if limit != nil {
			known = append(known, *limit)
		}
	}
	switch {
	case slices.Min(known) < 0:
		return math.Inf(-1), math.Inf(1)
	case slices.Max(known) > 1:
		return 0, math.Inf(1)
	}
	return 0, 1
}

func effect(limits gates.Limits, good, bad []float64) Effect {
	return Effect{Limits: limits, Good: TallyOf(limits, good), Bad: TallyOf(limits, bad)}
}

// TallyOf counts what the limits make of the values.
func TallyOf(limits gates.Limits, values []float64) (t Tally) {
	for _, value := range values {
		switch limits.Judge(value) {
		case gates.Fail:
			t.Rejected++
		case gates.Warn:
			t.Warned++
		default:
			t.Passed++
		}
	}
	return t
}

func usable(kind string, values []float64) error {
	for i, value := range values {
		if math.IsNaN(value) || math.Abs(value) > largest {
			return fmt.Errorf("%s sample %d has the value %g: leave it out, or make the check give a number within ±%g",
				kind, i+1, value, largest)
		}
	}
	return nil
}

package ranking

import "math"

const (
	// halfLife is the number of a check's trials after which a trial counts half. Age is counted in trials and
	// not in days, so a pipeline forgets nothing by standing idle.
	halfLife = 50
	// costMemory is about how many rounds a mean cost spans.
	costMemory = 8
)

// Record is all that is kept of one fix against one check. The zero Record is a fix that was never tried.
type Record struct {
	Tries, Hits             int
	RecentTries, RecentHits float64 // weighted by age, as of Serial
	Seconds, Dollars        float64 // recent mean cost of a round
	Serial                  int64   // the check's trial count at the last update
}

// Trial is what one round did for one check.
type Trial struct {
	Hit              bool
	Seconds, Dollars float64
}

// After gives the record with t added. Serial is how many trials the check has had with any fix, t included.
func (r Record) After(t Trial, serial int64) Record {
	r = r.aged(serial)
	r.Tries++
	r.RecentTries++
	if t.Hit {
		r.Hits++
		r.RecentHits++
	}
	weight := 1 / min(r.RecentTries, costMemory)
	r.Seconds = blend(r.Seconds, t.Seconds, weight)
	r.Dollars = blend(r.Dollars, t.Dollars, weight)
	return r
}

// Interval is the 95% Wilson interval of the hit rate over all tries.
func (r Record) Interval() (low, high float64) {
	if r.Tries == 0 {
		return 0, 1
	}
	const z = 1.959964
	hits, misses, tries := float64(r.Hits), float64(r.Tries-r.Hits), float64(r.Tries)
	lower := func(count float64) float64 {
		if count == 0 {
			return 0 // exactly, which the formula misses by rounding
		}
		return (count + z*z/2 - z*math.Sqrt(hits*misses/tries+z*z/4)) / (tries + z*z)
	}
	return lower(hits), 1 - lower(misses)
}

// aged gives the record as it stands once the check has had serial trials.
func (r Record) aged(serial int64) Record {
	if serial <= r.Serial {
		return r
	}
	weight := math.Exp2(-float64(serial-r.Serial) / halfLife)
	r.RecentTries *= weight
	r.RecentHits *= weight
	r.Serial = serial
	return r
}

// blend moves a mean towards a new cost. Commands report their own cost, and one NaN would stay in the mean for good.
func blend(mean, cost, weight float64) float64 {
	if math.IsNaN(cost) || math.IsInf(cost, 0) || cost < 0 {
		return mean
	}
	return mean + weight*(cost-mean)
}

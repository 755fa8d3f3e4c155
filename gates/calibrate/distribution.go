package calibrate

import (
	"math"
	"slices"
	"sort"
)

const mostBins = 20

// Distribution sums up the values of the good or the bad samples.
type Distribution struct {
	Count         int     `json:"count"`
	Min           float64 `json:"min"`
	LowerQuartile float64 `json:"lower_quartile"`
	Median        float64 `json:"median"`
	UpperQuartile float64 `json:"upper_quartile"`
	Max           float64 `json:"max"`
}

// Bin counts the samples from From up to, but not including, To. The last bin includes To.
// Bins are equally wide, except that outliers get a wider one at either end.
type Bin struct {
	From float64 `json:"from"`
	To   float64 `json:"to"`
	Good int     `json:"good"`
	Bad  int     `json:"bad"`
}

// Describe sums values up. With none it gives nil.
func Describe(values []float64) *Distribution {
	if len(values) == 0 {
		return nil
	}
	sorted := slices.Sorted(slices.Values(values))
	return &Distribution{
		Count: len(sorted), Min: sorted[0], Max: sorted[len(sorted)-1],
		LowerQuartile: quantile(sorted, 0.25), Median: quantile(sorted, 0.5), UpperQuartile: quantile(sorted, 0.75),
	}
}

// histogram fits its bins to the usual good samples and the bad ones.
func histogram(good, bad, usual []float64) []Bin {
	shown := slices.Concat(usual, bad)
	if len(shown) == 0 {
		return nil
	}
	edges := roundEdges(slices.Min(shown), slices.Max(shown), min(mostBins, 4+int(math.Sqrt(float64(len(shown))))))
	if len(good) > 0 && good[0] < edges[0] {
		edges = slices.Insert(edges, 0, good[0])
	}
	if len(good) > 0 && good[len(good)-1] > edges[len(edges)-1] {
		edges = append(edges, good[len(good)-1])
	}
	bins := make([]Bin, len(edges)-1)
	for i := range bins {
		count := func(sorted []float64) int {
			if i == len(bins)-1 {
				return len(sorted) - sort.SearchFloat64s(sorted, edges[i])
			}
			return sort.SearchFloat64s(sorted, edges[i+1]) - sort.SearchFloat64s(sorted, edges[i])
		}
		bins[i] = Bin{From: edges[i], To: edges[i+1], Good: count(good), Bad: count(bad)}
	}
	return bins
}

// roundEdges covers low to high with about the given number of steps of 1, 2 or 5 times a power of ten.
func roundEdges(low, high float64, steps int) []float64 {
	least := (high - low) / float64(steps)
	if least <= 1e-12*max(math.Abs(low), math.Abs(high), 1/largest) { // too narrow to divide
		return []float64{low, high}
	}
	power := math.Pow10(int(math.Floor(math.Log10(least))))
	step := 10 * power
	for _, digit := range []float64{5, 2, 1} {
		if digit*power >= least {
			step = digit * power
		}
	}
	var edges []float64
	for i := math.Floor(low/step) - 1; len(edges) < 2 || edges[len(edges)-1] <= high; i++ {
		edge := roundest((i-0.01)*step, (i+0.01)*step) // 0.3, not 0.30000000000000004
		if edge <= low {
			edges = edges[:0]
		}
		edges = append(edges, edge)
	}
	return edges
}

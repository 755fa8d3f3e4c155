package calibrate

import (
	"math"
	"slices"
)

// outlierGap is how many times the others' range a sample must lie beyond them to be taken for a mistake.
const outlierGap = 3

// quantile interpolates between the two nearest of the sorted values.
func quantile(sorted []float64, share float64) float64 {
	whole, fraction := math.Modf(share * float64(len(sorted)-1))
	low, high := sorted[int(whole)], sorted[min(int(whole)+1, len(sorted)-1)]
	return min(high, low+fraction*(high-low))
}

// upperSpread is the standard deviation about the median, or that of the upper half alone if it is wider,
// as it is for durations, sizes and most other measures with a long tail.
func upperSpread(sorted []float64) float64 {
	median := quantile(sorted, 0.5)
	var all, upper float64
	for _, value := range sorted {
		square := (value - median) * (value - median)
		all += square
		if value > median {
			upper += square
		}
	}
	return math.Sqrt(max(all, 2*upper) / float64(len(sorted)-1))
}

// splitOutliers sets aside up to a tenth of the samples at each end.
func splitOutliers(sorted []float64) (usual, outliers []float64) {
	first, end := countUpperOutliers(oriented(sorted, -1)), len(sorted)-countUpperOutliers(sorted)
	return sorted[first:end], slices.Concat(sorted[:first], sorted[end:])
}

// countUpperOutliers walks outwards from the middle samples and stops at a gap that is far wider than all that lies
// within it. A long tail has no such gap, and several outliers cannot hide each other as they do in a deviation.
func countUpperOutliers(sorted []float64) int {
	tenth := len(sorted) / 10
	distinct := 1
	for i := tenth + 1; i < len(sorted); i++ {
		gap, span := sorted[i]-sorted[i-1], sorted[i-1]-sorted[tenth]
		// One or two values, however often repeated, give no measure of what is far.
		if i >= len(sorted)-tenth && distinct > 2 && gap > outlierGap*span {
			return len(sorted) - i
		}
		if gap > 0 {
			distinct++
		}
	}
	return 0
}

// studentT is the value that the given share of Student's t distribution lies above, by the Cornish-Fisher
// expansion: within 1% from 7 degrees of freedom on.
func studentT(share, freedom float64) float64 {
	z := math.Sqrt2 * math.Erfinv(1-2*share)
	z2 := z * z
	return z * (1 + (z2+1)/(4*freedom) +
		((5*z2+16)*z2+3)/(96*freedom*freedom) +
		(((3*z2+19)*z2+17)*z2-15)/(384*freedom*freedom*freedom))
}

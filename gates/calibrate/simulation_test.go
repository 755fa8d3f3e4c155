package calibrate

import (
	"math"
	"math/rand/v2"
	"testing"

	"baton/gates"
)

// TestNewGoodResultsAreSeldomRejected calibrates on good samples alone, then judges new ones from the same source.
func TestNewGoodResultsAreSeldomRejected(t *testing.T) {
	const calibrations, fresh = 300, 300
	above, below := gates.Limits{FailAbove: new(1.0)}, gates.Limits{FailBelow: new(0.5)}
	for _, source := range []struct {
		name         string
		present      gates.Limits
		draw         func(*rand.Rand) float64
		mostRejected [3]float64 // with 10, 30 and 200 samples
	}{
		{"normal", above, func(r *rand.Rand) float64 { return 5 + r.NormFloat64() }, [3]float64{.005, .005, .005}},
		{"normal, both sides", gates.Limits{}, func(r *rand.Rand) float64 { return r.NormFloat64() - 16 }, [3]float64{.005, .005, .005}},
		{"uniform", above, func(r *rand.Rand) float64 { return 3 + r.Float64() }, [3]float64{.005, .005, .005}},
		{"log-normal", above, func(r *rand.Rand) float64 { return 30 * math.Exp(r.NormFloat64()/2) }, [3]float64{.02, .015, .01}},
		{"log-normal, below", below, func(r *rand.Rand) float64 { return 30 * math.Exp(r.NormFloat64()/2) }, [3]float64{.005, .005, .005}},
		{"exponential", above, func(r *rand.Rand) float64 { return 5 * r.ExpFloat64() }, [3]float64{.03, .015, .01}},
		{"very long tail", above, func(r *rand.Rand) float64 { return 30 * math.Exp(r.NormFloat64()) }, [3]float64{.05, .025, .01}},
		{"rate near 1", below, func(r *rand.Rand) float64 { return math.Pow(r.Float64(), 0.03) }, [3]float64{.03, .015, .01}},
		{"rate, mostly 0", above, func(r *rand.Rand) float64 { return max(0, r.Float64()-0.8) / 10 }, [3]float64{.05, .02, .01}},
		{"small counts", above, func(r *rand.Rand) float64 { return math.Floor(r.ExpFloat64()) }, [3]float64{.04, .015, .01}},
	} {
		for i, size := range []int{10, 30, 200} {
			random := rand.New(rand.NewPCG(7, uint64(size)))
			draw := func(n int) []float64 {
				values := make([]float64, n)
				for i := range values {
					values[i] = source.draw(random)
				}
				return values
			}
			var warned, rejected float64
			for range calibrations {
				got := TallyOf(calibrate(t, draw(size), nil, source.present).Proposed.Limits, draw(fresh))
				warned += float64(got.Warned) / (calibrations * fresh)
				rejected += float64(got.Rejected) / (calibrations * fresh)
			}
			t.Logf("%-19s %3d samples: %4.1f%% warned, %.2f%% rejected", source.name, size, 100*warned, 100*rejected)
			if rejected > source.mostRejected[i] || warned > 0.1 {
				t.Errorf("%s, %d samples: too many warned or rejected", source.name, size)
			}
		}
	}
}

// TestLimitsAreTightEnoughToMatter keeps the test above from being passed by limits that reject nothing.
func TestLimitsAreTightEnoughToMatter(t *testing.T) {
	random := rand.New(rand.NewPCG(8, 0))
	caught := 0
	for range 1000 {
		good := make([]float64, 30)
		for i := range good {
			good[i] = 20 + random.NormFloat64()
		}
		if calibrate(t, good, nil, gates.Limits{}).Proposed.Limits.Judge(25) == gates.Fail {
			caught++
		}
	}
	t.Logf("a value five deviations out was rejected in %d of 1000 calibrations", caught)
	if caught < 900 {
		t.Fail()
	}
}

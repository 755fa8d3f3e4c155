package calibrate

import (
	"encoding/json"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	_ "baton/contracts/seeded"
	"baton/gates"
)

func readingSpeeds() []float64 {
	return []float64{4.8, 5.1, 5.3, 5.4, 5.5, 5.6, 5.6, 5.7, 5.9, 6.0, 6.2, 6.4}
}

func calibrate(t rapid.TB, good, bad []float64, present gates.Limits) Calibration {
	t.Helper()
	c, err := Calibrate(good, bad, present)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestProposals(t *testing.T) {
	speeds, above, below := readingSpeeds(), gates.Limits{FailAbove: new(8.5)}, gates.Limits{FailBelow: new(0.5)}
	kept := []float64{0.91, 0.95, 0.97, 0.98, 0.98, 0.99, 0.99, 0.995, 1, 1}
	for name, c := range map[string]struct {
		good, bad    []float64
		present      gates.Limits
		limits, note string
	}{
		"good only":           {speeds, nil, above, `{"warn_above":6.6,"fail_above":7.7}`, ""},
		"an outlier":          {append(readingSpeeds(), 560), nil, above, `{"warn_above":6.6,"fail_above":7.7}`, "Left out"},
		"distant bad":         {speeds, []float64{12, 14}, gates.Limits{}, `{"warn_above":6.6,"fail_above":7.7}`, ""},
		"close bad":           {speeds, []float64{7.4, 9}, above, `{"warn_above":6.6,"fail_above":7}`, "little room"},
		"bad below":           {speeds, []float64{1}, gates.Limits{}, `{"warn_below":4.7,"fail_below":3.6}`, ""},
		"bad on a free side":  {speeds, []float64{1}, above, `{"warn_above":6.6,"fail_above":7.7}`, "Add fail_below"},
		"overlap":             {speeds, []float64{5.8, 6.1}, gates.Limits{}, `{"warn_above":6.6,"fail_above":7.7}`, "overlap: 2 of 2"},
		"history at a limit":  {speeds, nil, gates.Limits{FailAbove: new(6.5)}, `{"warn_above":6.6,"fail_above":7.7}`, "looser"},
		"identical":           {slices.Repeat([]float64{0}, 10), nil, above, `{"warn_above":0,"fail_above":0}`, "all 0"},
		"identical, with bad": {slices.Repeat([]float64{1080}, 10), []float64{720}, gates.Limits{}, `{"warn_below":1080,"fail_below":900}`, ""},
		"a rate":              {kept, nil, below, `{"warn_below":0.9,"fail_below":0.8}`, ""},
		"a rate at its bound": {kept, nil, gates.Limits{FailAbove: new(1.0)}, `{"warn_above":1,"fail_above":1}`, "reach 1"},
	} {
		t.Run(name, func(t *testing.T) {
			got := calibrate(t, c.good, c.bad, c.present)
			if limits, _ := json.Marshal(got.Proposed.Limits); string(limits) != c.limits {
				t.Errorf("got %s, want %s", limits, c.limits)
			}
			if notes := strings.Join(got.Notes, "\n"); !strings.Contains(notes, c.note) || c.note == "" && notes != "" {
				t.Errorf("got the notes %q, want %q", notes, c.note)
			}
		})
	}
}

func TestFigures(t *testing.T) {
	got := calibrate(t, []float64{5, 1, 4, 2, 3}, []float64{4.5, 9}, gates.Limits{WarnAbove: new(3.0), FailAbove: new(4.5)})
	if want := (Distribution{5, 1, 2, 3, 4, 5}); *got.Good != want {
		t.Errorf("got %+v, want %+v", *got.Good, want)
	}
	if got.Present.Good != (Tally{3, 1, 1}) || got.Present.Bad != (Tally{0, 1, 1}) {
		t.Errorf("present limits: %+v", got.Present)
	}
	if want := []Bin{{0, 2, 1, 0}, {2, 4, 2, 0}, {4, 6, 2, 1}, {6, 8, 0, 0}, {8, 10, 0, 1}}; !slices.Equal(got.Histogram, want) {
		t.Errorf("got %v, want %v", got.Histogram, want)
	}
}

func TestTooFew(t *testing.T) {
	for _, count := range []int{0, 1, LeastGood - 1} {
		got := calibrate(t, readingSpeeds()[:count], nil, gates.Limits{})
		if got.Proposed != nil || got.Needed != LeastGood-count || !strings.HasPrefix(got.Notes[0], "Too few") {
			t.Errorf("%d samples: %+v", count, got)
		}
	}
}

func TestUnusableValueIsNamed(t *testing.T) {
	for _, value := range []float64{math.NaN(), math.Inf(-1), 1e200} {
		if _, err := Calibrate(readingSpeeds(), []float64{9, value}, gates.Limits{}); err == nil || !strings.Contains(err.Error(), "bad sample 2") {
			t.Errorf("%g: %v", value, err)
		}
	}
}

func TestStudentT(t *testing.T) {
	for _, c := range [][3]float64{{0.05, 9, 1.833}, {0.001, 7, 4.785}, {0.001, 29, 3.396}} {
		if got := studentT(c[0], c[1]); math.Abs(got/c[2]-1) > 0.01 {
			t.Errorf("t(%g, %g) = %g, want %g", c[0], c[1], got, c[2])
		}
	}
}

func TestProposalHoldsItsInvariants(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value := rapid.SampledFrom([]*rapid.Generator[float64]{
			rapid.Float64Range(0, 1), rapid.Float64Range(-50, 50), rapid.Float64Range(-largest, largest),
			rapid.Float64Range(1e9, 1e9+1e-5), rapid.SampledFrom([]float64{0, 0, 0, 0.1, 0.3, 1}),
		}).Draw(t, "source")
		good := rapid.SliceOfN(value, LeastGood, 60).Draw(t, "good")
		bad := rapid.SliceOfN(value, 0, 10).Draw(t, "bad")
		c := calibrate(t, good, bad, gates.Limits{})
		text, err := json.Marshal(c)
		if err != nil {
			t.Fatal(err)
		}
		limits := c.Proposed.Limits
		if limits.FailAbove != nil && *limits.WarnAbove > *limits.FailAbove || limits.FailBelow != nil && *limits.WarnBelow < *limits.FailBelow {
			t.Fatalf("a warn limit is past its fail limit: %s", text)
		}
		if c.Proposed.Good.Rejected != TallyOf(limits, c.Outliers).Rejected {
			t.Fatalf("a usual good sample is rejected: %s", text)
		}
		if c.Proposed.Bad.Rejected != len(bad)-c.Overlap {
			t.Fatalf("a bad sample beyond the good is let through: %s", text)
		}
		var total Bin
		for i, bin := range c.Histogram {
			total.Good, total.Bad = total.Good+bin.Good, total.Bad+bin.Bad
			if bin.To < bin.From || i > 0 && bin.From != c.Histogram[i-1].To {
				t.Fatalf("the bins do not join up: %s", text)
			}
		}
		if total.Good != len(good) || total.Bad != len(bad) || len(c.Histogram) > mostBins+4 {
			t.Fatalf("wrong histogram: %s", text)
		}
	})
}

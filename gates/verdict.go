package gates

import (
	"fmt"
	"slices"
	"strconv"

	"baton/contracts"
	"baton/gates/findings"
)

// Verdict is what a gate's checks made of particular results.
type Verdict struct {
	ID      int64         `json:"id,omitempty"`
	Subject []Judged      `json:"subject"`
	Checks  []CheckResult `json:"checks"`
	// Known says that the ledger had this very verdict already.
	Known bool `json:"known,omitempty"`
}

// Judged is an output that a verdict is bound to.
type Judged struct {
	Stage string `json:"stage"`
	contracts.Stored
}

// Ref spells the output as the language does.
func (j Judged) Ref() string { return j.Stage + "." + j.Name }

// CheckResult is how one check ended.
type CheckResult struct {
	Name       string              `json:"name"`
	Status     Status              `json:"status"`
	Value      *float64            `json:"value,omitempty"`
	Limits     Limits              `json:"limits,omitzero"`
	Message    string              `json:"message,omitempty"`
	Findings   []contracts.Finding `json:"findings,omitempty"`
	Approval   bool                `json:"approval,omitempty"`
	Attempt    int64               `json:"attempt,omitempty"` // of its command
	Definition contracts.Digest    `json:"-"`
}

// Status is the gravest status among the checks. No verdict is not a pass, so a check that did not run fails it.
func (v *Verdict) Status() Status {
	switch {
	case v.has(Broken):
		return Broken
	case v.has(Fail), v.has(NotRun):
		return Fail
	case v.has(Waiting):
		return Waiting
	case v.has(Warn):
		return Warn
	}
	return Pass
}

// Passed reports whether the results may go on. A warning does not hold them.
func (v *Verdict) Passed() bool { return v.Status() == Pass || v.Status() == Warn }

// PassedButForPeople reports whether every check that is not an approval has passed.
func (v *Verdict) PassedButForPeople() bool {
	return !slices.ContainsFunc(v.Checks, func(c CheckResult) bool {
		return !c.Approval && (c.counts() || c.Status == Broken)
	})
}

// With lists the checks that ended with the given status.
func (v *Verdict) With(status Status) []CheckResult {
	var checks []CheckResult
	for _, check := range v.Checks {
		if check.Status == status {
			checks = append(checks, check)
		}
	}
	return checks
}

// Check finds a check's result. One that the verdict lacks did not run.
func (v *Verdict) Check(name string) CheckResult {
	for _, check := range v.Checks {
		if check.Name == name {
			return check
		}
	}
	return CheckResult{Name: name, Status: NotRun}
}

// Values gives the measured value of each check that has one.
func (v *Verdict) Values() map[string]float64 {
	values := map[string]float64{}
	for _, check := range v.Checks {
		if check.Value != nil {
			values[check.Name] = *check.Value
		}
	}
	return values
}

func (v *Verdict) has(status Status) bool {
	return slices.ContainsFunc(v.Checks, func(c CheckResult) bool { return c.Status == status })
}

// counts reports whether the check counts as failing when rounds are compared.
func (c CheckResult) counts() bool { return c.Status == Fail || c.Status == NotRun }

// Summary says in a phrase how the check ended and by how much.
func (c CheckResult) Summary() string {
	switch {
	case c.Value != nil:
		return c.Limits.describe(*c.Value)
	case c.Message != "":
		return c.Message
	case len(c.Findings) == 1:
		return "1 finding"
	case len(c.Findings) > 1:
		return fmt.Sprintf("%d findings", findings.Count(c.Findings))
	}
	return ""
}

func (l Limits) describe(value float64) string {
	for _, bound := range []struct {
		limit *float64
		above bool
		words string
	}{
		{l.FailAbove, true, "above the limit of"}, {l.FailBelow, false, "below the limit of"},
		{l.WarnAbove, true, "above the warning level of"}, {l.WarnBelow, false, "below the warning level of"},
	} {
		if bound.limit == nil || value == *bound.limit || (value > *bound.limit) != bound.above {
			continue
		}
		shown, limit := Number(value), strconv.FormatFloat(*bound.limit, 'f', -1, 64)
		if shown == Number(*bound.limit) {
			// Rounding would make it read "8.5 is above 8.5".
			shown = strconv.FormatFloat(value, 'f', -1, 64)
		}
		return fmt.Sprintf("%s is %s %s", shown, bound.words, limit)
	}
	return Number(value)
}

// Number writes a measured value for people: four significant digits, and no exponent.
func Number(value float64) string {
	if value >= 1000 || value <= -1000 {
		return strconv.FormatFloat(value, 'f', 0, 64)
	}
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'g', 4, 64), 64) // what FormatFloat writes always parses
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}

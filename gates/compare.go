package gates

import (
	"cmp"
	"slices"

	"baton/gates/findings"
)

// Better reports whether a round that ended in after improved on the verdict before it, and why or why not.
// The round is the case's last; the earlier ones tell which findings were seen before.
func (c *Case) Better(after *Verdict) (bool, string) {
	round := c.Rounds[len(c.Rounds)-1]
	was, is := failing(round.Before), failing(after)
	switch {
	case len(is) == 0:
		return true, "no check fails"
	case len(is) < len(was):
		return true, "fewer checks fail"
	case len(is) > len(was):
		return false, "more checks fail"
	case !slices.Equal(was, is):
		return false, "other checks fail instead"
	}
	nearer, further := false, false
	for _, name := range is {
		change := compareDistance(after.Check(name), round.Before.Check(name))
		nearer, further = nearer || change < 0, further || change > 0
	}
	switch {
	case nearer && !further:
		return true, "the same checks fail, but by less"
	case round.Feedback != nil && c.onlyNewFindings(after):
		return true, "the earlier findings are gone"
	case further:
		return false, "the same checks fail, and by more"
	}
	return false, "the same checks fail, by as much"
}

func failing(v *Verdict) []string {
	var names []string
	for _, check := range v.Checks {
		if check.counts() {
			names = append(names, check.Name)
		}
	}
	slices.Sort(names)
	return names
}

// compareDistance orders two results of one check by how far each is from passing.
func compareDistance(a, b CheckResult) int {
	switch {
	case a.Status != b.Status:
		// Running and failing is further along than not running.
		if a.Status == NotRun {
			return 1
		}
		return -1
	case a.Value != nil && b.Value != nil:
		if byValue := cmp.Compare(a.Limits.Excess(*a.Value), b.Limits.Excess(*b.Value)); byValue != 0 {
			return byValue
		}
	}
	return cmp.Compare(findings.Count(a.Findings), findings.Count(b.Findings))
}

// onlyNewFindings reports whether after has findings, none of which the case has seen.
func (c *Case) onlyNewFindings(after *Verdict) bool {
	seen := map[string]bool{}
	for _, round := range c.Rounds {
		for _, identity := range slices.Concat(identities(round.Before), identities(round.After)) {
			seen[identity] = true
		}
	}
	present := identities(after)
	return len(present) > 0 && !slices.ContainsFunc(present, func(identity string) bool { return seen[identity] })
}

func identities(v *Verdict) []string {
	if v == nil {
		return nil
	}
	var all []string
	for _, check := range v.With(Fail) {
		for _, finding := range check.Findings {
			all = append(all, check.Name+"\x00"+finding.Identity())
		}
	}
	return all
}

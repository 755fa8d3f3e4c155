// Package findings reads what a failed check holds against a result, from its report or from its output.
package findings

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"baton/contracts"
)

// Limit is how many findings are kept. One more then counts the rest.
const Limit = 200

// omittedKind marks the finding that counts the rest; the count is its Actual.
const omittedKind = "omitted"

// Count is how many findings a list stands for, those left out past Limit included.
func Count(found []contracts.Finding) int {
	if len(found) == Limit+1 && found[Limit].Kind == omittedKind {
		if omitted, err := strconv.Atoi(found[Limit].Actual); err == nil {
			return Limit + omitted
		}
	}
	return len(found)
}

// Bound holds findings from elsewhere to the same limits as those of a report.
func Bound(found []contracts.Finding) []contracts.Finding {
	var gathered list
	for _, f := range found {
		gathered.add(f)
	}
	return gathered.findings()
}

// Relative takes the folder that a check ran in out of its findings. Many tools print absolute paths, and every
// attempt has a new folder, so without this the same finding would look new in each round.
func Relative(found []contracts.Finding, folder string) []contracts.Finding {
	prefix := strings.TrimSuffix(folder, "/") + "/"
	if prefix == "/" {
		return found
	}
	shorten := strings.NewReplacer("file://"+prefix, "", prefix, "")
	found = slices.Clone(found)
	for i, f := range found {
		found[i].File = strings.TrimPrefix(f.File, prefix)
		found[i].Kind = shorten.Replace(f.Kind)
		found[i].Message = shorten.Replace(f.Message)
	}
	return found
}

// list gathers the first Limit findings. Once it is full an error still takes a warning's place,
// so that a flood of warnings cannot hide what failed the check.
type list struct {
	kept     []contracts.Finding
	warnings []int // indexes in kept, rising
	omitted  int
}

// admit makes room for one more finding, or counts it as left out. Asking first saves building what is not kept.
func (l *list) admit(warning bool) bool {
	if len(l.kept) < Limit {
		return true
	}
	l.omitted++
	if warning || len(l.warnings) == 0 {
		return false
	}
	last := l.warnings[len(l.warnings)-1]
	l.warnings = l.warnings[:len(l.warnings)-1]
	l.kept = slices.Delete(l.kept, last, last+1)
	return true
}

// keep stores a finding that was admitted.
func (l *list) keep(f contracts.Finding, warning bool) {
	if warning {
		l.warnings = append(l.warnings, len(l.kept))
	}
	l.kept = append(l.kept, f)
}

// add admits and keeps a finding that is no mere warning.
func (l *list) add(f contracts.Finding) {
	if l.admit(false) {
		l.keep(f, false)
	}
}

// findings gives what was gathered, fit to be shown and compared.
func (l *list) findings() []contracts.Finding {
	var found []contracts.Finding
	for _, f := range l.kept {
		found = append(found, contracts.Finding{
			Message:  cmp.Or(tidy(f.Message, messageBytes), "failed"),
			File:     strings.TrimPrefix(tidy(f.File, fieldBytes), "./"),
			Line:     max(f.Line, 0),
			Kind:     tidy(f.Kind, fieldBytes),
			Expected: tidy(f.Expected, fieldBytes),
			Actual:   tidy(f.Actual, fieldBytes),
		})
	}
	if l.omitted > 0 {
		found = append(found, contracts.Finding{
			Message: fmt.Sprintf("and %d more", l.omitted),
			Kind:    omittedKind,
			Actual:  strconv.Itoa(l.omitted),
		})
	}
	return found
}

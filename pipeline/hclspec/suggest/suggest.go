// Package suggest words what to write in place of a name that does not exist.
package suggest

import (
	"slices"
	"strings"

	"github.com/agext/levenshtein"
)

// listed is the most names that a hint spells out.
const listed = 12

// Closest gives the name that given is most likely a slip for, or "".
func Closest(given string, names []string) string {
	given = strings.ToLower(given)
	best, least := "", min(max(len(given)/3, 1), 3)+1
	if len(given) > 3 {
		least = max(least, 3) // two swapped letters count as two edits
	}
	for _, name := range names {
		distance := levenshtein.Distance(given, strings.ToLower(name), nil)
		if distance < least || distance == least && best != "" && name < best {
			best, least = name, distance
		}
	}
	return best
}

// Hint is a sentence that offers the closest name, or else a short list of all. Each name is shown after prefix.
// It starts with a space, and is empty when there is nothing useful to say.
func Hint(given, prefix string, names []string) string {
	if name := Closest(given, names); name != "" {
		return " Did you mean " + prefix + name + "?"
	}
	if len(names) == 0 || len(names) > listed {
		return ""
	}
	return " Choose from: " + prefix + strings.Join(slices.Sorted(slices.Values(names)), ", "+prefix) + "."
}

package script

import (
	"slices"
	"strings"
	"testing"
)

// FuzzCompile checks that no script crashes the analysis, and that the code of an accepted one
// is the same whatever its values. It runs nothing.
func FuzzCompile(f *testing.F) {
	for _, s := range spellings {
		f.Add(strings.ReplaceAll(places[len(s.source)%len(places)], "WORD", s.source), "a; b")
	}
	for _, source := range []string{"cat <<E\n§\nE", `sudo sh -co x § §`, `declare -A m=([§]=§)`, `echo $((§))`, `§ §`} {
		f.Add(source, "1")
	}
	f.Fuzz(func(t *testing.T, source, value string) {
		template, problems := Compile(pieces(source, Unknown))
		if (template == nil) == (len(problems) == 0) {
			t.Fatalf("got %v and %v", template, problems)
		}
		if template == nil {
			return
		}
		holes := strings.Count(source, "§")
		_, _ = template.Bind(slices.Repeat([]Value{list(strings.Fields(value)...)}, holes))
		command, err := template.Bind(slices.Repeat([]Value{str(value)}, holes))
		other, otherErr := template.Bind(slices.Repeat([]Value{str("1")}, holes))
		if err == nil && otherErr == nil && (command.Script != other.Script || len(command.Argv) != len(other.Argv)) {
			t.Fatalf("the value changed the code: %+v and %+v", command, other)
		}
	})
}

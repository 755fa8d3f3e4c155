package script

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	_ "baton/contracts/seeded"
)

func awkwardText() *rapid.Generator[string] {
	fragments := []string{
		"a", " ", "  ", "\t", "\n", "\r", "'", `"`, `\`, ";", "&", "|", "$(touch ran)", "`touch ran`", "a[$(touch ran)]",
		"$HOME", "${x}", "*", "?", "[a-z]", "{a,b}", "~", "#", "!", "-n", "--", "=", "(", ")", "}", ">", "%s", "\nE\n",
		"低落", "e\u0301", "\xff", "\xe4\xbd", "\x01", "\x7f",
	}
	return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(fragments), 0, 4), func(parts []string) string {
		return strings.Join(parts, "")
	})
}

// spelling is a way to write one hole in a word, and the text that it puts around the value.
type spelling struct {
	source, before, after string
	escapes               bool // not allowed in backticks
}

var spellings = []spelling{
	{source: `§`}, {source: `"§"`}, {source: `'§'`}, {source: `$'§'`}, {source: `$"§"`},
	{source: `a§b`, before: "a", after: "b"}, {source: `"a §'"`, before: "a ", after: "'"},
	{source: `'" §$x'`, before: `" `, after: "$x"}, {source: `$'\t§\t'`, before: "\t", after: "\t"},
	{source: `$empty§`}, {source: `"$empty§"`}, {source: `${unset:-§}`}, {source: `"${unset:-§}"`},
	{source: `"${unset:-"§"}"`}, {source: `${empty+§}`}, {source: `'$§'`, before: "$"},
	{source: `\§`, escapes: true}, {source: `\\§`, before: `\`, escapes: true}, {source: `"\§"`, before: `\`, escapes: true},
	{source: `'\§'`, before: `\`, escapes: true}, {source: `$'\§'`, before: `\`, escapes: true},
	{source: `$§`, before: "$", escapes: true}, {source: `"$§"`, before: "$", escapes: true},
	{source: `\$§`, before: "$", escapes: true},
}

// places each print WORD between brackets.
var places = []string{
	`printf '[%s]' WORD`, `x=WORD; printf '[%s]' "$x"`, `a=(WORD); printf '[%s]' "${a[@]}"`,
	`for x in WORD; do printf '[%s]' "$x"; done`, `export X=WORD; printf '[%s]' "$X"`,
	`f() { local x=WORD; printf '[%s]' "$x"; }; f`, `X=WORD sh -c 'printf "[%s]" "$X"'`,
	`sh -c 'printf "[%s]" "$@"' sh WORD`, `IFS= read -rd '' x <<< WORD || printf '[%s]' "${x%?}"`,
	`x=WORD; case "$x" in "$x"z) ;; WORD) printf '[%s]' "$x";; esac`,
	`x=WORD; [[ $x == WORD && z$x != WORD ]] && printf '[%s]' "$x"`,
}

// surroundings each print what CODE prints.
var surroundings = []string{
	`( CODE )`, `{ CODE; } | cat`, `if true; then CODE; fi`, `printf %s "$( CODE )"`, `cat <( CODE )`,
	"printf %s \"$(cat <<E@\n$( CODE )\nE@\n)\"", `g@() { CODE; }; g@`, "# it's §\nCODE", `IFS=a; CODE`,
}

func TestValuesReachTheCommandWhole(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "a"), nil, 0o600); err != nil { // for a glob to find
		t.Fatal(err)
	}
	rapid.Check(t, func(t *rapid.T) {
		source, want := "empty=\n", ""
		var values []Value
		for range 4 {
			value := awkwardText().Draw(t, "value")
			s := rapid.SampledFrom(spellings).Draw(t, "spelling")
			code := strings.ReplaceAll(rapid.SampledFrom(places).Draw(t, "place"), "WORD", s.source)
			if value == "" && strings.Contains(code, "case") && strings.HasPrefix(s.source, "${") {
				value = "a" // bash 5.2 matches nothing with the pattern ${unset:-"$empty"}
			}
			if !s.escapes && rapid.Bool().Draw(t, "backticks") {
				code = "y=`" + code + "`; printf %s \"$y\""
			}
			for depth, outer := range rapid.SliceOfN(rapid.SampledFrom(surroundings), 0, 3).Draw(t, "surroundings") {
				code = strings.Replace(strings.ReplaceAll(outer, "@", fmt.Sprint(depth)), "CODE", code, 1)
			}
			source += code + "\n"
			want += "[" + s.before + value + s.after + "]"
			values = append(values, slices.Repeat([]Value{str(value)}, strings.Count(code, "§"))...)
		}
		command := bind(t, source, values...)
		if got, err := run(dir, command); got != want || err != nil {
			t.Fatalf("%s\n got %q, %v\nwant %q", command.Script, got, err, want)
		}
		if _, err := os.Stat(filepath.Join(dir, "ran")); err == nil {
			t.Fatalf("%s\nran a value", command.Script)
		}
	})
}

func TestListsGiveOneWordPerElement(t *testing.T) {
	dir := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		words := rapid.SliceOfN(awkwardText(), 0, 3).Draw(t, "list")
		place := rapid.SampledFrom([]string{
			`printf '[%s]' 0 WORD`, `env printf '[%s]' 0 WORD`, `a=(0 WORD); printf '[%s]' "${a[@]}"`,
			`for x in 0 WORD; do printf '[%s]' "$x"; done`, "printf %s \"`printf '[%s]' 0 WORD`\"",
		}).Draw(t, "place")
		source := strings.Replace(place, "WORD", rapid.SampledFrom([]string{`§`, `"§"`, `'§'`, `$'§'`}).Draw(t, "spelling"), 1)
		want := "[" + strings.Join(append([]string{"0"}, words...), "][") + "]"
		if got, err := run(dir, bind(t, source, list(words...))); got != want || err != nil {
			t.Fatalf("%s\n got %q, %v\nwant %q", source, got, err, want)
		}
	})
}

func TestWhatBashPrints(t *testing.T) {
	const awkward = "a* \"$(b)\" '&\\\nE\n"
	for _, c := range []struct{ source, value, want string }{
		{"cat <<E\n§|'§'|\"§\"|\\§|$§|${u:-§}\nE", awkward, strings.ReplaceAll("§|'§'|\"§\"|\\§|$§|§\n", "§", awkward)},
		{"cat <<-E\n\t§\n\tE", "\tx", "\tx\n"},
		{`echo hi > §; cat < §; ls`, "-a b*", "hi\n-a b*\n"},
		{`x='a*b'; echo "${x#§}" ${x/§/§} "${x%§b}"; y=ab; echo "${y#§}"`, "a*", "b a*b \nab\n"},
		{"x=ab; cat <<E\n${x#§}\nE", "a*", "ab\n"},
		{`[[ a.c =~ ^(§)$ && ! abc =~ § ]] && echo literal`, "a.c", "literal\n"},
		{`x=5; a=(p q); let y=§*2; echo $((x-§)) $y ${a[§+2]} "${x:§}"; [[ § -lt 0 ]]`, "-1", "6 -2 q 5\n"},
		{`declare -A m; m[§]=1; echo "${m[§]}" "${!m[@]}"`, "a[$(b)] c", "1 a[$(b)] c\n"},
		{`§ 2>/dev/null || echo $?`, "x=1", "127\n"},
		{`§ 2>/dev/null || echo $?`, "if", "127\n"},
		{`echo {a,§}`, "b,c", "a b,c\n"},
		{`: §; set -a; env | grep -c secret || :`, "secret", "0\n"},
	} {
		values := slices.Repeat([]Value{str(c.value)}, strings.Count(c.source, "§"))
		if got, err := run(t.TempDir(), bind(t, c.source, values...)); got != c.want || err != nil {
			t.Errorf("%s\n got %q, %v\nwant %q", c.source, got, err, c.want)
		}
	}
}

func TestShortAndLongScriptsRunAlike(t *testing.T) {
	for _, size := range []int{1, 50_000} {
		value := strings.Repeat("a\n", size)
		dir := t.TempDir()
		got, err := run(dir, bind(t, "x=§\necho $0 $# ${#x} $LINENO\nfalse | true\necho went on", str(value)))
		if want := fmt.Sprintf("bash 0 %d 2\n", len(value)); got != want || err == nil {
			t.Errorf("got %q, %v; want %q and a failure", got, err, want)
		}
		if files, _ := os.ReadDir(dir); (len(files) == 1) != (size > 1) {
			t.Errorf("a value of %d lines left %d files", size, len(files))
		}
		if got, _ := run(dir, bind(t, ": §\n\necho $nothing", str(value))); !strings.HasPrefix(got, "bash: line 3: nothing") {
			t.Errorf("got %q", got)
		}
	}
}

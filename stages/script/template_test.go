package script

import (
	"errors"
	"slices"
	"strings"
	"testing"
)

func TestRefusedWhateverTheValue(t *testing.T) {
	for want, sources := range map[refusal][]string{
		valueAsCode: {
			`eval §`, `eval "echo '§'"`, `command eval §`, `builtin -- eval x§`, `\eval §`, `"ev"al §`, `eval "$(tool §)"`,
			`sh -c §`, `/bin/bash -euo pipefail -c "echo §"`, `bash --norc -lc 'echo §'`, `bash -c -- §`, `"$SHELL" -c §`,
			`env A=1 sh -c §`, `sudo -u x timeout 5 bash -c §`, `xargs -n1 sh -c "x §"`, `find . -exec sh -c "x §" \;`,
			`docker run img sh -c §`, `uv run bash -c §`, `exec zsh -c §`, `su me -c §`, `flock lock -c §`, `env -S §`,
			`find § -exec sh -c 'echo {}' \;`, `trap "rm §" EXIT`, `trap -- § EXIT`, `alias x=§`, `mapfile -C § x`, `PS4=§`,
			`x=§; eval "$x"`, `x=§; y=a$x; sh -c "$y"`, `f() { eval "$1"; }; f §`, `for x in §; do eval $x; done`,
			`x=§; echo "${x@P}"`, `read -r x <<< §; eval "$x"`, `printf -v x %s §; eval "$x"`, `set -- §; eval "$@"`,
		},
		valueAsInput: {
			"bash <<EOF\necho §\nEOF", `sh <<< §`, `echo § | sh`, `echo § | tr a b | sudo bash -s`, `bash <(echo §)`,
			`source <(echo §)`, `. /dev/stdin <<< §`, `{ bash; } <<< §`, `bash < <(echo §)`, `echo § > >(sh)`,
			`f() { sh; }; f <<< §`, `exec <<< §; sh`, `echo § | xargs -I{} sh -c 'echo {}'`, `ssh host bash <<< §`,
		},
		valueAsName: {
			`declare §`, `export "§=1"`, `local -n r=§`, `printf -v § x`, `printf -v§ x`, `read -r §`, `read -a §`,
			`unset §`, `[[ -v § ]]`, `test -v §`, `[ ! -v § ]`, `x=§; echo ${!x}`, `getopts a §`, `wait -p §`, `mapfile §`,
		},
		valueAsArray: {`declare -a x=§`, `x=(); declare x=§`, `declare -A "x=§"`},
		notInteger: {
			`echo $((§ + 1))`, `echo $[§]`, `((§))`, `let x=§`, `let "x = § + 1"`, `[[ § -eq 1 ]]`, `[[ 1 -lt "§" ]]`, `a[§]=1`,
			`echo ${a[§]}`, `a=([§]=1)`, `declare -i n=§`, `declare -i n; n=§`, `echo ${x:§}`, `echo ${x:0:§}`, `RANDOM=§`,
			`for ((i = 0; i < §; i++)); do :; done`, `n=§; echo $((n))`, `n=§; [[ n -gt 1 ]]`, `echo $(($(echo §)))`,
			`f() { echo $(($1)); }; f §`, `echo § | while read n; do ((n)); done`, "cat <<E\n$((§))\nE",
			`declare -A m; k=§; ((m[$k]++))`, `n=§; declare -i m=n`,
		},
		notDescriptor:      {`echo >&§`},
		quotedHereDocument: {"cat <<'E'\n§\nE", "cat <<\\E\n§\nE", "cat <<E\"O\"F\n§\nEOF"},
		unsupportedPlace:   {`export §=1`, `echo ${§}`, `for § in a; do :; done`, `§() { :; }`, `echo @(§)`},
		escapeBeforeValue:  {"echo `echo \\§`", "echo `echo $§`"},
		braceRange:         {`echo {1..§}`},
		insideExpansion:    {`echo ${x:=§}`, `echo ${x:-'§'}`, `echo "${x/a/§}"`, `echo "${x:-'§'}"`},
		exportedFunction:   {`f() { echo §; }; export -f f`},
	} {
		for _, source := range sources {
			_, problems := Compile(pieces(source, String))
			if len(problems) != 1 || problems[0].Summary != want.summary || problems[0].Hole != 0 {
				t.Errorf("%s\n got %+v\nwant %s", source, problems, want.summary)
			}
		}
	}
}

func TestEverydayScriptsAreAccepted(t *testing.T) {
	for _, source := range []string{
		`sh -c 'echo "$1"' sh §`, `bash § §`, `bash tool.sh -c §`, `source §`, `bash tool.sh <<< §`, `echo § | sh -c cat`,
		`find § -exec sh -c 'echo "$1"' sh {} \;`, `grep sh -c §`, `echo § | grep -w bash`, `tool --shell bash <<< §`,
		`x=§; trap 'rm "$x"' EXIT`, `n=$(wc -l < §); echo $((n + 1))`, `[ "$(stat -c %s §)" -gt 0 ]`, `[ § -eq 1 ]`,
		`[[ $(tool §) -gt 3 ]]`, `export A=§ "B=§"`, `f() { local x=§; echo "$x"; }; f`, `read -r -p § x`, `printf -v x %s §`,
		`declare -A m; m[§]=1; echo "${m[§]}"`, `x=§; echo $((${#x} + 1))`, `a=(§); for i in "${!a[@]}"; do echo $((i)); done`,
		`command -v §`, `env §=§ tool`, `python3 -c 'import sys' §`, `ssh § uptime`, `eval "$(tool init)"; tool §`,
		"#!/usr/bin/env bash\ntool §", `f() { echo "$1"; }; export -f f; f §`, `ENV=§ tool`, `echo § | sudo tee file`,
	} {
		if _, problems := Compile(pieces(source, String)); len(problems) > 0 {
			t.Errorf("%s: %+v", source, problems)
		}
	}
}

func TestScriptProblems(t *testing.T) {
	for source, want := range map[string]Problem{
		"a\nb 'c":                     {Line: 2, Summary: "not valid bash"},
		"cat <<§\nx\n":                {Line: 1, Summary: "delimiter"},
		" # nothing\n":                {Summary: "empty"},
		"a\x00":                       {Summary: "NUL"},
		"echo $__baton_0":             {Summary: "reserved"},
		"#!/usr/bin/python3\nx":       {Line: 1, Summary: "#!"},
		strings.Repeat("a ", 1<<20):   {Summary: "1 MiB"},
		strings.Repeat("$(", 400_000): {Summary: "too deeply"},
	} {
		_, problems := Compile(pieces(source, String))
		if len(problems) != 1 || problems[0].Line != want.Line || !strings.Contains(problems[0].Summary, want.Summary) {
			t.Errorf("%.30q: got %+v, want %+v", source, problems, want)
		}
	}
}

func TestAllProblemsAtOnce(t *testing.T) {
	_, problems := Compile(pieces("echo $((§))\necho §\neval §", String))
	want := []Problem{*notInteger.at(0, 1), *valueAsCode.at(2, 3)}
	if !slices.Equal(problems, want) {
		t.Errorf("got %+v", problems)
	}
}

func TestListNeedsAWordOfItsOwn(t *testing.T) {
	for _, source := range []string{
		`tool -x§`, `tool "a §"`, `x=§`, `tool > §`, `cat <<< §`, "cat <<E\n§\nE", `[[ -f § ]]`, `case § in esac`, `tool ""§`, `tool §$x`,
	} {
		if _, problems := Compile(pieces(source, List)); len(problems) != 1 || problems[0].Summary != listInWord.summary {
			t.Errorf("%s: got %+v", source, problems)
		}
		if _, err := compile(t, source).Bind([]Value{list("a")}); !isRefusal(err, listInWord) {
			t.Errorf("%s: got %v", source, err)
		}
	}
}

func isRefusal(err error, want refusal) bool {
	problem, ok := errors.AsType[*Problem](err)
	return ok && problem.Summary == want.summary
}

func TestRefusedOnceTheValueIsKnown(t *testing.T) {
	for _, c := range []struct {
		source string
		values []Value
		want   refusal
	}{
		{`tool §`, []Value{str("a\x00")}, nulByte},
		{`echo $((§))`, []Value{str("a[$(id)]")}, notInteger},
		{`echo $((§))`, []Value{str("010")}, notInteger},
		{`echo $((§))`, []Value{{Integer, []string{"99999999999999999999"}}}, notInteger},
		{`for n in §; do echo $((n)); done`, []Value{list("1", "x")}, notInteger},
		{`§ § > out`, []Value{str("eval"), str("id")}, notProgram},
		{`ev§ id > out`, []Value{str("al")}, notProgram},
		{`command § id`, []Value{str("eval")}, notProgram},
		{`§ cd > out`, []Value{str("builtin")}, notProgram},
		{`f() { :; }; §`, []Value{str("f")}, notProgram},
		{`x=§; "$x" id`, []Value{str("eval")}, notProgram},
		{`§ eval § > out`, []Value{list(), str("id")}, valueAsCode},
		{`§ -c §`, []Value{str("/bin/sh"), str("id")}, valueAsCode},
		{`bash § §`, []Value{str("-c"), str("id")}, valueAsCode},
		{`timeout 1 §`, []Value{list("sh", "-c", "id")}, valueAsCode},
		{`§ <<< §`, []Value{str("sh"), str("id")}, valueAsInput},
		{`printf § x`, []Value{str("-va[$(id)]")}, notOperand},
		{`x=§; printf "$x" y`, []Value{str("-va[$(id)]")}, notOperand},
		{`[ § ]`, []Value{list("-v", "a[$(id)]")}, valueAsName},
		{`ssh -p 22 host rm §`, []Value{str("a; id")}, notInert},
		{`§`, []Value{list()}, emptyCommand},
	} {
		if _, err := compile(t, c.source).Bind(c.values); !isRefusal(err, c.want) {
			t.Errorf("%s with %q: got %v, want %s", c.source, c.values, err, c.want.summary)
		}
	}
}

func TestHarmlessValuesPassTheSameChecks(t *testing.T) {
	bind(t, `log() { "$@"; }; log tool §`, str("eval"))
	bind(t, `c=(tool §); c+=(§); "${c[@]}"`, str("eval"), str("set"))
	bind(t, `ssh host restart §`, str("web-1.service"))
	bind(t, `ssh host rm "$(printf %q §)"`, str("a; id"))
	bind(t, `tool § § §`, str("sh"), str("-c"), str("id"))
}

func TestPlainCommandsSkipTheShell(t *testing.T) {
	for source, want := range map[string][]string{
		"tool § --x=§ # note\n":            {"tool", "a b", "--x=a b"},
		`"my tool" '§' "\"§\x" \; '' {} [`: {"my tool", "a b", `"a b\x`, ";", "", "{}", "["},
		"§ a \\\n  b$§":                    {"a b", "a", "b$a b"},
		`true`:                             {"true"},
	} {
		values := slices.Repeat([]Value{str("a b")}, strings.Count(source, "§"))
		if got := bind(t, source, values...); !slices.Equal(got.Argv, want) || got.Script != "" {
			t.Errorf("%s: got %+v", source, got)
		}
	}
	for _, source := range []string{
		`echo a`, `cd a`, `tool *`, `tool [ab]`, `tool {a,b}`, `tool ~`, `tool a=~`, `tool $A`, `A=1 tool`, `tool > a`, `! tool`,
		`tool &`, `a; b`, `a | b`, `tool $'\n'`, `time tool`, `tool $(a b)`, "tool a\rb", `true --help`,
	} {
		if got := bind(t, source); got.Argv != nil {
			t.Errorf("%s: got %q", source, got.Argv)
		}
	}
}

func TestWords(t *testing.T) {
	source := "A=a.cfg ./tool § --in=§ $X/no §/*.txt '*' < in.txt > out.txt <<E\nbody.txt $(cat b.txt)\nE\n" +
		"for f in c.txt; do [[ -f d.txt ]]; done"
	got := bind(t, source, list("x", "y"), str("z"), str("d[1]")).Words
	want := []string{"*", "--in=z", "./tool", "a.cfg", "b.txt", "c.txt", "cat", "d.txt", `d\[1\]/*.txt`, "in.txt", "x", "y", "z"}
	if slices.Sort(got); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestPatternsAndTargets(t *testing.T) {
	got := bind(t, `cat a/*.txt 'b/*.txt' § n --log=./l >n 2>>§ &>$X/y`, str("c/*"), str("l"))
	if !slices.Equal(got.Patterns, []string{"a/*.txt"}) || !slices.Equal(got.Targets, []string{"n", "l"}) ||
		!slices.Equal(got.Words, []string{"cat", "a/*.txt", "b/*.txt", "c/*", "--log=./l"}) {
		t.Errorf("got %+v", got)
	}
}

func TestText(t *testing.T) {
	got := bind(t, `tool § "a §" 'b §' > §`, list("x", "y z"), str(`$"`), str("it's"), str("out.txt")).Text
	if want := `tool x 'y z' "a \$\"" 'b it'\''s' > out.txt`; got != want {
		t.Errorf("got %s", got)
	}
}

func TestLists(t *testing.T) {
	value := Piece{Hole: true}
	if got := CheckList([]Piece{{Text: "timeout"}, value, {Text: "sh"}, {Text: "-c"}, value}); len(got) != 1 || got[0].Hole != 1 {
		t.Errorf("a value as code: got %+v", got)
	}
	if got := CheckList([]Piece{{Text: "sh"}, {Text: "-c"}, {Text: `echo "$1"`}, {Text: "sh"}, value}); got != nil {
		t.Errorf("a value after the code: got %+v", got)
	}
	if got := CheckList(nil); len(got) != 1 {
		t.Errorf("an empty list: got %+v", got)
	}
	for _, words := range [][]string{nil, {""}, {"a", "\x00"}} {
		if _, err := FromList(words); err == nil {
			t.Errorf("%q was accepted", words)
		}
	}
}

func TestFieldsTellCommandsApart(t *testing.T) {
	seen := map[string]bool{}
	for _, c := range []Command{
		{Argv: []string{"a", "b"}}, {Argv: []string{"a b"}}, {Argv: []string{"script", "a"}}, {Script: "a"},
		{Script: "a", Values: []Value{str("b")}}, {Script: "a", Values: []Value{list("b")}},
		{Script: "a", Values: []Value{list("b", "0")}}, {Script: "a", Values: []Value{list("b"), list()}},
	} {
		key := strings.Join(c.Fields(), "\x00")
		if seen[key] {
			t.Errorf("%+v has the fields of another command", c)
		}
		seen[key] = true
	}
}

func BenchmarkPlain(b *testing.B) {
	source := pieces("scripts/edit.py § § --pad §", String)
	values := []Value{str("in/video.mp4"), str("in/text.txt"), str("0.1")}
	b.Run("Compile", func(b *testing.B) {
		for b.Loop() {
			Compile(source)
		}
	})
	b.Run("Bind", func(b *testing.B) {
		template, _ := Compile(source)
		for b.Loop() {
			if _, err := template.Bind(values); err != nil {
				b.Fatal(err)
			}
		}
	})
}

package hclspec_test

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	_ "baton/contracts/seeded"
	"baton/pipeline"
	"baton/pipeline/hclspec"
	"baton/pipeline/hclspec/functions"
	"baton/pipeline/hclspec/schema"
)

// evaluate gives an expression's value as HCL.
func evaluate(t *testing.T, expression string) string {
	t.Helper()
	dir := project(t, "stage \"a\" {\n params = { p = "+expression+" }\n run = \"x\"\n}",
		"notes/a.txt", "one\n", "notes/b.txt", "", "hello.tpl", "Hello, ${upper(who.name)}!")
	return resolve(t, load(t, hclspec.Options{Dir: dir, Environ: []string{"USER=ada"}}), "a", results(t)).Params["p"]
}

func doc(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile("../../docs/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// The examples in the manual are the tests of the functions.
func TestEveryFunctionHasAnExampleThatHolds(t *testing.T) {
	page, examples := doc(t, "functions.md"), ""
	for _, row := range regexp.MustCompile("(?m)^\\| `([^`]+)` \\| `([^`]+)` \\|").FindAllStringSubmatch(page, -1) {
		examples += " " + row[1]
		if got := evaluate(t, row[1]); got != row[2] {
			t.Errorf("%s is %s, but the manual says %s", row[1], got, row[2])
		}
	}
	for _, name := range functions.Names() {
		if !strings.Contains(examples, " "+name+"(") && (!functions.IsMeasure(name) || !strings.Contains(page, "`"+name+"(")) {
			t.Errorf("docs/functions.md has no example of %s", name)
		}
	}
}

func TestTheManualHasEveryName(t *testing.T) {
	page := doc(t, "language.md")
	var visit func(block *schema.Block)
	visit = func(block *schema.Block) {
		for _, attribute := range block.Attributes {
			if !strings.Contains(page, "`"+attribute.Name+"`") {
				t.Errorf("docs/language.md lacks %s of %s", attribute.Name, block.Name)
			}
		}
		for _, nested := range block.Blocks {
			if !strings.Contains(page, "`"+nested.Name) {
				t.Errorf("docs/language.md lacks the block %s", nested.Name)
			}
			visit(nested)
		}
	}
	visit(schema.File())
	for _, root := range schema.Roots() {
		if !strings.Contains(page, "`"+root.Name) {
			t.Errorf("docs/language.md lacks the name %s", root.Name)
		}
	}
}

func TestNumbersAreSpelledAsFloat64(t *testing.T) {
	for expression, want := range map[string]string{
		`0.1 + 0.2`:                   "0.3",
		`0.1 + 0.2 == 0.3`:            "true",
		`"x${1 / 3}"`:                 `"x0.3333333333333333"`,
		`join(",", [1 / 3, 1e6])`:     `"0.3333333333333333,1000000"`,
		`jsonencode({ a = 0.1 * 3 })`: `"{\"a\":0.3}"`,
		`ceil(0.1 * 30)`:              "3",
		`0.0000001`:                   "0.0000001",
		`12345678901234567890`:        "12345678901234567890",
		`-0`:                          "0",
	} {
		equal(t, evaluate(t, expression), want)
	}
}

func TestANumberReachesACommandUnchanged(t *testing.T) {
	def := loadText(t, gated(`
  check "c" {
    value      = 1
    fail_above = 0
  }
  fix "f" { set = { p = check.c.value } }`))
	rapid.Check(t, func(rt *rapid.T) {
		f := rapid.Float64Range(-1e15, 1e15).Draw(rt, "f")
		fix := pipeline.AppliedFix{Gate: def.Gates[0].Addr, Fix: "f", Values: map[string]float64{"c": f}}
		if got, want := resolve(t, def, "a", &world{}, fix).Command.Argv[1], strconv.FormatFloat(f, 'f', -1, 64); got != want && f != 0 {
			rt.Fatalf("got %s, want %s", got, want)
		}
	})
}

func TestParamsAreSpelledSoThatTheyReadBack(t *testing.T) {
	for _, written := range []string{`"a\"b\\c\n\u0001 $${x} %%{y} 中"`, `{ "a b" = [1, null], "for" = {}, z = true }`} {
		equal(t, evaluate(t, written), written)
	}
}

// FuzzLoad checks that no definition makes the loader or the evaluator panic.
func FuzzLoad(f *testing.F) {
	for _, mistake := range mistakes[:20] {
		f.Add(strings.ReplaceAll(mistake.definition, "|", "\n"))
	}
	f.Add(gated(`fix "f" { set = { p = [for k, v in { a = 1 } : "${k}${v}"][0] } }`))
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, definition string) {
		write(t, dir, "baton.hcl", fmt.Sprint(header, definition))
		def, report := hclspec.Load(hclspec.Options{Dir: dir, AllowUnset: true})
		if (def == nil) != report.Diagnostics.HasErrors() {
			t.Fatalf("the definition and the report disagree: %q", messages(report))
		}
		if def != nil {
			for _, stage := range def.Stages {
				if task, err := def.Evaluator.Stage(t.Context(), stage.Addr, nil, &world{}); (task == nil) == (err == nil) {
					t.Fatalf("got %v and %v", task, err)
				}
			}
		}
	})
}

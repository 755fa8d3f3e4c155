package hclspec_test

import (
	"errors"
	"strings"
	"testing"

	"baton/contracts"
	"baton/gates"
	"baton/gates/measure"
	"baton/pipeline"
	"baton/pipeline/hclspec"
	"baton/stages"
)

func gated(text string) string {
	return `
stage "a" {
  params = { p = 0.1 }
  output "o" {
    file    = "a.srt"
    publish = "out.srt"
  }
  run = "x ${param.p}"
}
gate "g" {
  guards = [stage.a]
` + text + "\n}\n"
}

func checkTask(t *testing.T, def *pipeline.Definition, name string, w *world) *pipeline.CheckTask {
	t.Helper()
	task, err := def.Evaluator.Check(t.Context(), def.Gates[0].Addr, name, w)
	if err != nil {
		t.Fatal(err)
	}
	return task
}

func TestAChecksCommand(t *testing.T) {
	def := loadText(t, gated(`
  check "lint" { run = "lint ${stage.a.o} --junit ${report}" }
  check "world" { run = "ping" }
  check "off" {
    when = file(stage.a.o) == "x"
    run  = "x"
  }
  check "ask" { approve = "Is ${file(stage.a.o)} good?" }`))
	w := results(t, "stage.a.o", "this")
	task := checkTask(t, def, "lint", w).Task
	equal(t, task.Command.Argv, []string{"lint", "in/stage.a.o.srt", "--junit", task.Outputs[0].At})
	equal(t, task.Inputs[0].Members, []pipeline.Member{{At: "in/stage.a.o.srt", From: new(ref("a", "o"))}})
	equal(t, task.Inputs[0].Read, stages.ReadWaived)
	equal(t, []bool{task.Outputs[0].Report, task.Cache.Enabled, checkTask(t, def, "world", w).Task.Cache.Enabled}, []bool{true, true, false})
	equal(t, checkTask(t, def, "off", w), &pipeline.CheckTask{Skip: true})
	equal(t, checkTask(t, def, "ask", w), &pipeline.CheckTask{Question: "Is this good?", Show: []pipeline.OutputRef{ref("a", "o")}})

	_, err := def.Evaluator.Check(t.Context(), def.Gates[0].Addr, "lint", results(t))
	if _, ok := errors.AsType[*pipeline.SkippedError](err); !ok {
		t.Errorf("got %v for the output of a skipped stage", err)
	}
}

func TestObservations(t *testing.T) {
	def := loadText(t, gated(`
  check "value" {
    run        = "x"
    value      = jsondecode(stdout).n
    fail_above = 0.1 + 0.2
    warn_below = length(file(stage.a.o)) / -4
    findings   = ["plain", { message = "placed", file = "f", line = 2, expected = 1 }]
  }
  check "assert" {
    run     = "x"
    assert  = stdout == "ok"
    message = "got ${jsondecode(stdout).why}"
  }`))
	w := results(t, "stage.a.o", "ab")
	equal(t, def.Gates[0].Checks[0].Limits, gates.Limits{FailAbove: new(0.3)})
	equal(t, observe(t, def, "value", `{"n": 0.3}`, w), &pipeline.Observation{
		Value: new(0.3), Limits: gates.Limits{FailAbove: new(0.3), WarnBelow: new(-0.5)},
		Findings: []contracts.Finding{{Message: "plain"}, {Message: "placed", File: "f", Line: 2, Expected: "1"}},
	})
	equal(t, observe(t, def, "assert", "ok\n", w), &pipeline.Observation{Assert: new(true)})
	equal(t, observe(t, def, "assert", `{"why": "no"}`, w), &pipeline.Observation{Assert: new(false), Message: "got no"})
	for _, stdout := range []string{`{"n": "many"}`, `{"n": null}`, `{"n": "Inf"}`, ""} {
		_, err := def.Evaluator.Observe(t.Context(), def.Gates[0].Addr, "value", stdout, w)
		wantError(t, err, "baton.hcl:15")
	}
}

func TestMeasuresAreAskedOnlyForWhatIsUsed(t *testing.T) {
	def := loadText(t, `locals { figures = table(stage.a.o) }`+gated(`
  check "some" { assert = local.figures.rows == 3 && local.figures.columns.x.null_rate == 0.1 }
  check "whole" { assert = lookup(table(stage.a.o), "duplicate_rate", 0) == 0.5 && table(stage.a.o).rows == 3 }
  check "lazy" { assert = file(stage.a.o) == "" ? true : table(stage.a.o).rows > 0 }`))
	for check, want := range map[string][][]string{"some": {{"rows", "columns", "x", "null_rate"}}, "whole": {{"rows"}, nil}, "lazy": nil} {
		w := results(t, "stage.a.o", "")
		w.figures = map[string]string{"table": `{"rows": 3, "duplicate_rate": 0.5, "columns": {"x": {"null_rate": 0.1}}}`}
		equal(t, observe(t, def, check, "", w).Assert, new(true))
		var fields [][]string
		for _, asked := range w.asked {
			fields = append(fields, asked.Fields)
			equal(t, asked.Files, []measure.File{{Path: w.results["stage.a.o"], Label: "stage.a.o"}})
		}
		equal(t, fields, want)
	}
}

func TestTryDoesNotHideAToolFault(t *testing.T) {
	def := loadText(t, `locals { seconds = media(stage.a.o).duration }`+gated(`
  check "try" { assert = try(local.seconds, 0) == 0 }
  check "can" { assert = !can(media(stage.a.o)) || false }
  check "loop" { assert = try([for o in [stage.a.o] : media(o).fps][0], 0) == 0 }`))
	for _, check := range []string{"try", "can", "loop"} {
		w := results(t, "stage.a.o", "")
		w.fault = errors.New("not a video")
		equal(t, observe(t, def, check, "", w).Assert, new(true))

		w.fault = &measure.ToolError{}
		_, err := def.Evaluator.Observe(t.Context(), def.Gates[0].Addr, check, "", w)
		if _, ok := errors.AsType[*measure.ToolError](err); !ok {
			t.Errorf("check.%s: got %v, want the tool's fault", check, err)
		}
	}
}

func TestSetsBuildOnEachOther(t *testing.T) {
	def := loadText(t, gated(`
  check "c" {
    value      = 1
    fail_above = 0
  }
  fix "more" {
    set    = { p = param.p + check.c.value }
    repeat = 7
  }
  fix "other" {
    on  = [check.exit]
    run = "y ${param.p}"
  }`))
	gate := def.Gates[0]
	equal(t, gate.Rounds, 8)
	equal(t, [][]string{gate.Fixes[0].On, gate.Fixes[0].Sets, gate.Fixes[1].On}, [][]string{{"contract", "c"}, {"p"}, {"exit"}})
	more := pipeline.AppliedFix{Gate: gate.Addr, Fix: "more", Values: map[string]float64{"c": 0.2}}
	equal(t, resolve(t, def, "a", results(t), more).Command.Argv, []string{"x", "0.3"})
	equal(t, resolve(t, def, "a", results(t), more, pipeline.AppliedFix{Gate: gate.Addr, Fix: "other"}, more).Command.Argv, []string{"y", "0.5"})
	_, err := def.Evaluator.Stage(t.Context(), pipeline.StageAddress("a"), []pipeline.AppliedFix{{Gate: gate.Addr, Fix: "more"}}, results(t))
	wantError(t, err, "check.c gave no value")
}

func TestDigests(t *testing.T) {
	base := `
variable "v" { default = 1 }
variable "other" { default = 1 }
locals { l = var.v * 2 }` + gated(`
  check "c" {
    value      = length(file(stage.a.o)) + length(file("expected.txt"))
    fail_above = local.l
  }
  fix "f" {
    set    = { p = local.l }
    run    = "sh tools/other.sh ${param.p}"
    uses   = ["lib/*"]
    repeat = 1
  }`)
	digests := func(definition string, files ...string) [3]contracts.Digest {
		dir := project(t, definition, "tools/other.sh", "a", "lib/x", "a", "expected.txt", "a")
		write(t, dir, files...)
		gate := load(t, hclspec.Options{Dir: dir}).Gates[0]
		return [3]contracts.Digest{gate.Checks[0].Digest, gate.Fixes[0].Digest, gate.Fixes[0].Variant}
	}
	before := digests(base)
	for _, c := range []struct {
		old, new string
		files    []string
		changes  [3]bool // the check's digest, the fix's digest, its variant
	}{
		{old: "{ p = local.l }", new: "{\n# why\np = (local.l),\n}"},
		{old: "fail_above = local.l", new: "\nfail_above = local.l // why"},
		{old: `"other" { default = 1`, new: `"other" { default = 2`},
		{old: `"v" { default = 1`, new: `"v" { default = 2`, changes: [3]bool{true, false, true}},
		{old: "var.v * 2", new: "var.v + 1", changes: [3]bool{true, true, true}},
		{old: "fail_above", new: "warn_above", changes: [3]bool{true, false, false}},
		{old: "repeat = 1", new: "repeat = 2", changes: [3]bool{false, false, true}},
		{old: "sh tools", new: "bash tools", changes: [3]bool{false, true, true}},
		{files: []string{"tools/other.sh", "b"}, changes: [3]bool{false, true, true}},
		{files: []string{"lib/y", "a"}, changes: [3]bool{false, true, true}},
		{files: []string{"expected.txt", "b"}, changes: [3]bool{true, false, false}},
	} {
		after := digests(strings.Replace(base, c.old, c.new, 1), c.files...)
		if changes := [3]bool{after[0] != before[0], after[1] != before[1], after[2] != before[2]}; changes != c.changes {
			t.Errorf("%q %q: changes are %v, want %v", c.new, c.files, changes, c.changes)
		}
	}
}

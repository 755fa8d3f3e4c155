package hclspec_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"baton/contracts"
	"baton/gates"
	"baton/pipeline"
	"baton/pipeline/hclspec"
	"baton/stages"
)

func talk(t *testing.T, change func(string) string) *pipeline.Definition {
	t.Helper()
	text, err := os.ReadFile("testdata/talk/baton.hcl")
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	write(t, dir, "baton.hcl", change(string(text)), "my talk.MOV", "video")
	return load(t, hclspec.Options{Dir: dir, Vars: []string{"video=my talk.MOV"}})
}

func same(text string) string { return text }

func TestAnOrdinaryPipeline(t *testing.T) {
	def := talk(t, same)
	equal(t, def.Name, "talk")
	equal(t, def.Variables, map[string]string{"video": `"my talk.MOV"`})
	equal(t, def.Tools, []string{".venv", "venv", "node_modules"})
	equal(t, def.Stages[1].Outputs[0].Supersedes, []pipeline.OutputRef{ref("transcribe", "text")})
	equal(t, def.Stages[2].Reads, []pipeline.OutputRef{ref("proofread", "text")})

	gate := def.Gates[0]
	equal(t, []int{gate.Rounds, gate.Stall}, []int{5, 2})
	equal(t, gate.Checks[0].Limits, gates.Limits{WarnAbove: new(6.5), FailAbove: new(8.5)})
	equal(t, []pipeline.CheckKind{gate.Checks[0].Kind, gate.Checks[1].Kind}, []pipeline.CheckKind{pipeline.CheckValue, pipeline.CheckFindings})
	equal(t, gate.Fixes[0].Stage, pipeline.StageAddress("edit"))

	w := results(t, "stage.transcribe.text", "a", "stage.proofread.text", "b", "stage.edit.cut", "c", "stage.edit.subtitles", "d")
	task := resolve(t, def, "edit", w, pipeline.AppliedFix{Gate: gate.Addr, Fix: "keep_pauses"}, pipeline.AppliedFix{Gate: gate.Addr, Fix: "natural_tempo"})
	equal(t, task.Command.Argv, []string{"scripts/edit.py", "in/video.MOV", "in/text.txt", "--pad", "0.4", "--tempo", "1"})
	equal(t, task.Params, map[string]string{"pad": "0.4", "tempo": "1"})
	equal(t, task.Inputs[0].Members, []pipeline.Member{{At: "in/video.MOV", Path: "my talk.MOV"}})
	equal(t, task.Inputs[1].Members, []pipeline.Member{{At: "in/text.txt", From: new(ref("proofread", "text"))}})
	equal(t, []stages.ReadRule{task.Inputs[0].Read, task.Inputs[1].Read}, []stages.ReadRule{stages.ReadAny, stages.ReadEach})
	equal(t, task.Cache, pipeline.Cache{Enabled: true})
	equal(t, task.Retry, pipeline.Retry{Attempts: 1})
	equal(t, resolve(t, def, "camera", w).Outputs[0].Publish, "out/my talk.mp4")

	w.figures = map[string]string{"subtitles": `{"max_cps": 8.5}`, "lost_edits": `[{"message": "cloud", "line": 3}]`}
	equal(t, observe(t, def, "reading_speed", "", w).Value, new(8.5))
	equal(t, observe(t, def, "corrections", "", w).Findings, []contracts.Finding{{Message: "cloud", Line: 3}})
}

func TestHowAFileWasSavedChangesNothing(t *testing.T) {
	withScript := func(text string) string {
		return strings.Replace(text, "set = { tempo = 1.0 }", "run = <<-EOT\n  a ${input.video} ${input.text}\n  b ${output.cut}\nEOT", 1)
	}
	summary := func(def *pipeline.Definition) string {
		gate := def.Gates[0]
		task := resolve(t, def, "edit", results(t, "stage.proofread.text", ""), pipeline.AppliedFix{Gate: gate.Addr, Fix: "natural_tempo"})
		return fmt.Sprint(task.Command, gate.Checks[0].Digest, gate.Fixes[1].Digest, gate.Fixes[1].Variant, gate.Fixes[1].Source)
	}
	saved := talk(t, func(text string) string { return "\uFEFF" + strings.ReplaceAll(withScript(text), "\n", "\r\n") })
	equal(t, summary(saved), summary(talk(t, withScript)))
}

func TestFilesAreReadInOrderOfName(t *testing.T) {
	def := loadText(t, `stage "main" { run = "true" }`,
		"z.baton.hcl", `stage "z" { run = "true" }`, "a.baton.hcl", `stage "a" { run = "true" }`, ".#a.baton.hcl", "a lock", "other.hcl", "not ours")
	var sources []string
	for _, stage := range def.Stages {
		sources = append(sources, stage.Source.String())
	}
	equal(t, sources, []string{"a.baton.hcl:1", "baton.hcl:1", "z.baton.hcl:1"})
}

func TestSettings(t *testing.T) {
	def := load(t, hclspec.Options{Environ: []string{"MY_PASSWORD=from-env"}, Dir: project(t, `
pipeline "p" {
  description = "d"
  pools    = { gpu = 2 }
  tools    = ["vendor/"]
  mask     = ["id-[0-9]+"]
  uses     = ["lib/**"]
  env      = { A = 1, B = "shared", C = "gone" }
  pass_env = ["CUDA_*"]
  budget { time = "1d12h" }
}
variable "api_key" { default = "from-variable" }
locals { service = { token = "from-local" } }
stage "a" {
  run      = ["x", var.api_key, local.service.token, env("MY_PASSWORD")]
  uses     = ["more/*"]
  env      = { B = true, C = null, DB_PASSWORD = "from-entry" }
  pass_env = ["X"]
  secrets  = ["S"]
  timeout  = "90s"
  pool     = "gpu"
  cpus     = 4
  cache    = "7d"
  retry { on_exit = [75] }
}
stage "b" {
  run   = "true"
  after = [stage.a]
}`)})
	equal(t, def.Budget.Time, 36*time.Hour)
	equal(t, def.Pools, map[string]int{"gpu": 2})
	equal(t, def.Tools, []string{"vendor"})
	equal(t, def.Mask[0].String(), "id-[0-9]+")
	equal(t, def.Secrets, []string{"S"})
	equal(t, def.Hidden, []string{"from-entry", "from-env", "from-local", "from-variable"})
	equal(t, def.Stages[0].Claim, pipeline.Claim{Pool: "gpu", CPUs: 4})
	equal(t, def.Stages[1].After, []pipeline.Address{pipeline.StageAddress("a")})

	task := resolve(t, def, "a", results(t))
	equal(t, task.Env, map[string]string{"A": "1", "B": "true", "DB_PASSWORD": "from-entry"})
	equal(t, [][]string{task.Uses, task.PassEnv, task.Secrets}, [][]string{{"lib/**", "more/*"}, {"CUDA_*", "X"}, {"S"}})
	equal(t, task.Timeout, 90*time.Second)
	equal(t, task.Cache, pipeline.Cache{Enabled: true, MaxAge: 7 * 24 * time.Hour})
	equal(t, task.Retry, pipeline.Retry{Attempts: 3, Backoff: time.Second, OnExit: []int{75}})
	equal(t, resolve(t, def, "b", results(t)).Cache.Enabled, false)
}

func TestVariablePrecedenceAndParsing(t *testing.T) {
	dir := project(t, `
variable "a" { default = "default" }
variable "b" { default = "default" }
variable "c" { default = "default" }
variable "d" { default = "default" }
variable "e" { default = "default" }
variable "n" { type = number }
variable "l" { type = list(number) }
variable "o" { type = object({ x = string, y = optional(bool, true) }) }`,
		"one.hcl", "\uFEFFc = \"one\"\r\nd = \"one\"\r\n", "two.json", `{"d": "${two}", "e": "two", "o": {"x": 1}}`)
	def := load(t, hclspec.Options{
		Dir:      dir,
		Environ:  []string{"BATON_VAR_b=env", "BATON_VAR_c=env", "BATON_VAR_n=not a number", "BATON_VAR_of_another_pipeline=1"},
		VarFiles: []string{filepath.Join(dir, "one.hcl"), filepath.Join(dir, "two.json")},
		Vars:     []string{"e=first", "e=[a=b]", "n=1e3", `l=[0.1 + 0.2, "2"]`},
	})
	equal(t, def.Variables, map[string]string{
		"a": `"default"`, "b": `"env"`, "c": `"one"`, "d": `"$${two}"`, "e": `"[a=b]"`, "n": "1000", "l": "[0.3, 2]", "o": `{ x = "1", y = true }`,
	})
}

func TestBadVariables(t *testing.T) {
	dir := project(t, `variable "video" { description = "The clip." }
variable "sizes" {
  type    = list(number)
  default = [1]
  validation {
    condition     = length(var.sizes) < 3
    error_message = "Two at most."
  }
}
stage "a" { run = ["x", var.video, var.sizes] }`, "vars.hcl", "vidoe = 1")
	for want, opts := range map[string]hclspec.Options{
		"baton.hcl:1: No value for var.video: The clip. Give it with --var video=VALUE":       {},
		`--var sets "vidoe", but the pipeline declares no such variable. Did you mean video?`: {Vars: []string{"vidoe=x"}},
		"Write --var NAME=VALUE":                        {Vars: []string{"video"}},
		"vars.hcl:1: Unknown variable":                  {VarFiles: []string{filepath.Join(dir, "vars.hcl")}},
		"none.hcl: no such file":                        {VarFiles: []string{filepath.Join(dir, "none.hcl")}},
		"with strings in double quotes":                 {Vars: []string{"video=x", "sizes=[a]"}},
		"is not of type list(number)":                   {Vars: []string{"video=x", `sizes=["a"]`}},
		"Two at most. (The value is from --var sizes.)": {Vars: []string{"video=x", "sizes=[1,2,3]"}},
	} {
		opts.Dir = dir
		def, report := hclspec.Load(opts)
		if got := messages(report); def != nil || len(got) != 1 || !strings.Contains(got[0], want) {
			t.Errorf("got %q, want one error with %q", got, want)
		}
	}
}

func TestUnsetVariablesStayUnknown(t *testing.T) {
	def := load(t, hclspec.Options{AllowUnset: true, Dir: project(t, `
variable "x" {}
variable "n" { type = number }
locals { prompt = file("absent.txt") }
pipeline "p" { pools = var.x }
stage "a" {
  input "i" { path = var.x }
  output "o" {
    file    = "${var.x}.txt"
    publish = "out/${stem(var.x)}"
  }
  params = var.x
  pool   = "gpu"
  cpus   = var.n
  run    = "x ${input.i} ${output.o} ${param.p} ${local.prompt} ${env("ABSENT")}"
}
gate "g" {
  guards = [stage.a]
  check "c" {
    value      = length(file(stage.a.o))
    fail_above = var.n
  }
  fix "f" { set = { p = var.n } }
}`)})
	equal(t, def.Variables, nil)
	equal(t, def.Stages[0].Outputs[0].Published, true)
	_, err := def.Evaluator.Stage(t.Context(), pipeline.StageAddress("a"), nil, results(t))
	wantError(t, err, "baton.hcl:7", "no value")
}

func TestWarnings(t *testing.T) {
	def, report := hclspec.Load(hclspec.Options{Dir: project(t, `variable "v" { default = 1 }
locals { l = 1 }
stage "a" {
  params = { p = 1 }
  run    = "true"
}`)})
	got := messages(report)
	if def == nil || len(got) != 3 {
		t.Fatalf("got %q, want a definition and three warnings", got)
	}
	for i, want := range []string{"baton.hcl:1: Unused variable", "baton.hcl:2: Unused local", "baton.hcl:4: Unused param"} {
		if !strings.HasPrefix(got[i], want) {
			t.Errorf("got %q, want %q", got[i], want)
		}
	}
}

func TestEvaluationsDoNotDisturbEachOther(t *testing.T) {
	def := loadText(t, `
locals { words = [for w in split(" ", file(stage.a.o)) : { w = w }][*].w }
stage "a" {
  output "o" { file = "o" }
  run = "x"
}
stage "b" { run = ["echo", local.words] }`)
	var group sync.WaitGroup
	for i := range 8 {
		word := fmt.Sprint(i)
		w := results(t, "stage.a.o", word+" "+word)
		group.Go(func() {
			for range 20 {
				task, err := def.Evaluator.Stage(t.Context(), pipeline.StageAddress("b"), nil, w)
				if err != nil {
					t.Error(err)
					return
				}
				equal(t, task.Command.Argv, []string{"echo", word, word})
			}
		})
	}
	group.Wait()
}

// chain is a definition of stages that each take the output of the one before.
func chain(stages int) string {
	var text strings.Builder
	text.WriteString("stage \"s0\" {\n  output \"o\" { file = \"o.txt\" }\n  run = \"echo 1 > ${output.o}\"\n}\n")
	for i := 1; i < stages; i++ {
		fmt.Fprintf(&text, "stage \"s%d\" {\n  input \"i\" { from = stage.s%d.o }\n  output \"o\" { file = \"o.txt\" }\n  run = \"cp ${input.i} ${output.o}\"\n}\n", i, i-1)
	}
	fmt.Fprintf(&text, "stage \"last\" {\n  input \"i\" { from = stage.s%d.o }\n  run = \"cat ${input.i}\"\n}\n", stages-1)
	return text.String()
}

func BenchmarkLoad(b *testing.B) {
	for _, stages := range []int{1000, 10_000} {
		b.Run(fmt.Sprint(stages), func(b *testing.B) {
			dir := project(b, chain(stages))
			for b.Loop() {
				load(b, hclspec.Options{Dir: dir})
			}
		})
	}
}

// BenchmarkParse is HCL's own share of a load.
func BenchmarkParse(b *testing.B) {
	text := []byte(chain(1000))
	for b.Loop() {
		if _, diags := hclsyntax.ParseConfig(text, "baton.hcl", hcl.InitialPos); diags != nil {
			b.Fatal(diags)
		}
	}
}

func BenchmarkStage(b *testing.B) {
	def, w := loadText(b, chain(1000)), results(b, "stage.s499.o", "")
	for b.Loop() {
		resolve(b, def, "s500", w)
	}
}

package hclspec_test

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/hcl/v2"

	"baton/pipeline"
	"baton/pipeline/hclspec"
)

// partial is a world in which the stages with a result have settled, and those named in skipped.
type partial struct {
	*world
	skipped []string
}

func (p partial) Settled(stage pipeline.Address) bool {
	for output := range p.results {
		if strings.HasPrefix(output, stage.String()+".") {
			return true
		}
	}
	return slices.Contains(p.skipped, stage.String())
}

func expand(t testing.TB, def *pipeline.Definition, w *world, skipped ...string) *pipeline.Expansion {
	t.Helper()
	expansion, err := def.Evaluator.Expand(t.Context(), partial{w, skipped})
	if err != nil {
		t.Fatal(err)
	}
	return expansion
}

// edges spells each instance with all that it waits for. A stand-in is marked.
func edges(expansion *pipeline.Expansion) map[string]string {
	spelled := map[string]string{}
	add := func(addr pipeline.Address, instance pipeline.Instance, reads []pipeline.OutputRef, after ...[]pipeline.Address) {
		var words []string
		switch why := instance.Unexpanded; {
		case why == nil:
		case why.Skipped:
			words = append(words, "(skipped)")
		default:
			words = append(words, "(stand-in"+why.Problem+")")
		}
		for _, ref := range reads {
			words = append(words, ref.String())
		}
		for _, other := range slices.Concat(after...) {
			words = append(words, other.String())
		}
		spelled[unquoted(addr)] = strings.ReplaceAll(strings.Join(words, " "), `"`, "")
	}
	for _, stage := range expansion.Stages {
		add(stage.Addr, stage.Instance, stage.Reads, stage.After)
	}
	for _, gate := range expansion.Gates {
		add(gate.Addr, gate.Instance, gate.Reads, gate.Guards, gate.After)
	}
	return spelled
}

func unquoted(addr pipeline.Address) string { return strings.ReplaceAll(addr.String(), `"`, "") }

func address(t testing.TB, text string) pipeline.Address {
	t.Helper()
	addr, _, err := pipeline.CutAddress(text)
	if err != nil {
		t.Fatal(err)
	}
	return addr
}

func resolveIn(t testing.TB, expansion *pipeline.Expansion, stage string, w *world, fixes ...pipeline.AppliedFix) *pipeline.StageTask {
	t.Helper()
	task, err := expansion.Evaluator.Stage(t.Context(), address(t, stage), fixes, w)
	if err != nil {
		t.Fatal(err)
	}
	return task
}

const cuts = `
stage "cut" {
  for_each = ["b", "a"]
  output "o" { file = "o.txt" }
  output "log" {
    file    = "log.txt"
    publish = "logs/${each.key}"
  }
  run = "x"
}
`

func TestAnInstanceWaitsOnlyForWhatItUses(t *testing.T) {
	for use, want := range map[string]string{
		`input "i" { from = stage.cut[each.key].o }`:                          "stage.cut[a].o",
		`input "i" { from = stage.cut["b"].o }`:                               "stage.cut[b].o",
		`input "i" { from = stage.cut[*].o }`:                                 "stage.cut[b].o stage.cut[a].o",
		`input "i" { from = [for s in stage.cut : s.o] }`:                     "stage.cut[a].o stage.cut[b].o",
		`input "i" { from = [for k, s in stage.cut : s.o if k != "a"] }`:      "stage.cut[b].o",
		`input "i" { from = local.by_key[each.key] }`:                         "stage.cut[a].o",
		`input "i" { from = [try(stage.cut["c"].o, null)] }`:                  "",
		`env = { A = file(stage.cut[each.key].o) }`:                           "stage.cut[a].o",
		`env = { A = file(local.by_key[each.key]) }`:                          "stage.cut[a].o",
		`env = { A = join("", [for k in ["b"] : file(stage.cut[k].o)]) }`:     "stage.cut[b].o",
		`env = { A = join("", [for s in stage.cut : file(s.o)]) }`:            "stage.cut[b].o stage.cut[a].o",
		`env = { A = file(stage.cut[file(stage.cut[each.key].log)].o) }`:      "stage.cut[a].log stage.cut[b].o stage.cut[a].o",
		`after = [stage.cut[each.key]]`:                                       "stage.cut[a]",
		`after = [stage.cut]`:                                                 "stage.cut[b] stage.cut[a]",
		"when = each.key == \"c\"\ninput \"i\" { from = stage.cut[\"c\"].o }": "",
	} {
		def := loadText(t, cuts+`
locals { by_key = { for k, s in stage.cut : k => s.o } }
stage "all" {
  input "i" { from = local.by_key }
  run = "x"
}
stage "z" {
  for_each = stage.cut
  run      = "x"
`+use+"\n}")
		if got := edges(expand(t, def, results(t)))["stage.z[a]"]; got != want {
			t.Errorf("%s: got %q, want %q", use, got, want)
		}
	}
}

func TestSettingsAndFixesSeeEach(t *testing.T) {
	def := loadText(t, `
pipeline "p" { pools = { gpu = 1, cpu = 2 } }
stage "make" {
  for_each = { "a/'字'" = { format = "mp4", pool = "gpu" }, b = { format = "wav", pool = "cpu" } }
  serial   = true
  pool     = each.value.pool
  params   = { tag = each.key }
  output "o" {
    file    = "o.${each.value.format}"
    publish = "out/${each.key}"
  }
  run = ["x", param.tag, output.o]
}
gate "g" {
  for_each = { first = "a/'字'", second = "b" }
  guards   = [stage.make[each.value]]
  check "c" {
    run        = ["measure", stage.make[each.value].o]
    fail_above = length(each.key)
  }
  check "same" { assert = true }
  fix "f" { set = { tag = "${param.tag} by ${each.key}" } }
}`)
	w := results(t, `stage.make["a/'字'"].o`, "")
	expansion := expand(t, def, w)
	first, second := expansion.Gates[0], expansion.Gates[1]
	equal(t, expansion.Stages[0].Claim.Pool+expansion.Stages[1].Claim.Pool, "gpucpu")
	equal(t, expansion.Stages[1].Previous, expansion.Stages[0].Addr)
	equal(t, second.Fixes[0].Stage, expansion.Stages[1].Addr)
	equal(t, *second.Checks[0].Limits.FailAbove, 6)
	equal(t, []bool{
		first.Checks[0].Digest == second.Checks[0].Digest, first.Checks[1].Digest == second.Checks[1].Digest,
		first.Fixes[0].Variant == second.Fixes[0].Variant, first.Fixes[0].Digest == second.Fixes[0].Digest,
	}, []bool{false, true, false, true})

	task := resolveIn(t, expansion, `stage.make["a/'字'"]`, w, pipeline.AppliedFix{Gate: first.Addr, Fix: "f"})
	equal(t, append(task.Command.Argv, task.Outputs[0].Publish), []string{"x", "a/'字' by first", "o.mp4", "out/a/'字'"})
	check, err := expansion.Evaluator.Check(t.Context(), first.Addr, "c", w)
	if err != nil {
		t.Fatal(err)
	}
	laid := check.Task.Inputs[0].Members[0].At
	equal(t, check.Task.Command.Argv, []string{"measure", laid})
	if len(check.Task.Inputs) != 1 || strings.Trim(laid, "abcdefghijklmnopqrstuvwxyz0123456789./-") != "" || !strings.HasSuffix(laid, ".mp4") {
		t.Errorf("the output is laid at %q, among %d", laid, len(check.Task.Inputs))
	}
}

func TestACheckIsVoidWhenTheFileOfItsKeyChanges(t *testing.T) {
	dir := project(t, `gate "g" {
  for_each = ["a", "b"]
  check "c" { assert = file("${each.key}.txt") != "" }
}`, "a.txt", "1", "b.txt", "1")
	before := expand(t, load(t, hclspec.Options{Dir: dir}), results(t)).Gates
	write(t, dir, "b.txt", "2")
	after := expand(t, load(t, hclspec.Options{Dir: dir}), results(t)).Gates
	equal(t, []bool{before[0].Checks[0].Digest == after[0].Checks[0].Digest, before[1].Checks[0].Digest == after[1].Checks[0].Digest}, []bool{true, false})
}

func TestKeysFromAnUpstreamOutput(t *testing.T) {
	def := loadText(t, `
stage "plan" {
  output "keys" { file = "k.json" }
  run = "x"
}
stage "part" {
  for_each = jsondecode(file(stage.plan.keys))
  output "o" { file = "o" }
  run = "x"
}
stage "sifted" {
  for_each = { for k, s in stage.part : k => s.o if file(s.o) == "yes" }
  input "i" { from = each.value }
  run = "x"
}
stage "sum" {
  input "i" { from = stage.part[*].o }
  run = "x"
}`)
	waiting := expand(t, def, results(t))
	equal(t, waiting.Awaits, []pipeline.Address{pipeline.StageAddress("plan")})
	equal(t, edges(waiting), map[string]string{
		"stage.plan": "", "stage.part": "(stand-in) stage.plan.keys", "stage.sifted": "(stand-in) stage.part.o", "stage.sum": "stage.part.o",
	})
	skipped := expand(t, def, results(t), "stage.plan")
	equal(t, edges(skipped)["stage.sifted"], "(skipped) stage.part.o")
	_, err := skipped.Evaluator.Stage(t.Context(), pipeline.StageAddress("sum"), nil, results(t))
	wantError(t, err, "which was skipped")
	if got := edges(expand(t, def, results(t, "stage.plan.keys", `["a", "a"]`)))["stage.part"]; !strings.Contains(got, "baton.hcl:7: ") {
		t.Errorf("with a key twice: got %q", got)
	}

	w := results(t, "stage.plan.keys", `["a", "b", "c"]`, `stage.part["a"].o`, "yes", `stage.part["b"].o`, "no")
	equal(t, expand(t, def, w).Awaits, []pipeline.Address{address(t, `stage.part["c"]`)})
	w.results[`stage.part["c"].o`] = w.results[`stage.part["a"].o`]
	expansion := expand(t, def, w)
	equal(t, edges(expansion), map[string]string{
		"stage.plan": "", "stage.part[a]": "stage.plan.keys", "stage.part[b]": "stage.plan.keys", "stage.part[c]": "stage.plan.keys",
		"stage.sifted[a]": "stage.part[a].o", "stage.sifted[c]": "stage.part[c].o", "stage.sum": "stage.part[a].o stage.part[b].o stage.part[c].o",
	})
	equal(t, resolveIn(t, expansion, "stage.sum", w).Inputs[0].Members[1], pipeline.Member{At: "in/i/b", From: &pipeline.OutputRef{Stage: address(t, `stage.part["b"]`), Output: "o"}})
}

func TestOneBadItemIsAWarningAndFailsAlone(t *testing.T) {
	def, report := hclspec.Load(hclspec.Options{Dir: project(t, `stage "a" {
  for_each = fileset("inbox/*")
  cpus     = stem(each.key)
  run      = "x"
}`, "inbox/2.txt", "", "inbox/many.txt", "")})
	if len(report.Diagnostics) != 1 || report.Diagnostics[0].Severity != hcl.DiagWarning {
		t.Fatal(messages(report))
	}
	stages := expand(t, def, results(t)).Stages
	if stages[0].Unexpanded != nil || stages[0].Claim.CPUs != 2 || !strings.Contains(stages[1].Unexpanded.Problem, "baton.hcl:3: cpus takes") {
		t.Errorf("got %+v and %+v", stages[0], stages[1])
	}
}

// fiveStages is five stages and a gate. key is what follows a reference to one of them, and each what repeats them.
func fiveStages(each, key, item string) string {
	text := fmt.Sprintf("stage \"s0\" {\n%s\noutput \"o\" { file = \"o.txt\" }\nrun = [\"x\", %s]\n}\n", each, item)
	for i := 1; i < 5; i++ {
		publish := ""
		if i == 4 {
			publish = `publish = "out/${` + item + `}.txt"`
		}
		text += fmt.Sprintf(`stage "s%d" {
%s
input "i" { from = stage.s%d%s.o }
params = { n = 1 }
output "o" {
file = "o.txt"
%s
}
run = "x ${input.i} ${param.n}"
}
`, i, each, i-1, key, publish)
	}
	return text + fmt.Sprintf(`gate "g" {
%s
guards = [stage.s3%s]
check "c" {
value = length(file(stage.s3%[2]s.o))
fail_below = 1
}
fix "f" { set = { n = 2 } }
}
`, each, key)
}

func batchOf(t testing.TB, keys int, asModule bool) string {
	text := fmt.Sprintf("locals { keys = [for i in range(%d) : \"inbox/clip-${i}\"] }\n", keys)
	sum := "stage \"sum\" {\ninput \"i\" { from = %s }\nrun = \"x ${input.i}\"\n}\n"
	if !asModule {
		return project(t, text+fiveStages("for_each = local.keys", "[each.key]", "each.key")+fmt.Sprintf(sum, "[for s in stage.s4 : s.o]"))
	}
	text += "module \"m\" {\nsource = \"m\"\nfor_each = local.keys\nvars = { item = each.key }\n}\n"
	return project(t, text+fmt.Sprintf(sum, "[for m in module.m : m.stage.s4.o]"), "m/baton.hcl", header+"variable \"item\" {}\n"+fiveStages("", "", "var.item"))
}

// everything is a world in which each output has a result.
type everything struct{ *world }

func (everything) Output(pipeline.OutputRef) (string, bool) { return "result", true }

func TestOneInstanceCostsTheSameInAnyBatch(t *testing.T) {
	allocations := func(keys int) float64 {
		expansion := expand(t, load(t, hclspec.Options{Dir: batchOf(t, keys, false)}), results(t))
		addr := address(t, `stage.s4["inbox/clip-0"]`)
		return testing.AllocsPerRun(10, func() {
			if _, err := expansion.Evaluator.Stage(t.Context(), addr, nil, everything{}); err != nil {
				t.Fatal(err)
			}
		})
	}
	if small, large := allocations(1), allocations(300); large > 1.2*small {
		t.Errorf("%v allocations among 300 keys, and %v alone", large, small)
	}
}

func BenchmarkBatch(b *testing.B) {
	for _, asModule := range []bool{false, true} {
		for _, keys := range []int{1000, 10_000} {
			b.Run(fmt.Sprintf("module=%v/keys=%d", asModule, keys), func(b *testing.B) {
				dir := batchOf(b, keys, asModule)
				var expansion *pipeline.Expansion
				for b.Loop() {
					expansion = expand(b, load(b, hclspec.Options{Dir: dir}), nil)
				}
				var memory runtime.MemStats
				runtime.GC()
				runtime.ReadMemStats(&memory)
				b.ReportMetric(float64(memory.HeapAlloc)/1e6, "MB-kept")
				start := time.Now()
				if _, err := expansion.Evaluator.Stage(b.Context(), pipeline.StageAddress("sum"), nil, everything{}); err != nil {
					b.Fatal(err)
				}
				b.ReportMetric(float64(time.Since(start).Milliseconds()), "ms/fan-in")
			})
		}
	}
}

func TestEachValueTakenForTheStage(t *testing.T) {
	_, report := hclspec.Load(hclspec.Options{Dir: project(t, `
stage "w" {
  for_each = ["a", "b"]
  output "o" {
    file    = "o.txt"
    publish = "out/${each.key}"
  }
  run = "echo > ${output.o}"
}
gate "g" {
  for_each = stage.w
  guards   = [each.value]
  check "c" { run = "cat ${each.value.o}" }
}`)})
	got := messages(report)
	if len(got) != 2 || !strings.HasSuffix(got[0], "Write stage.w[each.key].") || !strings.HasSuffix(got[1], "Write stage.w[each.key].o.") {
		t.Errorf("got %q", got)
	}
}

package hclspec_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"baton/pipeline"
	"baton/stages"
)

func readRules(task *pipeline.StageTask) []stages.ReadRule {
	var rules []stages.ReadRule
	for _, input := range task.Inputs {
		rules = append(rules, input.Read)
	}
	return rules
}

func TestLayout(t *testing.T) {
	def := loadText(t, `
stage "a" {
  input "odd" { path = "clip.m p4" }
  input "folder" { path = "data.d/" }
  input "many" { glob = "./data.d/**/*.csv" }
  input "list" { path = ["-é (1).txt", "data.d/x.csv", "data.d/deep/X.csv"] }
  input "map" { path = { "中文" = "data.d/x.csv", "../up" = "data.d", none = null } }
  input "named" {
    path = "data.d/x.csv"
    as   = "-x/config"
  }
  input "absent" {
    path     = "absent"
    optional = true
  }
  input "some" {
    path     = ["absent", "data.d/x.csv"]
    optional = true
  }
  input "none" {
    glob     = "*.absent"
    optional = true
  }
  output "o" {
    file    = "-o.txt"
    publish = "o.txt"
  }
  run = "x ${input.odd} ${input.folder} ${input.many} ${input.list} ${values(input.map)} ${input.named} ${input.absent} ${input.some} ${input.none} ${output.o}"
}`, "clip.m p4", "", "data.d/x.csv", "", "data.d/deep/X.csv", "", "-é (1).txt", "")
	task := resolve(t, def, "a", results(t))
	equal(t, task.Command.Argv, []string{
		"x", "in/odd", "in/folder", "in/many/deep/X.csv", "in/many/x.csv", "in/list/_e__1_.txt", "in/list/x.csv", "in/list/X-2.csv",
		"in/map/_._up", "in/map/中文.csv", "./-x/config", "", "in/some/x.csv", "./-o.txt",
	})
	equal(t, len(task.Inputs), 7)
	equal(t, task.Outputs[0].At, "-o.txt")
}

func TestMembersOfACollectionGetSafeDistinctNames(t *testing.T) {
	def := loadText(t, `
stage "a" {
  input "m" { path = { for key in distinct(split("|", file("keys"))) : key => "x.txt" } }
  run = "x"
}`, "x.txt", "")
	key := rapid.StringOfN(rapid.RuneFrom([]rune("aA2-_./ é$中")), 0, 3, -1)
	rapid.Check(t, func(rt *rapid.T) {
		keys := rapid.SliceOfNDistinct(key, 1, 20, rapid.ID).Draw(rt, "keys")
		write(t, def.Dir, "keys", strings.Join(keys, "|"))
		seen := map[string]bool{}
		for _, member := range resolve(t, def, "a", &world{}).Inputs[0].Members {
			name := strings.TrimPrefix(member.At, "in/m/")
			if strings.ContainsAny(name, "/ $é") || strings.ContainsAny(name[:1], "-.") {
				rt.Fatalf("%q is not plain", name)
			}
			seen[strings.ToLower(name)] = true
		}
		if len(seen) != len(keys) {
			rt.Fatalf("%d keys got %d names", len(keys), len(seen))
		}
	})
}

func TestMissingSourcesNameTheirPlace(t *testing.T) {
	def := loadText(t, `stage "a" {
  input "i" { path = "absent.txt" }
  run = "x"
}
stage "b" {
  input "i" { glob = "*.absent" }
  run = "x"
}`)
	_, err := def.Evaluator.Stage(t.Context(), pipeline.StageAddress("a"), nil, results(t))
	wantError(t, err, "baton.hcl:2", `"absent.txt": no such file`)
	_, err = def.Evaluator.Stage(t.Context(), pipeline.StageAddress("b"), nil, results(t))
	wantError(t, err, "baton.hcl:6", `no file matches "*.absent"`)
}

const makers = `
stage "a" {
  output "o" { file = "a.txt" }
  run = "x"
}
stage "b" {
  output "o" { dir = "b.d" }
  run = "x"
}`

func TestEdgesComeFromWhatFromEvaluatesTo(t *testing.T) {
	def := loadText(t, makers+`
variable "pick" { default = "b" }
locals { all = { a = stage.a.o, b = stage.b.o } }
stage "chosen" {
  input "i" { from = [for name, o in local.all : o if name == var.pick] }
  run = "x ${input.i}"
}
stage "open" {
  input "i" { from = file(stage.a.o) == "b" ? stage.b.o : stage.a.o }
  run = "x ${input.i}"
}
stage "settled" {
  input "i" { from = file(stage.a.o) == "" || true ? stage.b.o : stage.a.o }
  run = "x ${input.i}"
}`)
	expansion, err := def.Evaluator.Expand(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	a, b := ref("a", "o"), ref("b", "o")
	for i, want := range [][]pipeline.OutputRef{{b}, {a, b}, {a, b}} {
		equal(t, expansion.Stages[2+i].Reads, want)
	}
	equal(t, def.Stages[2].Inputs[0].From, []pipeline.OutputRef{ref("a", "o"), ref("b", "o")})
	w := results(t, "stage.a.o", "b", "stage.b.o", "")
	equal(t, resolve(t, def, "chosen", w).Command.Argv, []string{"x", "in/i/b"})
	equal(t, resolve(t, def, "open", w).Inputs[0].Members, []pipeline.Member{{At: "in/i", From: new(ref("b", "o"))}})
}

func TestWhatNeedsASkippedStage(t *testing.T) {
	def := loadText(t, makers+`
stage "needs" {
  input "i" { from = [stage.a.o, stage.b.o] }
  when = file(stage.b.o) != ""
  run  = "x"
}
stage "copes" {
  input "i" {
    from     = [stage.a.o, stage.b.o]
    optional = true
  }
  run = "x ${input.i} ${try(file(stage.b.o), "none")} ${fileexists(stage.b.o)}"
}`)
	w := results(t, "stage.a.o", "")
	_, fromStage := def.Evaluator.Stage(t.Context(), pipeline.StageAddress("needs"), nil, w)
	_, fromWhen := def.Evaluator.When(t.Context(), pipeline.StageAddress("needs"), w)
	for _, err := range []error{fromStage, fromWhen} {
		if skipped, ok := errors.AsType[*pipeline.SkippedError](err); !ok || skipped.Needs != ref("b", "o") {
			t.Errorf("got %v, want stage.b.o to be needed", err)
		}
	}
	equal(t, resolve(t, def, "copes", w).Command.Argv, []string{"x", "in/i/a.txt", "none", "false"})
}

func TestFunctionsReadAnInputsSource(t *testing.T) {
	def := loadText(t, makers+`
stage "c" {
  input "text" { from = stage.a.o }
  input "folder" { from = stage.b.o }
  input "untouched" { path = "u.txt" }
  input "waived" {
    path      = "u.txt"
    must_read = false
  }
  params = { text = file(input.text) }
  run    = ["x", param.text, [for f in fileset("${input.folder}/*.txt") : file(f)], false ? file(input.untouched) : ""]
}
gate "g" {
  guards = [stage.c]
  fix "f" {
    run     = "y"
    ignore  = [input.folder]
    uses    = ["y/*"]
    secrets = ["Y"]
  }
}`, "u.txt", "")
	w := results(t, "stage.a.o", "\uFEFFone\r\n")
	w.results["stage.b.o"] = t.TempDir()
	write(t, w.results["stage.b.o"], "inner.txt", "two")
	task := resolve(t, def, "c", w)
	equal(t, task.Command.Argv, []string{"x", "one\n", "two", ""})
	equal(t, readRules(task), []stages.ReadRule{stages.ReadExpression, stages.ReadExpression, stages.ReadAny, stages.ReadWaived})

	task = resolve(t, def, "c", w, pipeline.AppliedFix{Gate: def.Gates[0].Addr, Fix: "f"})
	equal(t, [][]string{task.Command.Argv, task.Uses, task.Secrets}, [][]string{{"y"}, {"y/*"}, {"Y"}})
	equal(t, readRules(task), []stages.ReadRule{stages.ReadExpression, stages.ReadWaived, stages.ReadAny, stages.ReadWaived})
}

func TestAFixCanChooseAnotherInput(t *testing.T) {
	def := loadText(t, `
stage "a" {
  params = { size = "small" }
  input "model" { path = "${param.size}.bin" }
  run = "x"
}
gate "g" {
  guards = [stage.a]
  fix "f" { set = { size = "large" } }
}`, "small.bin", "", "large.bin", "")
	equal(t, resolve(t, def, "a", results(t), pipeline.AppliedFix{Gate: def.Gates[0].Addr, Fix: "f"}).Inputs[0].Members[0].Path, "large.bin")
}

func TestDecomposedNamesAreFound(t *testing.T) {
	const composed, decomposed = "caf\u00e9", "cafe\u0301"
	def := loadText(t, strings.ReplaceAll(`
locals { name = "@" }
stage "plain" {
  input "one" { path = "@/@.txt" }
  input "all" { glob = "@/*.txt" }
  run = "x @/@.txt --in=@/@.txt ${file("@/@.txt")} ${input.all}"
}
stage "shell" { run = "cat @/@.txt ${local.name}/${local.name}.txt | wc" }`, "@", composed), decomposed+"/"+decomposed+".txt", "text")
	exists := func(path string) {
		t.Helper()
		if _, err := os.Stat(filepath.Join(def.Dir, path)); err != nil {
			t.Error(err)
		}
	}
	task := resolve(t, def, "plain", results(t))
	exists(task.Inputs[0].Members[0].Path)
	exists(task.Inputs[1].Members[0].Path)
	exists(task.Command.Argv[1])
	exists(strings.TrimPrefix(task.Command.Argv[2], "--in="))
	equal(t, slices.Contains(task.Command.Words, task.Command.Argv[1]), true)
	equal(t, task.Command.Argv[3:], []string{"text", "in/all/" + composed + ".txt"})
	equal(t, task.Inputs[1].Members[0].At, task.Command.Argv[4])

	command := resolve(t, def, "shell", results(t)).Command
	exists(command.Values[0].Words[0])
	equal(t, strings.Contains(command.Script, task.Command.Argv[1]), true)
}

package hclspec_test

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"baton/pipeline"
	"baton/pipeline/hclspec"
)

const clip = `
pipeline "clip" {
  pools = { gpu = 4, disk = 2 }
  mask  = ["tok-[0-9]+"]
  env   = { NAME = local.name }
  budget { time = "1h" }
}
variable "video" { type = string }
variable "tempo" {
  default = 1
  validation {
    condition     = var.tempo > 0
    error_message = "Too slow."
  }
}
locals { name = stem(var.video) }
stage "intro" {
  secrets = ["KEY"]
  run     = "x"
}
stage "edit" {
  input "video" { path = var.video }
  params = { tempo = var.tempo }
  output "cut" {
    file    = "cut.mp4"
    publish = "out/${local.name}.mp4"
  }
  run = ["x", input.video, param.tempo]
}
gate "review" {
  guards = [stage.edit]
  check "c" { assert = file(stage.edit.cut) != var.video }
  fix "slower" { set = { tempo = var.tempo / 2 } }
}
schedule { every = "1h" }
`

func TestAModuleOverAnInbox(t *testing.T) {
	dir := project(t, `
pipeline "nightly" { pools = { gpu = 1 } }
module "clip" {
  source   = "clip"
  for_each = fileset("inbox/*")
  serial   = true
  vars     = { video = each.key, tempo = length(stem(each.key)) }
}
stage "upload" {
  for_each = module.clip
  input "cut" { from = module.clip[each.key].stage.edit.cut }
  run = "x"
}
stage "last" {
  after = [module.clip["inbox/a.mov"]]
  run   = "x"
}`, "clip/baton.hcl", clip, "inbox/a.mov", "", "inbox/bb.mov", "")
	def := load(t, hclspec.Options{Dir: dir})
	equal(t, def.Pools, map[string]int{"gpu": 1, "disk": 2})
	equal(t, append(def.Secrets, def.Mask[0].String()), []string{"KEY", "tok-[0-9]+"})
	equal(t, def.Schedule, nil)

	expansion := expand(t, def, results(t))
	got := edges(expansion)
	equal(t, got["stage.upload[inbox/bb.mov]"], "module.clip[inbox/bb.mov].stage.edit.cut")
	equal(t, got["stage.last"], "module.clip[inbox/a.mov].stage.intro module.clip[inbox/a.mov].stage.edit module.clip[inbox/a.mov].gate.review")
	equal(t, expansion.Modules[1].Previous, expansion.Modules[0].Addr)
	equal(t, expansion.Modules[1].Budget.Time, time.Hour)

	task := resolveIn(t, expansion, `module.clip["inbox/bb.mov"].stage.edit`, results(t))
	equal(t, []string{task.Project.Dir, task.Inputs[0].Members[0].Path, task.Outputs[0].Publish, task.Env["NAME"], task.Params["tempo"]},
		[]string{filepath.Join(dir, "clip"), "inbox/bb.mov", "out/bb.mp4", "bb", "2"})

	alone := load(t, hclspec.Options{Dir: filepath.Join(dir, "clip"), Vars: []string{"video=a.mov"}}).Gates[0]
	first, second := expansion.Gates[0], expansion.Gates[1]
	equal(t, first.Pipeline, "clip")
	equal(t, []bool{
		first.Fixes[0].Digest == alone.Fixes[0].Digest, second.Fixes[0].Digest == alone.Fixes[0].Digest,
		first.Fixes[0].Variant == second.Fixes[0].Variant, first.Checks[0].Digest == second.Checks[0].Digest,
	}, []bool{true, true, false, false})
}

func TestAPathBelongsToWhoeverWroteItsBeginning(t *testing.T) {
	var files []string
	for _, name := range []string{"media/a.mp4", "media/a.srt", "a.mp4", "words/en.txt", "en.txt", "own.txt"} {
		files = append(files, name, "top", "mid/"+name, "mid", "mid/m/"+name, "m")
	}
	for path, want := range map[string]string{
		`var.video`:                                  "media/a.mp4",
		`local.video`:                                "media/a.mp4",
		`basename(var.video)`:                        "a.mp4",
		`"${dirname(var.video)}/a.srt"`:              "media/a.srt",
		`format("%s/a.srt", dirname(var.video))`:     "media/a.srt",
		`replace(var.video, ".mp4", ".srt")`:         "media/a.srt",
		`fileset("${dirname(var.video)}/*.srt")`:     "media/a.srt",
		`var.lang == "en" ? var.video : "media/x"`:   "media/a.mp4",
		`"${var.lang}.txt"`:                          "mid/en.txt",
		`"./${var.lang}.txt"`:                        "mid/m/en.txt",
		`"words/${var.lang}.txt"`:                    "mid/m/words/en.txt",
		`format("words/%s.txt", var.lang)`:           "mid/m/words/en.txt",
		`"media/${basename(var.video)}"`:             "mid/m/media/a.mp4",
		`var.lang == "de" ? var.video : "own.txt"`:   "mid/m/own.txt",
		`coalesce(var.none, "own.txt")`:              "mid/m/own.txt",
		`var.glossary`:                               "mid/m/own.txt",
		`file(var.video) == "top" ? "own.txt" : "x"`: "mid/m/own.txt",
	} {
		def := loadText(t, "module \"mid\" {\nsource = \"mid\"\nfor_each = [\"media/a.mp4\"]\nvars = { video = each.key }\n}", append(files,
			"mid/baton.hcl", header+`variable "video" {}
module "m" {
  source = "m"
  vars   = { video = var.video, lang = "en", none = null }
}`,
			"mid/m/baton.hcl", header+`variable "video" {}
variable "lang" {}
variable "none" {}
variable "glossary" { default = "own.txt" }
locals { video = var.video }
stage "a" {
  input "i" { path = `+path+` }
  uses = [var.video, "own.txt"]
  run  = "x own.txt --in=${var.video} words/${var.lang}.txt ${var.lang}"
}`)...)
		task := resolveIn(t, expand(t, def, results(t)), `module.mid["media/a.mp4"].module.m.stage.a`, results(t))
		if got := task.Inputs[0].Members[0].Path; got != want {
			t.Errorf("%s: got %q, want %q", path, got, want)
		}
		equal(t, task.Uses, []string{"../../media/a.mp4", "own.txt"})
		equal(t, task.Command.Argv, []string{"x", "own.txt", "--in=../../media/a.mp4", "words/en.txt", "en"})
	}
}

const fetch = `
stage "fetch" {
  for_each = ["a", "b"]
  output "video" { file = "v.mov" }
  run = "x"
}
`

func TestVarsCarryOutputs(t *testing.T) {
	def := loadText(t, fetch+`
stage "pace" {
  output "tempo" { file = "t" }
  run = "x"
}
module "clip" {
  source   = "clip"
  for_each = stage.fetch
  vars     = { video = stage.fetch[each.key].video, tempo = tonumber(file(stage.pace.tempo)) }
}`, "clip/baton.hcl", strings.Replace(clip, "  env   = { NAME = local.name }\n", "", 1))
	equal(t, expand(t, def, results(t)).Awaits, []pipeline.Address{pipeline.StageAddress("pace")})

	w := results(t, "stage.pace.tempo", "3", `stage.fetch["b"].video`, "")
	expansion := expand(t, def, w)
	got := edges(expansion)
	equal(t, got["module.clip[b].stage.intro"], "stage.pace.tempo")
	equal(t, got["module.clip[b].stage.edit"], "stage.fetch[b].video stage.pace.tempo")
	task := resolveIn(t, expansion, `module.clip["b"].stage.edit`, w)
	equal(t, task.Command.Argv, []string{"x", "in/video.mov", "3"})
	equal(t, task.Inputs[0].Members[0].From.String(), `stage.fetch["b"].video`)
}

func TestMistakesWithModules(t *testing.T) {
	using := func(text string) string { return "module \"m\" {\nsource = \"m\"\n" + text + "\n}\n" }
	taker := "variable \"v\" {}\nstage \"a\" {\ninput \"i\" { path = var.v }\nrun = \"x\"\n}\n" + header
	drafts := strings.ReplaceAll(relay, "|", "\n")
	for _, mistake := range []struct{ caller, module, want string }{
		{using(""), clip, "baton.hcl:1: No value for var.video"},
		{using(`vars = { video = "a", tempi = 2 }`), clip, `baton.hcl:3: Unknown variable: module.m declares no variable "tempi". Did you mean tempo?`},
		{using(`vars = { video = [] }`), clip, "baton.hcl:3: Invalid value for var.video"},
		{using(`vars = { video = "a", tempo = 0 }`), clip, "m/baton.hcl:12: Invalid value for var.tempo: Too slow."},
		{using("for_each = { a = 1, b = 0 }\nvars = { video = each.key, tempo = each.value }"), clip, `This is in module.m["b"].`},
		{using("for_each = { a = { video = \"a\" }, b = { tempo = 1 } }\nvars = each.value"), clip, "These vars leave out video"},
		{using("for_each = [\"a.mov\", \"a.mp4\"]\nvars = { video = each.key }"), clip, "m/baton.hcl:26: Two outputs published to one place"},
		{using("for_each = range(100001)\nvars = { video = each.key }"), clip, "limit of 200000 stage instances"},
		{using("for_each = [\"A\"]\nvars = { v = each.key }"), "variable \"v\" {}\nstage \"a\" {\nsecrets = [var.v]\nrun = \"x\"\n}\n" + header, "m/baton.hcl:3: secrets must be the same for every instance"},
		{using(""), "stage \"a\" { run = 1 +", "m/baton.hcl:1: "},
		{using(""), header + "module \"back\" { source = \"..\" }", "m/baton.hcl:2: Modules use each other"},
		{`module "m" { source = "nowhere" }`, header, "baton.hcl:1: Cannot read the module's folder"},
		{using(`vars = { v = stage.fetch["a"].video }`) + fetch, "variable \"v\" {}\n" + header, "Nothing takes this output"},
		{using(`vars = { v = stage.draft.text }`) + drafts + strings.ReplaceAll(proofTaken, "|", "\n"), taker, "m/baton.hcl:3: This stage takes a superseded draft"},
		{using("") + "stage \"y\" {\ninput \"i\" { from = module.m.stage.draft.text }\nrun = \"x\"\n}", header + drafts + strings.ReplaceAll(proofTaken, "|", "\n"), "Write from = module.m.stage.proof.text"},
		{using(`vars = { video = "a" }`) + "gate \"g\" {\nguards = [module.m.stage.edit]\nfix \"f\" { feedback = true }\n}", clip, "A fix cannot reach into a module"},
		{using(`vars = { v = module.m.stage.b.o }`), taker + "stage \"b\" {\noutput \"o\" { file = \"o\" }\nrun = \"x\"\n}", "depend on themselves"},
	} {
		def, report := hclspec.Load(hclspec.Options{Dir: project(t, mistake.caller, "m/baton.hcl", mistake.module)})
		if got := messages(report); def != nil || len(got) != 1 || !strings.Contains(got[0], mistake.want) {
			t.Errorf("%s\ngot  %q\nwant %s", mistake.caller, got, mistake.want)
		}
	}
}

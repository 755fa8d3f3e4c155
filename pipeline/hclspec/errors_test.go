package hclspec_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"

	"baton/pipeline/hclspec"
	"baton/pipeline/hclspec/schema"
)

// In these definitions a | stands for a line break, and "#!" marks the line of the one error.

const maker = `stage "a" {|params = { p = 1 }|input "i" { path = "i.txt" }|output "o" {|file = "o.txt"|publish = "out/o.txt"|}|run = "x ${param.p} ${input.i}"|}|`

func inStage(text string) string { return maker + `stage "b" {|run = "x"|` + text + "|}" }
func inGate(text string) string  { return maker + `gate "g" {|guards = [stage.a]|` + text + "|}" }
func inCheck(text string) string { return inGate(`check "c" {|` + text + "|}") }
func running(run string) string  { return maker + `stage "b" {|run = ` + run + " #!|}" }

func inFix(text string) string {
	return inGate(`check "c" { run = "x" }|fix "f" {|` + text + "|}")
}

func published(path string) string {
	return fmt.Sprintf(`output "x" {|file = "x"|publish = %q #!|}`, path)
}

const relay = `stage "draft" {|output "text" { file = "t" }|run = "x"|}|` +
	`stage "proof" {|input "d" { from = stage.draft.text }|output "text" {|file = "t"|supersedes = input.d|}|run = "x"|}|`

const batch = `stage "cut" {|for_each = ["a", "b"]|params = { p = 1 }|output "o" {|file = "o.txt"|publish = "out/${each.key}"|}|run = "x ${param.p}"|}|`

const plan = `stage "plan" {|output "keys" { file = "k.json" }|run = "x"|}|` +
	`stage "part" {|for_each = jsondecode(file(stage.plan.keys)) #!|run = "x"|}|`

func taking(from string) string {
	return batch + `stage "z" {|run = "x"|input "i" { from = ` + from + " } #!|}"
}

const proofTaken = `stage "z" {|input "t" { from = stage.proof.text }|run = "x"|}|`

var mistakes = []struct{ definition, want string }{
	// Batches.
	{inStage(`for_each = ["a", ""] #!`), "one key is empty"},
	{inStage(`for_each = ["a", "a"] #!`), `the key "a" is there twice`},
	{inStage(`for_each = "a" #!`), "this is a string"},
	{inStage(`for_each = null #!`), "this is null"},
	{inStage(`for_each = [{ a = 1 }] #!`), "Make a map"},
	{inStage(`for_each = [each.key] #!`), "each cannot be used here"},
	{inStage(`for_each = stage.a #!`), "has no keys to give"},
	{inStage(`for_each = stage.b #!`), "leads back to this one"},
	{inStage(`serial = true #!`), "serial without for_each"},
	{inStage(`for_each = ["a"]|secrets = [each.key] #!`), "the same for all of them"},
	{inStage(`for_each = ["a"]|pool = each.key #!`), `This is in stage.b["a"]`},
	{inStage(`for_each = { a = { size = 1 } }|env = { S = each.value.sise } #!`), "Did you mean size?"},
	{inStage(`for_each = ["a", "b"]|` + published("out/x")), `stage.b["b"].x is published to the same path as stage.b["a"].x`},
	{inStage(`for_each = range(200001) #!`), "limit of 200000 stage instances"},
	{taking(`stage.cut.o`), "Put a key after it"},
	{taking(`stage.cut`), "stage.cut[*].o for a list"},
	{taking(`stage.cut["c"].o`), `stage.cut has no instance "c"`},
	{taking(`[for s in stage.cut : s.oo]`), "Did you mean stage.cut.o?"},
	{inStage(`input "i" { from = stage.a["k"].o } #!`), "has no for_each"},
	{batch + `gate "g" {|for_each = ["a", "b"]|guards = [stage.cut] #!|fix "f" { set = { p = 2 } }|}`, "Write stage.cut[each.key]"},
	{batch + `gate "g" {|guards = [stage.cut]|fix "f" { set = { p = 2 } } #!|}`, "A fix reruns one instance"},
	{maker + `gate "g" {|for_each = ["a"]|guards = [stage.a]|fix "f" { set = { p = 2 } } #!|}`, "Every instance of gate.g would send back stage.a"},
	{batch + `gate "g" {|for_each = { x = "a", y = "a" }|guards = [stage.cut[each.value]]|fix "f" { set = { p = 2 } } #!|}`, `Both gate.g["x"] and gate.g["y"]`},
	{plan + `gate "g" {|guards = [stage.part]|fix "f" {|stage = stage.plan|feedback = true|}|}`, "A round would change the instances"},

	// Loops and the outside world.
	{inStage(`irreversible = true|cache = true #!`), "Remove cache"},
	{maker + `stage "b" {|run = "x"|irreversible = true #!|}|gate "g" {|guards = [stage.b]|fix "f" { feedback = true }|}`, "A fix of gate.g reruns stage.b"},
	{inCheck(`assert = true|pending {} #!`), "pending without run"},
	{inFix(`do = "x"|feedback = true #!`), "both do and feedback"},
	{inFix(`do = "x"|uses = [input.i] #!`), "has no inputs or params"},
	{inFix(`do = "x"|on = [check.exit] #!`), "do cannot answer this check"},
	{inGate(`check "c" { run = "x ${stage.a.o}" }|fix "f" { do = "x" } #!`), "gate.g has none"},
	{`gate "g" {|check "c" { run = "x" }|fix "f" { feedback = true } #!|}`, "guards no stage"},
	{`schedule {} #!`, "Incomplete schedule"},
	{`schedule { #!|every = "1h"|paced {}|}`, "Keep one"},
	{`schedule { every = "1h" }|schedule { every = "2h" } #!`, "Duplicate schedule"},
	{`schedule { cron = "daily" } #!`, "Invalid cron"},
	{`schedule {|every = "1h"|timezone = "Mars" #!|}`, "Invalid timezone"},
	{`schedule {|every = "1h"|timezone = run.date #!|}`, "depends on itself"},
	{`schedule {|every = "1h"|catch_up = "all" #!|}`, "catch_up without cron"},
	{`schedule {|paced {|min = "2h" #!|max = "1h"|}|}`, "No wait fits"},
	{`notify {|run = "x"|on = ["failure"] #!|}`, "Invalid on"},
	{`notify { url_secret = "https://example.org/hook" } #!`, "the name of an environment variable"},
	{running(`"x ${run.status}"`), "once a run has ended"},

	// What people paste into HCL.
	{running(`"echo ${HOME}"`), "write $${HOME}"},
	{running(`"echo ${list[0]}"`), "write $${list[0]}"},
	{running(`"echo ${name:-x}"`), "write $${name:-x}"},
	{running(`"echo ${#list[@]}"`), "write $${#list[@]}"},
	{running(`"echo ${f%.txt}"`), "write $${f%.txt}"},
	{running(`"echo ${1}"`), "write $${1}"},
	{running(`"curl -w %{http_code} x"`), "write %%{http_code}"},
	{running(`"grep \d"`), `Write \\d`},
	{inStage(`input "x" { path = "x", optional = true } #!`), "each argument on a line of its own"},
	{inStage(`input "x" { path = "x" optional = true } #!`), "each argument on a line of its own"},
	{inStage("cpus\u00a0= 1 #!"), "U+00A0"},

	// Names.
	{inStage(`timout = "1s" #!`), "Did you mean timeout?"},
	{inStage(`depends_on = [stage.a] #!`), "Did you mean after?"},
	{inStage(`publish = "x" #!`), `belongs inside output "NAME"`},
	{inStage(`retry = 3 #!`), "Write retry { ... }"},
	{inStage(`env { #!|}`), "env is an attribute"},
	{inStage(`input { #!|}`), `Write input "NAME"`},
	{inStage(`retry {|}|retry { #!|}`), "Duplicate retry"},
	{`stgae "a" {} #!`, "Did you mean stage?"},
	{`stage "../a" { run = "x" } #!`, "Invalid name"},
	{maker + `stage "A" { run = "x" } #!`, "already declared at baton.hcl:1"},
	{`stage "a" {} #!`, "Missing run"},
	{`pipeline "a" {}|pipeline "b" {} #!`, "Duplicate pipeline"},
	{`locals { a = 1 }|locals { a = 2 } #!`, "Duplicate local"},
	{`locals {|a = local.b #!|b = local.a|}`, "local.a -> local.b -> local.a"},
	{`variable "video" { default = "" }|` + running(`"x ${var.vidoe}"`), "Did you mean var.video?"},
	{`variable "video" { default = "" }|` + running(`"x ${video}"`), "Did you mean var.video?"},
	{`variable "v" { default = var.v } #!`, "var cannot be used in default"},
	{running(`"x ${inputs.i}"`), "Did you mean input.i?"},
	{running(`"x ${param.p}"`), "param.p is not declared"},
	{running(`"x ${uper("a")}"`), "Did you mean upper?"},
	{running(`"x ${false ? upper() : ""}"`), "Write upper(STR)"},
	{running(`"x ${stdout}"`), "stdout cannot be used in run"},
	{inStage(`input "x" { from = stage.a.oo } #!`), "Did you mean stage.a.o?"},
	{inStage(`input "x" { from = stage.a } #!`), "as in stage.a.o"},
	{inStage(`input "x" { from = stage[lower("A")].o } #!`), "with the name spelled out"},
	{inStage(`input "x" { from = "data.txt" } #!`), "write path in place of from"},
	{inStage(`input "x" { from = "stage.a.o" } #!`), "without quotes"},
	{inStage(`input "x" { from = "${stage.a.o}/part" } #!`), "takes whole outputs"},
	{inStage(`input "x" { path = stage.a.o } #!`), "Write from = stage.a.o"},
	{inStage(`after = ["a"] #!`), "Write stage.a"},
	{inStage(`after = [gate.none] #!`), "gate.none is not declared"},

	// Not built yet.
	{`module "m" {} #!`, "Missing source"},
	{`pipeline "p" {|budget { cost = 1 } #!|}`, "cost is not supported yet"},
	{`stage "a" {|agent "claude" {} #!|}`, "agent is not supported yet"},
	{running(`"x ${each.key}"`), "each cannot be used here"},
	{running(`["x", fileset("clips", "*.mp4")]`), "one glob with the folder in it"},
	{inFix(`undo = false #!`), "undo is not supported yet"},

	// Values.
	{inStage(`timeout = 30 #!`), `write "30s"`},
	{inStage(`timeout = "soon" #!`), "one of the units"},
	{inStage(`cpus = 1.5 #!`), "a whole number"},
	{inStage(`uses = "lib" #!`), "a list is written in [ ]"},
	{inStage(`uses = ["a["] #!`), "unclosed"},
	{inStage(`env = { "A B" = 1 } #!`), "only letters"},
	{inStage(`env = { A = [1] } #!`), `at "A" this is a list`},
	{inStage(`env = { A = 1, A = 2 } #!`), "sets A twice"},
	{inStage(`when = "maybe" #!`), "true or false"},
	{inStage(`pool = "gpu" #!`), "pools = { gpu = 1 }"},
	{inStage(`cpus = length(file(stage.a.o)) #!`), "must be known before the run"},
	{inStage(`retry { on_exit = [0] } #!`), "from 1 to 255"},
	{`pipeline "p" { mask = ["("] } #!`, "Invalid mask"},
	{`pipeline "p" { tools = ["../x"] } #!`, "inside the project"},
	{`locals { l = file("absent.txt") } #!`, `"absent.txt" does not exist`},
	{running(`"x ${1 / 0}"`), "division by zero"},
	{running(`"x ${log(-1, 2)}"`), "log has no result"},

	// Commands.
	{`locals { text = "echo 1" }|` + running(`local.text`), "A value cannot be a script"},
	{`locals { text = "echo 1" }|` + running(`"${local.text}"`), "A value cannot be a script"},
	{`locals { text = "echo 1" }|` + running(`" ${local.text}\n"`), "A value cannot be a script"},
	{running(`"x %{ if true }y%{ endif }"`), "directive"},
	{running(`"x %{ for a in [1] }y%{ endfor }"`), "directive"},
	{running(`"x ${{ a = 1 }}"`), "jsonencode"},
	{running(`["sh", "-c", upper("x")]`), "Keep the code fixed"},
	{running(`concat(["sh", "-c"], [file(stage.a.o)])`), "Keep the code fixed"},
	{running(`true ? "x" : "eval ${upper("a")}"`), "code"},
	{maker + `stage "b" {|run = <<-EOT|  a|  eval ${upper("a")} #!|EOT|}`, "code"},
	{running(`"cat ${stage.a.o}"`), `Declare input "o" { from = stage.a.o }`},
	{`locals { o = stage.a.o }|` + running(`"cat ${local.o}"`), `Declare input "o" { from = stage.a.o }`},

	// Layout and publishing.
	{inStage(`input "x" {} #!`), "one of: from, path, glob"},
	{inStage(`input "x" {|path = "a"|glob = "b" #!|}`), "both path and glob"},
	{inStage(`input "x" { path = "" } #!`), "optional = true"},
	{inStage(`input "x" {|path = "a"|as = "../a" #!|}`), "Invalid as"},
	{inStage(`input "x" { path = "a.txt" }|input "y" {|path = "a"|as = "in/x.txt" #!|}`), "input.x and input.y"},
	{inStage(`output "x" {|file = "/tmp/x" #!|publish = "x"|}`), "outside the attempt's folder"},
	{inStage(`output "x" {|dir = "." #!|publish = "x"|}`), "outside the attempt's folder"},
	{inStage(`output "x" {|file = "in/x" #!|publish = "x"|}`), "reserved folder"},
	{inStage(`output "x" {|file = "d/x"|publish = "x"|}|output "y" {|dir = "d" #!|publish = "y"|}`), "output.x and output.y"},
	{inStage(`output "x" {|dir = "d"|publish = "x"|schema = "s.json" #!|}`), "Invalid schema"},
	{inStage(`output "x" {|file = "x"|publish = "x"|schema = "baton.hcl" #!|}`), "Invalid schema"},
	{inStage(published("out/./o.txt")), "same path as stage.a.o"},
	{inStage(published("out")), "same path as stage.a.o"},
	{inStage(published("dist/")), `"dist/x"`},
	{inStage(published(".baton/x")), "state folder"},
	{inStage(published("more.baton.hcl")), "definition file"},
	{inStage(published("..")), "holds the pipeline"},
	{inStage(`input "d" { path = "data" }|` + published("data/x")), "part of input.d"},
	{inStage(`input "d" { glob = "**/*.csv" }|` + published("data/x.csv")), "part of input.d"},

	// Contracts and order.
	{inStage(`output "x" { file = "x" } #!`), "No stage takes stage.b.x"},
	{`stage "a" {|output "text" { file = "t" }|run = "x"|}|stage "b" {|input "t" { from = stage.a.txet } #!|run = "x"|}`, "Did you mean stage.a.text?"},
	{strings.Replace(relay, `output "text" {|`, `output "text" { #!|`, 1) + `gate "g" {|guards = [stage.proof]|check "c" { run = "x ${stage.proof.text}" }|}`,
		"stage.proof.text supersedes stage.draft.text, but no stage takes it"},
	{relay + proofTaken + `stage "edit" {|input "t" { from = stage.draft.text } #!|run = "x"|}`,
		"stage.edit takes stage.draft.text, which stage.proof.text supersedes, so the corrections of stage.proof would be lost. Write from = stage.proof.text."},
	{relay + proofTaken + `stage "edit" {|run = "x ${file(stage.draft.text)}" #!|}`, "Read stage.proof.text"},
	{relay + `stage "edit" {|input "t" { from = false ? stage.proof.text : stage.draft.text } #!|run = "x"|}`, "superseded draft"},
	{`stage "a" { #!|after = [stage.b]|run = "x"|}|stage "b" {|after = [stage.a]|run = "x"|}`, "stage.a -> stage.b -> stage.a"},
	{maker + `stage "b" { #!|after = [stage.a]|run = "x"|}|stage "c" {|after = [stage.a]|run = "x"|}|` +
		`gate "g" {|guards = [stage.a, stage.b]|}|gate "h" {|guards = [stage.a, stage.c]|}`, "add after = [stage.b] to that gate"},

	// Checks.
	{`gate "g" {} #!`, "The gate guards nothing"},
	{`gate "g" { guards = [] } #!`, "guards nothing"},
	{inGate(`order = "random" #!`), `"ranked" or "written"`},
	{inGate(`budget {} #!`), "Empty budget"},
	{inGate(`check "exit" { run = "x" } #!`), "Reserved name"},
	{inGate(`check "c" {} #!`), "judges nothing"},
	{inCheck(`fail_above = 1 #!`), "A limit with no value"},
	{inCheck(`value = 1 #!`), "A value with no limit"},
	{inCheck(`value = 1|warn_above = 9 #!|fail_above = 8`), "warn_above (9) must not be greater than fail_above (8)"},
	{inCheck(`value = 1|warn_below = 1|fail_below = 2 #!`), "beyond the failure"},
	{inCheck(`value = 1|fail_above = 1|fail_below = 2 #!`), "No value can pass"},
	{inCheck(`run = "x"|message = "m" #!`), "message without assert"},
	{inCheck(`run = "x"|show = [stage.a.o] #!`), "show without approve"},
	{inCheck(`assert = true|timeout = "1s" #!`), "timeout without run"},
	{inCheck(`approve = "?"|run = "x" #!`), "both approve and run"},
	{inCheck(`run = "x"|assert = true #!`), "does not use stdout"},
	{inCheck(`assert = stdout == "" #!`), "needs a run"},
	{inCheck(`run = "x"|cache = true #!`), "never cached"},
	{inCheck(`value = media(stage.a.o) #!|fail_above = 1`), "this is an object"},
	{inCheck(`assert = media(stage.a.o).durration > 1 #!`), "Did you mean duration?"},
	{inCheck(`assert = try(media(stage.a.o).durration, 0) > 1 #!`), "Did you mean duration?"},
	{inCheck(`assert = true ? true : media(stage.a.o).durration > 1 #!`), "Did you mean duration?"},
	{inCheck(`findings = [for c in subtitles(stage.a.o).cues : c.text if c.cpss > 1] #!`), "Did you mean cps?"},
	{inCheck(`when = false|assert = media(stage.a.o).durration > 1 #!`), "Did you mean duration?"},
	{inCheck(`findings = subtitles(stage.a.o).cues[*].txt #!`), "Did you mean text?"},
	{inCheck(`findings = [for c in subtitles(stage.a.o).cues : { mesage = c.text }] #!`), "Did you mean message?"},
	{inCheck(`assert = alltrue([for c in table(stage.a.o).columns : c.nul_rate == 0]) #!`), "Did you mean null_rate?"},
	{`locals { m = media(stage.a.o) }|` + inCheck(`assert = local.m.widht > 1 #!`), "Did you mean width?"},

	// Fixes.
	{inGate(`fix "f" {} #!`), "changes nothing"},
	{inFix(`set = { q = 1 } #!`), `stage.a has no param "q"`},
	{inFix(`set = { p = param.q } #!`), "Did you mean param.p?"},
	{inFix(`set = { p = check.c.value } #!`), "gives no number"},
	{inFix(`set = { p = media(stage.a.o).fps } #!`), "cannot use its own result"},
	{strings.Replace(inFix(`set = { p = param.p + 1 } #!`), "${param.p}", "", 1), "Nothing in stage.a or its fixes reads param.p"},
	{strings.Replace(inFix(`set = { p = [1] }`), `x ${param.p} ${input.i}"`, `x -p${param.p}" #!`, 1), "list"},
	{inFix(`feedback = true|on = [check.d] #!`), "Did you mean check.c?"},
	{inFix(`feedback = true|on = [] #!`), "answers nothing"},
	{inFix(`feedback = true|ignore = [input.i] #!`), "ignore without run"},
	{inFix(`run = "x"|ignore = [input.j] #!`), "Did you mean input.i?"},
	{`stage "z" { run = "x" }|` + inFix(`feedback = true|stage = stage.z #!`), "neither guarded by gate.g nor an ancestor"},
	{maker + `stage "z" { run = "x" }|gate "g" {|guards = [stage.a, stage.z]|fix "f" { feedback = true } #!|}`, "Add stage = stage.a"},
}

func TestEachMistakeGetsOneErrorAtItsLine(t *testing.T) {
	for _, mistake := range mistakes {
		definition := strings.ReplaceAll(mistake.definition, "|", "\n")
		before, _, _ := strings.Cut(definition, "#!")
		place := fmt.Sprintf("baton.hcl:%d: ", strings.Count(before, "\n")+1)
		def, report := hclspec.Load(hclspec.Options{Dir: project(t, strings.ReplaceAll(definition, " #!", ""))})
		got := messages(report)
		if def != nil || len(got) != 1 || !strings.HasPrefix(got[0], place) || !strings.Contains(got[0], mistake.want) {
			t.Errorf("%s\ngot  %q\nwant %s... %s", strings.TrimPrefix(mistake.definition, maker), got, place, mistake.want)
		}
	}
}

// Whatever the schema allows is decoded: a bad reference in any attribute is found.
func TestNoAttributeIsIgnored(t *testing.T) {
	var visit func(block *schema.Block, wrap func(string) string)
	visit = func(block *schema.Block, wrap func(string) string) {
		for _, attribute := range block.Attributes {
			text := attribute.Name + " = nowhere.at_all"
			if attribute.Name != "guards" && block.Name == "gate" {
				text += "|guards = [stage.a]"
			}
			if attribute.Name != "source" && block.Name == "module" {
				text += `|source = "m"`
			}
			if attribute.Name == "serial" {
				text += `|for_each = []`
			}
			definition := strings.ReplaceAll(wrap(text), "|", "\n")
			at := strings.Index(definition, "nowhere")
			_, report := hclspec.Load(hclspec.Options{Dir: project(t, definition, "m/baton.hcl", header), AllowUnset: true})
			if !slices.ContainsFunc(report.Diagnostics, func(diag *hcl.Diagnostic) bool {
				return diag.Subject.Start.Byte == at || attribute.Planned && strings.Contains(diag.Summary, "not supported yet")
			}) {
				t.Errorf("%s of %s: got %q", attribute.Name, block.Name, messages(report))
			}
		}
		for _, nested := range block.Blocks {
			opening := nested.Name
			if nested.Labelled {
				opening += ` "x"`
			}
			if block.Name == "gate" {
				opening = "guards = [stage.a]|" + opening
			}
			if block.Name == "module" {
				opening = `source = "m"|` + opening
			}
			visit(nested, func(text string) string { return wrap(opening + " {|" + text + "|}") })
		}
	}
	visit(schema.File(), func(text string) string { return maker + text })
}

func TestAllErrorsComeAtOnceInOrder(t *testing.T) {
	_, report := hclspec.Load(hclspec.Options{Dir: project(t, `stage "a" {
  run     = "grep \d ${var.none}"
  timeout = 5
  colour  = "red"
}`, "a.baton.hcl", `gate "g" { guards = [stage.b] }`)})
	var places []string
	for _, message := range messages(report) {
		place, _, _ := strings.Cut(message, ": ")
		places = append(places, place)
	}
	equal(t, places, []string{"a.baton.hcl:1", "baton.hcl:2", "baton.hcl:2", "baton.hcl:3", "baton.hcl:4"})
	equal(t, len(report.Files), 2)
}

func TestErrorsHideSecrets(t *testing.T) {
	_, report := hclspec.Load(hclspec.Options{Vars: []string{"api_key=swordfish"}, Dir: project(t, `variable "api_key" {}
stage "a" {
  run     = "x"
  timeout = var.api_key
}`)})
	if got := strings.Join(messages(report), "\n"); !strings.Contains(got, `this is "***"`) {
		t.Errorf("got %s", got)
	}
}

func TestWhatIsNotAMistake(t *testing.T) {
	for _, definition := range []string{
		// An ancestor of the correcting stage takes the draft, and a gate reads both.
		strings.Replace(relay, `input "d"`, `after = [stage.terms]|input "d"`, 1) + proofTaken + `stage "terms" {|input "d" { from = stage.draft.text }|run = "x"|}|` +
			`gate "g" {|guards = [stage.proof]|check "c" { run = "diff ${stage.draft.text} ${stage.proof.text}" }|}`,
		// The correcting stage is turned off.
		`variable "on" { default = false }|` + strings.Replace(relay, `input "d"`, `when = var.on|input "d"`, 1) +
			`stage "edit" {|input "t" { from = var.on ? stage.proof.text : stage.draft.text }|run = "x"|}`,
		// An approval shows, and so checks, all guarded outputs.
		`stage "a" {|output "o" { file = "o" }|run = "x"|}|gate "g" {|guards = [stage.a]|check "c" { approve = "Good?" }|}`,
		// A condition guards what would fail.
		`variable "o" { default = null }|` + running(`var.o == null ? "x" : "x ${var.o.field}"`),
		`variable "o" { default = null }|` + running(`"x ${var.o != null && var.o.field}"`),
		`variable "p" { default = null }|` + inStage(`when = var.p != null|input "x" { path = var.p }`),
		`variable "p" { default = null }|` + maker + `stage "b" {|when = var.p != null|run = "x ${upper(var.p)}"|}`,
		`variable "p" { default = null }|` + inCheck(`when = var.p != null|value = 1|fail_above = var.p * 2`),
		`variable "p" { default = null }|` + inStage(`when = var.p != null && fileexists(var.p)|`+`output "x" {|file = "x"|publish = stem(var.p)|}`),
		`variable "p" {|default = null|validation {|condition = var.p == null|error_message = "Not ${var.p}."|}|}|` + running(`["x", var.p]`),
		running(`["sh", "-c", "echo \"$1\"", "sh", upper("x")]`),
		running(`"echo $${HOME} %%{http_code} ${media(stage.a.o).duration}"`),
		inStage(`input "d" { glob = "*.csv" }|` + published("clean/x.csv")),
	} {
		_, report := hclspec.Load(hclspec.Options{Dir: project(t, strings.ReplaceAll(definition, "|", "\n"))})
		if len(report.Diagnostics) > 0 {
			t.Errorf("%s\ngot %q", definition, messages(report))
		}
	}
}

func TestLimits(t *testing.T) {
	local := func(expression string) string { return "locals {\n a = " + expression + "\n}" }
	doubling := func(first, next string) string {
		text := "locals {\n l0 = " + first + "\n"
		for i := range 60 {
			text += fmt.Sprintf(" l%d = %s\n", i+1, strings.ReplaceAll(next, "@", fmt.Sprintf("local.l%d", i)))
		}
		return text + "}"
	}
	var chained strings.Builder
	for i := range 1500 {
		fmt.Fprintf(&chained, "locals { l%d = local.l%d }\n", i, i+1)
	}
	for name, c := range map[string]struct{ definition, want string }{
		"size":         {strings.Repeat(" ", 16<<20), "limit of 16 MiB"},
		"nesting":      {local(strings.Repeat("(", 1<<20)), "limit is 100 levels"},
		"stages":       {strings.Repeat("stage \"a\" {}\n", 200_001), "limit of 200000 stages"},
		"operators":    {local("1" + strings.Repeat(" + 1", 2000)), "chain of 1000 operators"},
		"locals":       {chained.String() + "locals { l1500 = 1 }", "limit is 1000 locals"},
		"range":        {local("range(1e12)"), "limit of 1000000 elements"},
		"setproduct":   {local("setproduct(range(999), range(999), range(999))"), "limit of 1000000 elements"},
		"loops":        {local("[for a in [range(999)] : [for b in a : [for c in a : [for d in a : 1]]]]"), "limit of 1000000 elements"},
		"format":       {local(`format("%9999999999d", 1)`), "16 MiB"},
		"indent":       {local(`indent(1e12, "\n")`), "16 MiB"},
		"replace":      {local(`replace(format("%99999s", ""), " ", format("%99999s", ""))`), "16 MiB"},
		"doubled text": {doubling(`"x"`, `"${@}${@}"`), "16 MiB"},
		"doubled list": {doubling(`[1]`, `[@, @]`), "limit of 1000000 elements"},
		"exponent":     {local(`"x${1e99999999}"`), "too large"},
		"encoding":     {"# caf\xe9\n", "Save it as UTF-8"},
	} {
		t.Run(name, func(t *testing.T) {
			_, report := hclspec.Load(hclspec.Options{Dir: project(t, c.definition)})
			if got := messages(report); len(got) != 1 || !strings.Contains(got[0], c.want) {
				t.Errorf("got %.300q, want one error with %q", got, c.want)
			}
		})
	}
}

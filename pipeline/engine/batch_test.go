package engine_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"baton/pipeline"
	"baton/pipeline/engine"
	"baton/pipeline/ledger"
)

// batch cuts, judges and finishes each key. The keys come from the given expression, and more goes into the cut.
func batch(keys, more string) string {
	return `
stage "cut" {
  for_each = ` + keys + `
  ` + more + `
  input "seed" { path = "seed.txt" }
  params = { n = 10 }
  output "out" { file = "out.txt" }
  run = ["cut", each.key, param.n]
}
gate "review" {
  for_each = stage.cut
  guards   = [stage.cut[each.key]]
  check "low" {
    value      = tonumber(file(stage.cut[each.key].out))
    fail_above = 5
  }
  fix "worse" { set = { n = 11 } }
  fix "good" { set = { n = 2 } }
}
stage "finish" {
  for_each = stage.cut
  input "cut" { from = stage.cut[each.key].out }
  output "out" {
    file    = "out.txt"
    publish = "out/${each.key}.txt"
  }
  run = ["finish", each.key]
}
`
}

const report = `
stage "report" {
  always = true
  input "cuts" { from = { for key, cut in stage.cut : key => cut.out } }
  input "finished" { from = { for key, finish in stage.finish : key => finish.out } }
  output "out" {
    file    = "out.txt"
    publish = "out/report.txt"
  }
  run = ["report"]
}
`

func oneJob(o *engine.Options) { o.Jobs = 1 }

func TestEarlyItemsFinishEarlyAndLaterOnesLearnFromThem(t *testing.T) {
	scenario(t, batch(`["a", "b"]`, ""), func(t *testing.T, p *project) {
		p.behave = echoParam(time.Second)
		tr := p.run(oneJob)
		expect(t, "commands", tr.commands(), "cut a 10; cut a 11; cut a 2; finish a; cut b 10; cut b 2; finish b")
		expect(t, "trials", trials(p), "gate.review low good 2 2, gate.review low worse 1 0")
		expect(t, "a second run", p.run().commands(), "")
	})
}

func TestOneKeyDoesNotWaitForAnother(t *testing.T) {
	scenario(t, batch(`["slow", "quick"]`, ""), func(t *testing.T, p *project) {
		start := time.Now()
		p.behave = func(c call) act {
			if c.Command.Argv[1] == "slow" {
				return echoParam(time.Hour)(c)
			}
			expect(t, "the quick key's "+c.Command.Argv[0]+" began within the hour", time.Since(start) < time.Hour, true)
			return echoParam(time.Second)(c)
		}
		expect(t, "status", p.run().Status, ledger.RunPassed)
	})
}

func TestSerialFinishesAnInstanceAndItsGateBeforeTheNext(t *testing.T) {
	scenario(t, batch(`["b", "a"]`, "serial = true"), func(t *testing.T, p *project) {
		p.behave = echoParam(time.Second)
		tr := p.run()
		cuts := strings.NewReplacer("finish a", "", "finish b", "", ";", "", " ", "").Replace(tr.commands())
		expect(t, "cuts", cuts, "cutb10cutb11cutb2cuta10cuta2")
	})
}

func TestAReportRunsOnWhatPassedAndIsToldOfTheRest(t *testing.T) {
	scenario(t, batch(`["good", "crashes", "hopeless"]`, "")+report, func(t *testing.T, p *project) {
		p.behave = func(c call) act {
			switch c.Owner {
			case `stage.cut["crashes"]`:
				return act{exit: 1}
			case `stage.cut["hopeless"]`:
				return act{text: "99"}
			}
			return echoParam(0)(c)
		}
		tr := p.run()
		expect(t, "status", tr.Status, ledger.RunFailed)
		expect(t, "published", p.published("report.txt")+p.published("good.txt")+p.published("hopeless.txt"), "reportgood")
		last := tr.calls[len(tr.calls)-1]
		var taken []string
		for _, file := range inputsOf(last.Attempt) {
			taken = append(taken, file.Origin)
		}
		expect(t, "inputs", strings.Join(taken, " "), `stage.cut["good"].out stage.finish["good"].out`)
		var summary struct {
			Status string
			Steps  []struct{ Address, Key, Status string }
		}
		must(0, json.Unmarshal(last.Summary, &summary))(t)
		byKey := map[string]string{}
		for _, step := range summary.Steps {
			byKey[step.Key] += step.Status + " "
		}
		expect(t, "the summary", fmt.Sprint(summary.Status, byKey),
			"failedmap[crashes:failed stopped blocked  good:passed passed passed  hopeless:passed stopped blocked ]")
		expect(t, "a second run tries only what crashed", p.run().commands(), "cut crashes 10")
	})
}

const listed = `
stage "list" {
  input "seed" { path = "seed.txt" }
  params = { keys = "x" }
  output "out" { file = "out.txt" }
  run = ["list", param.keys]
}
gate "listed" {
  guards = [stage.list]
  check "several" { assert = length(split(",", file(stage.list.out))) > 1 }
  fix "more" { set = { keys = "a,b" } }
}
`

func TestKeysComeFromTheResultThatItsGateSettledOn(t *testing.T) {
	scenario(t, listed+batch(`split(",", file(stage.list.out))`, "")+report, func(t *testing.T, p *project) {
		p.behave = echoParam(time.Second)
		expectStep(t, p.plan(), "stage.cut", ledger.MayRun, "stage.list")
		tr := p.run(oneJob)
		expect(t, "commands", tr.commands(), "list x; list a,b; cut a 10; cut a 11; cut a 2; finish a; cut b 10; cut b 2; finish b; report")
		expect(t, "a second run", p.run().commands(), "")
		expectStep(t, p.plan(), `stage.finish["b"]`, ledger.Reused, "")

		b := pipeline.Address{Kind: pipeline.KindStage, Name: "finish", Key: "b"}
		forced := p.run(func(o *engine.Options) { o.Targets, o.Force = []pipeline.Address{b}, []pipeline.Address{b} })
		expect(t, "one key, forced", forced.commands(), "finish b")
		expect(t, "the other key is left out", forced.step(`stage.cut["a"]`).Status, "")
	})
}

func TestWhenTheKeysNeverComeTheReportStillDoes(t *testing.T) {
	scenario(t, listed+batch(`split(",", file(stage.list.out))`, "")+report, func(t *testing.T, p *project) {
		p.behave = func(c call) act {
			if c.Command.Argv[0] == "list" {
				return act{exit: 1}
			}
			return act{}
		}
		tr := p.run()
		expect(t, "commands", tr.commands(), "list x; report")
		expectStep(t, tr, "stage.finish", ledger.Blocked, "")
		expect(t, "status", tr.Status, ledger.RunFailed)
	})
}

const clipModule = `
pipeline "clip" {}
variable "name" { type = string }
stage "first" {
  output "out" { file = "out.txt" }
  run = ["first", var.name]
}
stage "second" {
  input "first" { from = stage.first.out }
  run = ["second", var.name]
}
`

func TestEachModuleInstanceHasItsOwnBudgetAndItsTurn(t *testing.T) {
	scenario(t, `
module "clip" {
  source   = "clip"
  for_each = ["slow", "quick"]
  serial   = true
  vars     = { name = each.key }
  budget { time = "90s" }
}`, func(t *testing.T, p *project) {
		p.write("clip/baton.hcl", clipModule)
		p.behave = func(c call) act {
			if c.Command.Argv[1] == "slow" {
				return act{takes: time.Minute}
			}
			return act{takes: 40 * time.Second}
		}
		start := time.Now()
		tr := p.run()
		expect(t, "commands", tr.commands(), "first slow; second slow; first quick; second quick")
		expect(t, "time taken", time.Since(start), 170*time.Second)
		expectStep(t, tr, `module.clip["slow"].stage.second`, ledger.Failed, "time budget")
		expectStep(t, tr, `module.clip["quick"].stage.second`, ledger.Ran, "")
	})
}

const splitModule = `
pipeline "split" {}
variable "name" { type = string }
stage "list" {
  output "out" { file = "out.txt" }
  run = ["list", var.name]
}
stage "part" {
  for_each = [file(stage.list.out)]
  run      = ["part", each.key]
}
`

const splitting = `
module "item" {
  source   = "split"
  for_each = concat([for i in range(100) : "quick${i}"], ["slow", "late"])
  vars     = { name = each.key }
}`

func TestAnItemsOwnKeysDoNotWaitForASlowItem(t *testing.T) {
	scenario(t, splitting, func(t *testing.T, p *project) {
		p.write("split/baton.hcl", splitModule)
		start := time.Now()
		p.behave = func(c call) act {
			if c.Owner == `module.item["late"].stage.part["late"]` {
				expect(t, "the late item's part began after", time.Since(start), time.Minute)
			}
			return echoParam(map[string]time.Duration{"slow": time.Hour, "late": time.Minute}[c.Command.Argv[1]])(c)
		}
		expect(t, "stages run", p.run().Counts.Ran, 204)
	})
}

func TestATargetLeavesOtherItemsAloneBeforeTheirKeysAreKnown(t *testing.T) {
	scenario(t, splitting, func(t *testing.T, p *project) {
		p.write("split/baton.hcl", splitModule)
		p.behave = echoParam(0)
		late := func(o *engine.Options) {
			o.Targets = []pipeline.Address{{Kind: pipeline.KindModule, Name: "item", Key: "late"}}
		}
		expect(t, "commands", p.run(late).commands(), "list late; part late")
	})
}

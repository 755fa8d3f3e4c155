package engine_test

import (
	"context"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"baton/contracts/store"
	"baton/pipeline"
	"baton/pipeline/engine"
	"baton/pipeline/ledger"
)

const watched = `
gate "healthy" {
  check "probe" {
    run = ["probe"]
    pending {
      exit    = [75]
      every   = "10s"
      timeout = "25s"
    }
  }
  fix "restart" { do = ["restart"] }
}`

// exitsInTurn has the probe exit with each status in turn, and with the last from then on.
func exitsInTurn(statuses ...int) func(call) act {
	return func(c call) act {
		if c.Command.Argv[0] != "probe" {
			return act{}
		}
		status := statuses[0]
		if len(statuses) > 1 {
			statuses = statuses[1:]
		}
		return act{exit: status}
	}
}

func TestAPendingCheckIsAskedAgainAndSpendsNoRound(t *testing.T) {
	scenario(t, watched, func(t *testing.T, p *project) {
		p.behave = exitsInTurn(75, 75, 0)
		start := time.Now()
		tr := p.run()
		expect(t, "commands", tr.commands(), "probe; probe; probe")
		expect(t, "time taken", time.Since(start), 20*time.Second)
		expect(t, "rounds", tr.Counts.Rounds, 0)
		expect(t, "the next run looks again", p.run().commands(), "probe")
	})
}

func TestAFixActsOnTheWorldOnceInEachRun(t *testing.T) {
	scenario(t, watched, func(t *testing.T, p *project) {
		p.behave = exitsInTurn(75, 75, 75, 75, 1)
		tr := p.run()
		expect(t, "pending past its timeout, then failing", tr.commands(), "probe; probe; probe; probe; restart; probe")
		expectStep(t, tr, "gate.healthy", ledger.Stopped, "no fix is left")
		expect(t, "the round", tr.Handovers[0].Rounds[0].Outcome, "no_better")

		p.behave = exitsInTurn(1, 0)
		expect(t, "the next run has a new case", p.run().commands(), "probe; restart; probe")
		expect(t, "trials", trials(p), "gate.healthy probe restart 2 1")
	})
}

func upload(command string) string {
	return cut + `
stage "upload" {
  input "cut" { from = stage.cut.out }
  irreversible = true
  run          = ["` + command + `"]
}`
}

func forceUpload(o *engine.Options) { o.Force = []pipeline.Address{pipeline.StageAddress("upload")} }

func TestAnIrreversibleStageIsDoneOnceForItsInputs(t *testing.T) {
	scenario(t, upload("upload"), func(t *testing.T, p *project) {
		expect(t, "at first", p.run().commands(), "cut 10; upload")
		p.define(upload("edited"))
		expect(t, "with its command edited", p.run().commands(), "")
		p.write("seed.txt", "another")
		expect(t, "with another input", p.run().commands(), "cut 10; edited")
		p.write("seed.txt", "seed")
		expect(t, "with the first input again", p.run().commands(), "")
		expect(t, "forced", p.run(forceUpload).commands(), "edited")
	})
}

func TestAnIrreversibleStageThatWasCutOffIsNotRepeated(t *testing.T) {
	scenario(t, upload("upload"), func(t *testing.T, p *project) {
		p.behave = func(c call) act {
			if c.Command.Argv[0] == "upload" {
				return act{exit: 1, takes: time.Minute}
			}
			return act{}
		}
		p.run()
		expect(t, "one that said it failed is tried again", p.run().commands(), "upload")

		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		expect(t, "status", p.runUntil(ctx).Status, ledger.RunInterrupted)
		tr := p.run()
		expect(t, "after the cut", tr.commands(), "")
		expectStep(t, tr, "stage.upload", ledger.Failed, "--force 'stage.upload'")
		expect(t, "forced", p.run(forceUpload).commands(), "upload")
	})
}

func TestAnIrreversibleStageWaitsForAGateThatCouldSendItsInputBack(t *testing.T) {
	scenario(t, upload("upload")+`
stage "last" {
  input "cut" { from = stage.cut.out }
  output "out" { file = "out.txt" }
  run = ["last"]
}
gate "final" {
  guards = [stage.last]
  check "never" { assert = file(stage.last.out) == "" }
  fix "redo" {
    stage = stage.cut
    set   = { n = 2 }
  }
}`, func(t *testing.T, p *project) {
		tr := p.run()
		expect(t, "commands", tr.commands(), "cut 10; last; cut 2; last")
		expectStep(t, tr, "stage.upload", ledger.Blocked, "gate.final")
		only := func(o *engine.Options) { o.Targets = []pipeline.Address{pipeline.StageAddress("upload")} }
		expectStep(t, p.run(only), "gate.final", ledger.Stopped, "")
	})
}

func TestAnOutputReadInAnExpressionIsAnInputOfAnIrreversibleStage(t *testing.T) {
	scenario(t, cut+`
stage "upload" {
  irreversible = true
  run          = ["upload", length(file(stage.cut.out)) > 0]
}`, func(t *testing.T, p *project) {
		p.run()
		p.write("seed.txt", "another")
		expect(t, "commands", p.run().commands(), "cut 10; upload true")
	})
}

func TestAnInputMadeAgainFromTheSameSourcesIsNotUploadedAgain(t *testing.T) {
	scenario(t, upload("upload"), func(t *testing.T, p *project) {
		made := 0
		p.behave = func(call) act {
			made++
			return act{text: strconv.Itoa(made)}
		}
		p.run()
		must(0, store.Remove(filepath.Join(p.state(), "results")))(t)
		expect(t, "with the result collected", p.run().commands(), "cut 10")
		forced := func(o *engine.Options) { o.Force = []pipeline.Address{pipeline.StageAddress("cut")} }
		expect(t, "with the stage before it forced", p.run(forced).commands(), "cut 10; upload")
		p.define(strings.Replace(upload("upload"), "n = 10", "n = 11", 1))
		expect(t, "with the stage before it edited", p.run().commands(), "cut 11; upload")
		for _, n := range []string{"1", "2"} {
			p.define(upload("upload") + "\n" + gateOnCut("  check \"c\" { assert = tonumber(file(stage.cut.out)) > "+strconv.Itoa(made)+" }\n  fix \"f\" { set = { n = "+n+" } }"))
			expect(t, "with a gate that now wants a fix", p.run().commands(), "cut "+n+"; upload")
		}
		p.define(strings.Replace(upload("upload"), "params", "cache = false\n  params", 1))
		expect(t, "with new bytes from the world", p.run().commands()+"; "+p.run().commands(), "cut 10; upload; cut 10; upload")
	})
}

func TestWhatAnIrreversibleStageCountsAsItsData(t *testing.T) {
	scenario(t, `
stage "deploy" {
  input "pages" { glob = "*.html" }
  irreversible = true
  run          = ["deploy"]
}
stage "announce" {
  irreversible = true
  run          = ["announce", file("seed.txt")]
}`, func(t *testing.T, p *project) {
		p.write("a.html", "1")
		p.write("b.html", "2")
		p.run()
		p.write("a.html", "2")
		p.write("b.html", "1")
		expect(t, "with two members swapped", p.run().commands(), "deploy")
		p.write("seed.txt", "v2")
		expect(t, "with no input, and another command", p.run().commands(), "announce v2")
		p.write("seed.txt", "seed")
		expect(t, "with the first command again", p.run().commands(), "")
	})
}

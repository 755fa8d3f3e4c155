package engine_test

import (
	"context"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"baton/pipeline"
	"baton/pipeline/engine"
	"baton/pipeline/ledger"
	"baton/stages"
)

func (p *project) published(name string) string {
	text, _ := os.ReadFile(filepath.Join(p.dir, "out", name))
	return string(text)
}

func gateOnCut(body string) string {
	return "gate \"review\" {\n  guards = [stage.cut]\n" + body + "\n}\n"
}

func TestABetterRoundIsBuiltOnAndAWorseOneUndone(t *testing.T) {
	scenario(t, cut+gateOnCut(low+`
  fix "less" { set = { n = param.n - 3 } }
  fix "more" { set = { n = param.n + 20 } }
  fix "half" { set = { n = check.low.value - 2 } }`), func(t *testing.T, p *project) {
		p.behave = echoParam(0)
		expect(t, "commands", p.run().commands(), "cut 10; cut 7; cut 27; cut 5")
		expect(t, "published", p.published("cut.txt"), "5")
		expect(t, "trials", trials(p), "gate.review low half 1 1, gate.review low less 1 0, gate.review low more 1 0")
		p.write("seed.txt", "the next input")
		expect(t, "the next case begins with the fix that hit", p.run().calls[1].Command.Argv[1], "8")
	})
}

func TestARoundThatBreaksAnotherGateIsUndoneInEitherWrittenOrder(t *testing.T) {
	review := gateOnCut(low + "  fix \"far\" { set = { n = 1 } }\n  fix \"near\" { set = { n = 4 } }")
	floor := `
gate "floor" {
  guards = [stage.cut]
  check "high" {
    value      = tonumber(file(stage.cut.out))
    fail_below = 3
  }
  fix "up" { set = { n = 99 } }
}
`
	for _, definition := range []string{cut + review + floor, cut + floor + review} {
		scenario(t, definition, func(t *testing.T, p *project) {
			p.behave = echoParam(0)
			expect(t, "commands", p.run().commands(), "cut 10; cut 1; cut 4")
			expect(t, "published", p.published("cut.txt"), "4")
			expect(t, "trials", trials(p), "gate.review low far 1 0, gate.review low near 1 1")
		})
	}
}

func TestARoundRerunsOnlyWhatLiesOnTheWay(t *testing.T) {
	scenario(t, cut+`
stage "between" {
  input "cut" { from = stage.cut.out }
  output "out" { file = "out.txt" }
  run = ["between"]
}
stage "aside" {
  input "cut" { from = stage.cut.out }
  run = ["aside"]
}
gate "review" {
  guards = [stage.between]
  check "low" {
    value      = tonumber(file(stage.between.out))
    fail_above = 5
  }
  fix "worse" {
    stage = stage.cut
    set   = { n = 11 }
  }
  fix "good" {
    stage = stage.cut
    set   = { n = 2 }
  }
}`, func(t *testing.T, p *project) {
		p.behave = func(c call) act {
			if c.Command.Argv[0] == "between" {
				return act{text: c.input()}
			}
			return echoParam(0)(c)
		}
		expect(t, "commands", p.run().commands(), "cut 10; between; cut 11; between; cut 2; between; aside")
	})
}

func TestAFixIsPassedOverWhenItCannotHelp(t *testing.T) {
	scenario(t, cut+strings.ReplaceAll(cut, "cut", "other")+`
gate "review" {
  guards = [stage.cut, stage.other]
`+low+`
  fix "same" {
    stage = stage.cut
    set   = { n = 10 }
  }
  fix "elsewhere" {
    stage = stage.other
    set   = { n = 1 }
  }
}`, func(t *testing.T, p *project) {
		p.behave = echoParam(0)
		tr := p.run()
		expect(t, "attempts", len(tr.calls), 2)
		expectStep(t, tr, "gate.review", ledger.Stopped, "fix.same would repeat an attempt already made")
		expectStep(t, tr, "gate.review", ledger.Stopped, "stage.other, which has no hand in what fails")
	})
}

func TestRepeatingFeedbackStalls(t *testing.T) {
	scenario(t, cut+gateOnCut(low+"  fix \"again\" {\n    feedback = true\n    repeat = 9\n  }"), func(t *testing.T, p *project) {
		values := []string{"10", "11", "9", "9", "12", "1"}
		p.behave = func(call) act {
			defer func() { values = values[1:] }()
			return act{text: values[0]}
		}
		tr := p.run()
		expect(t, "rounds: worse, better, the same, worse", tr.Counts.Rounds, 4)
		expectStep(t, tr, "gate.review", ledger.Stopped, "no fix is left")
		last := tr.calls[4]
		previous, _ := os.ReadFile(last.Files[0].Content.Path)
		expect(t, "the previous result", last.Files[0].At+" "+string(previous), "previous/out.txt 9")
		expect(t, "feedback has the finding", strings.Contains(string(last.Feedback), "9 is above the limit of 5"), true)
	})
}

func TestAStoppedCaseTriesOnlyNewFixes(t *testing.T) {
	fixes := "  fix \"a\" { set = { n = 11 } }\n"
	scenario(t, cut+gateOnCut(low+fixes), func(t *testing.T, p *project) {
		p.behave = echoParam(0)
		expect(t, "at first", p.run().commands(), "cut 10; cut 11")
		expect(t, "again", p.run().commands(), "")
		retried := p.run(func(o *engine.Options) { o.Retry = true })
		expect(t, "a retry replays the round", retried.Counts.Rounds, 1)
		expect(t, "a replay is no trial", trials(p), "gate.review low a 1 0")

		p.define(cut + gateOnCut(low+fixes+"  fix \"b\" { set = { n = 4 } }"))
		expect(t, "with a new fix", p.run().commands(), "cut 4")
		p.define(cut + gateOnCut(low+fixes+"  fix \"b\" { set = { n = 3 } }"))
		expect(t, "with the kept fix edited", p.run().commands(), "cut 3")
		expect(t, "published", p.published("cut.txt"), "3")
	})
}

func TestAnUncachedStageBeginsACaseWithEachNewResult(t *testing.T) {
	scenario(t, strings.Replace(cut, "params", "cache = false\n  params", 1)+gateOnCut(low+"  fix \"a\" { set = { n = 1 } }"), func(t *testing.T, p *project) {
		for night := 20; night < 23; night++ {
			p.behave = func(c call) act {
				if c.Command.Argv[1] == "10" {
					return act{text: strconv.Itoa(night)}
				}
				return act{text: "1"}
			}
			expect(t, "rounds", p.run().Counts.Rounds, 1)
		}
		expect(t, "trials", trials(p), "gate.review low a 3 3")
	})
}

func TestABrokenCheckInARoundSpendsNoFix(t *testing.T) {
	scenario(t, cut+gateOnCut(`
  check "tool" { run = ["tool", stage.cut.out] }
  fix "a" { set = { n = 1 } }
  fix "b" { set = { n = 2 } }`), func(t *testing.T, p *project) {
		missing := stages.ExitNotFound
		p.behave = func(c call) act {
			switch {
			case c.Command.Argv[0] == "cut":
				return echoParam(0)(c)
			case c.input() == "10":
				return act{exit: 1}
			}
			return act{exit: missing}
		}
		expectStep(t, p.run(), "gate.review", ledger.Broken, "in round 1, with fix.a")
		expect(t, "trials", trials(p), "")
		missing = 0
		expect(t, "once it is mended", p.run().commands(), "tool")
		expect(t, "trials", trials(p), "gate.review tool a 1 1")
	})
}

func TestACommandCanStopTheCase(t *testing.T) {
	scenario(t, cut+gateOnCut(low+"  fix \"a\" { set = { n = 11 } }\n  fix \"b\" { set = { n = 1 } }"), func(t *testing.T, p *project) {
		p.behave = func(c call) act {
			does := echoParam(0)(c)
			if does.text == "11" {
				does.told.Stop = "the footage is unusable"
			}
			return does
		}
		tr := p.run()
		expect(t, "commands", tr.commands(), "cut 10; cut 11")
		expectStep(t, tr, "gate.review", ledger.Stopped, "the footage is unusable")
	})
}

func TestAnApprovalOnTheWayIsAskedAgainOnlyOnceTheGatePasses(t *testing.T) {
	scenario(t, cut+gateOnCut(`  check "person" { approve = "Good?" }`)+`
stage "last" {
  input "cut" { from = stage.cut.out }
  output "out" {
    file    = "out.txt"
    publish = "out/last.txt"
  }
  run = ["last"]
}
gate "final" {
  guards = [stage.last]
  check "low" {
    value      = tonumber(file(stage.last.out))
    fail_above = 5
  }
  fix "worse" {
    stage = stage.cut
    set   = { n = 11 }
  }
  fix "good" {
    stage = stage.cut
    set   = { n = 2 }
  }
}`, func(t *testing.T, p *project) {
		p.behave = func(c call) act {
			if c.Command.Argv[0] == "last" {
				return act{text: c.input()}
			}
			return echoParam(0)(c)
		}
		var asked []string
		tr := p.run(func(o *engine.Options) {
			o.Ask = func(_ context.Context, q *ledger.Question) error {
				shown, err := os.ReadFile(o.Ledger.Store().Path(q.Show[0].File(), q.Show[0].Digest))
				asked, q.Answer = append(asked, string(shown)+p.published("last.txt")), ledger.Approved
				return err
			}
		})
		expect(t, "what was shown, with nothing published", strings.Join(asked, " "), "10 2")
		expect(t, "status", tr.Status, ledger.RunPassed)
		expect(t, "published", p.published("last.txt"), "2")
		expect(t, "a second run", p.run().commands(), "")
	})
}

func TestAWaitingCaseKeepsUncachedResults(t *testing.T) {
	scenario(t, strings.Replace(cut, "params", "cache = false\n  params", 1)+gateOnCut(`  check "person" { approve = "Good?" }`), func(t *testing.T, p *project) {
		made := 0
		p.behave = func(call) act {
			made++
			return act{text: strconv.Itoa(made)}
		}
		question := p.run().Questions[0]
		expect(t, "while it waits", p.run().commands(), "")
		l := must(ledger.Open(p.state()))(t)
		question.Answer = ledger.Approved
		must(0, l.SaveAnswer(&question))(t)
		l.Close()
		expect(t, "once approved", p.run().commands(), "")
		expect(t, "published", p.published("cut.txt"), "1")
		expect(t, "the run after has a new result to ask about", p.run().Status, ledger.RunWaiting)
	})
}

func TestATargetTakesItsGuardsAlongAndPublishesNothingEarly(t *testing.T) {
	scenario(t, cut+`
stage "last" {
  input "cut" { from = stage.cut.out }
  output "out" { file = "out.txt" }
  run = ["last"]
}
gate "final" {
  guards = [stage.last]
  check "fine" { assert = file(stage.last.out) != "" }
  fix "redo" {
    stage = stage.cut
    set   = { n = 2 }
  }
}`, func(t *testing.T, p *project) {
		only := func(stage string) func(*engine.Options) {
			return func(o *engine.Options) { o.Targets = []pipeline.Address{pipeline.StageAddress(stage)} }
		}
		p.behave = echoParam(0)
		expect(t, "commands", p.run(only("cut")).commands(), "cut 10")
		expect(t, "published while a gate could send it back", p.published("cut.txt"), "")
		expectStep(t, p.run(only("last")), "gate.final", ledger.Passed, "")
		expect(t, "published", p.published("cut.txt"), "10")
	})
}

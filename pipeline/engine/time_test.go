package engine_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"baton/pipeline/engine"
	"baton/pipeline/ledger"
)

// scenario runs a test on one definition under a fake clock.
func scenario(t *testing.T, definition string, test func(t *testing.T, p *project)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) { test(t, newProject(t, t.TempDir(), definition)) })
}

func expect[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s:\n got %v\nwant %v", what, got, want)
	}
}

func expectStep(t *testing.T, tr *trace, address string, status ledger.StepStatus, detail string) {
	t.Helper()
	if step := tr.step(address); step.Status != status || !strings.Contains(step.Detail, detail) {
		t.Errorf("%s is %s (%s), want %s (%s)", address, step.Status, step.Detail, status, detail)
	}
}

// cut is a stage whose result is its one param, so that a check can read what a fix set.
const cut = `
stage "cut" {
  input "seed" { path = "seed.txt" }
  params = { n = 10 }
  output "out" {
    file    = "out.txt"
    publish = "out/cut.txt"
  }
  run = ["cut", param.n]
}
`

const low = `
  check "low" {
    value      = tonumber(file(stage.cut.out))
    fail_above = 5
  }
`

func echoParam(takes time.Duration) func(call) act {
	return func(c call) act { return act{takes: takes, text: c.Command.Argv[len(c.Command.Argv)-1]} }
}

func TestRetryBacksOffWithoutHoldingASlot(t *testing.T) {
	scenario(t, `
stage "flaky" {
  retry {
    attempts = 3
    backoff  = "10s"
  }
  run = ["flaky"]
}
stage "other" { run = ["other"] }
`, func(t *testing.T, p *project) {
		start := time.Now()
		var began []string
		p.behave = func(c call) act {
			began = append(began, fmt.Sprint(c.Command.Argv[0], " at ", time.Since(start)))
			if c.Command.Argv[0] == "flaky" && len(began) < 4 {
				return act{exit: 1}
			}
			return act{}
		}
		tr := p.run(func(o *engine.Options) { o.Jobs = 1 })
		expect(t, "starts", strings.Join(began, ", "), "flaky at 0s, other at 0s, flaky at 10s, flaky at 30s")
		expect(t, "status", tr.Status, ledger.RunPassed)
	})
}

func TestPoolsAndCPUsBoundWhatRunsAtOnce(t *testing.T) {
	for name, c := range map[string]struct {
		claim string
		want  time.Duration
	}{
		"job slots":            {"", 2 * time.Second},
		"a pool of one":        {`pool = "gpu"`, 4 * time.Second},
		"two of three slots":   {"cpus = 2", 4 * time.Second},
		"more than there are ": {"cpus = 64", 4 * time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			definition := "pipeline \"test\" {\n  pools = { gpu = 1 }\n}\n"
			for i := range 4 {
				definition += fmt.Sprintf("stage \"s%d\" {\n  %s\n  run = [\"work\"]\n}\n", i, c.claim)
			}
			scenario(t, definition, func(t *testing.T, p *project) {
				p.behave = func(call) act { return act{takes: time.Second} }
				start := time.Now()
				p.run()
				expect(t, "time taken", time.Since(start), c.want)
			})
		})
	}
}

func TestAGatesTimeBudgetCutsARoundOffAndCountsNoMiss(t *testing.T) {
	scenario(t, cut+`
gate "review" {
  guards = [stage.cut]
  budget { time = "90s" }
`+low+`
  fix "a" { set = { n = 9 } }
  fix "b" { set = { n = 1 } }
}`, func(t *testing.T, p *project) {
		p.behave = echoParam(time.Minute)
		start := time.Now()
		tr := p.run()
		expect(t, "time taken", time.Since(start), 150*time.Second)
		expectStep(t, tr, "gate.review", ledger.Stopped, "time budget of 1m30s is spent")
		expect(t, "trials", trials(p), "gate.review low a 1 0")
		expect(t, "the best attempt", *tr.Handovers[0].Verdict.Checks[0].Value, 9)
		expect(t, "a second run", p.run().commands(), "")
		expect(t, "a retry", p.run(func(o *engine.Options) { o.Retry = true }).commands(), "cut 1")
	})
}

func TestTheRunsTimeBudgetStopsWorkButNotAPerson(t *testing.T) {
	scenario(t, cut+`
pipeline "test" {
  budget { time = "150s" }
}
gate "review" {
  guards = [stage.cut]
  check "person" { approve = "Good?" }
}
stage "second" {
  input "cut" { from = stage.cut.out }
  run = ["second"]
}
stage "third" {
  after = [stage.second]
  run   = ["third"]
}`, func(t *testing.T, p *project) {
		p.behave = echoParam(time.Minute)
		start := time.Now()
		tr := p.run(func(o *engine.Options) {
			o.Ask = func(_ context.Context, q *ledger.Question) error {
				time.Sleep(time.Hour)
				q.Answer = ledger.Approved
				return nil
			}
		})
		expect(t, "time taken", time.Since(start), time.Hour+150*time.Second)
		expect(t, "status", tr.Status, ledger.RunFailed)
		expectStep(t, tr, "stage.second", ledger.Ran, "")
		expectStep(t, tr, "stage.third", ledger.Cancelled, "")
	})
}

func TestAResultAgesOut(t *testing.T) {
	scenario(t, "stage \"fetch\" {\n  cache = \"1h\"\n  run = [\"fetch\"]\n}", func(t *testing.T, p *project) {
		expect(t, "at first", p.run().commands(), "fetch")
		time.Sleep(59 * time.Minute)
		expect(t, "within the hour", p.run().commands(), "")
		time.Sleep(2 * time.Minute)
		expectStep(t, p.run(), "stage.fetch", ledger.Ran, "older than 1h")
	})
}

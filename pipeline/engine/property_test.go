package engine_test

import (
	"context"
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"baton/contracts"
	_ "baton/contracts/seeded"
	"baton/pipeline/engine"
	"baton/pipeline/event"
	"baton/pipeline/hclspec"
	"baton/pipeline/ledger"
)

// checkModels runs a property on random valid pipelines, under a fake clock. A run that never ends is a deadlock there.
func checkModels(t *testing.T, approvals bool, property func(*rapid.T, model, func() *project)) {
	root := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		m := drawModel(t, approvals)
		fresh := func() *project {
			p := newProject(t, must(os.MkdirTemp(root, ""))(t), m.hcl())
			p.behave = m.behave
			t.Cleanup(func() { os.RemoveAll(p.dir) })
			return p
		}
		t.Log(m.hcl())
		if def, report := hclspec.Load(hclspec.Options{Dir: fresh().dir}); def == nil {
			if !strings.Contains(report.Diagnostics.Error(), "wait for each other") {
				t.Fatalf("%v", report.Diagnostics.Errs())
			}
			t.Skip("the gates' waits make a cycle")
		}
		rapid.SyncTest(t, func(t *rapid.T) { property(t, m, fresh) })
	})
}

func TestRandomPipelinesKeepEveryPromise(t *testing.T) {
	checkModels(t, false, func(t *rapid.T, m model, fresh func() *project) {
		p := fresh()
		first := p.run()
		m.audit(p, first)
		planned := p.plan()
		second := p.run()
		m.audit(p, second)
		if a, b := ending(p, first), ending(p, second); a != b {
			t.Fatalf("the second run ended otherwise:\n%s\n%s", a, b)
		}
		if second.Counts.Rounds > 0 {
			t.Fatalf("the second run began %d rounds", second.Counts.Rounds)
		}
		cached := !slices.ContainsFunc(m.stages, func(s modelStage) bool { return s.uncached })
		if first.Status == ledger.RunPassed && cached && len(second.calls) > 0 {
			t.Fatalf("the second run ran %s", second.commands())
		}
		wouldRun := slices.ContainsFunc(planned.Steps, func(s ledger.Step) bool { return s.Status == ledger.WouldRun })
		if wouldRun != (len(second.calls) > 0) {
			t.Fatalf("the plan was %+v, but the run ran %q", planned.Steps, second.commands())
		}
		p.write("seed.txt", "another")
		m.audit(p, p.run())
	})
}

func TestRandomCrashesChangeNoResult(t *testing.T) {
	checkModels(t, false, func(t *rapid.T, m model, fresh func() *project) {
		calm := fresh()
		want := ending(calm, calm.run()) + trials(calm)
		p := fresh()
		for range rapid.IntRange(1, 3).Draw(t, "crashes") {
			ctx, interrupt := context.WithCancel(context.Background())
			done := make(chan struct{})
			image, moment := fresh(), time.Duration(rapid.IntRange(0, 60).Draw(t, "moment"))*time.Millisecond
			go func() {
				defer close(done)
				time.Sleep(moment + time.Microsecond)
				// With all at rest, a copy of the folder is what a kill at this moment would leave.
				synctest.Wait()
				copyTree(p.dir, image.dir)
				interrupt()
			}()
			p.runUntil(ctx)
			<-done
			if rapid.Bool().Draw(t, "killed") {
				p = image
			}
		}
		last := p.run()
		m.audit(p, last)
		if got := ending(p, last) + trials(p); got != want {
			t.Fatalf("after the crashes:\n%s\nundisturbed:\n%s", got, want)
		}
	})
}

func TestRandomApprovalsHoldResultsBack(t *testing.T) {
	checkModels(t, true, func(t *rapid.T, m model, fresh func() *project) {
		answer := func(q *ledger.Question) {
			if q.Answer = ledger.Approved; (uint64(q.Key()[0])+m.salt)%3 == 0 {
				q.Answer, q.Note = ledger.Rejected, "no"
			}
		}
		p := fresh()
		var last *trace
		if rapid.Bool().Draw(t, "onTheSpot") {
			last = p.run(func(o *engine.Options) {
				o.Ask = func(_ context.Context, q *ledger.Question) error {
					answer(q)
					return nil
				}
			})
			m.audit(p, last)
		}
		for runs := 0; last == nil || len(last.Questions) > 0; runs++ {
			if last != nil {
				l := must(ledger.Open(p.state()))(t)
				waiting := must(l.Questions("test"))(t)
				if len(waiting) == 0 || runs > 100 {
					t.Fatalf("after %d runs, %d questions wait, and the ledger has %d", runs, len(last.Questions), len(waiting))
				}
				for _, q := range waiting {
					answer(&q)
					must(0, l.SaveAnswer(&q))(t)
				}
				l.Close()
			}
			last = p.run()
			m.audit(p, last)
		}
		if last.Status == ledger.RunWaiting {
			t.Fatalf("the run waits with nothing to ask: %+v", last.Steps)
		}
	})
}

func copyTree(from, to string) {
	_ = os.RemoveAll(to)
	_ = os.CopyFS(to, os.DirFS(from))
	_ = os.Remove(filepath.Join(to, ".baton", ledger.FileName+"-shm"))
}

// ending describes a run's result, less whether each result was made or reused.
func ending(p *project, tr *trace) string {
	l := must(ledger.OpenReadOnly(p.state()))(p.t)
	defer l.Close()
	text := string(tr.Status) + "\n"
	for _, step := range tr.Steps {
		if step.Status == ledger.Ran || step.Status == ledger.Reused {
			step.Status = ledger.StepStatus(must(l.Attempt(step.Attempt))(p.t).Outputs[0].Digest.Short())
		}
		published, _ := os.ReadFile(filepath.Join(p.dir, "out", strings.TrimPrefix(step.Address, "stage.")+".txt"))
		text += fmt.Sprintln(step.Address, step.Status, string(published))
	}
	return text
}

func query(p *project, text string) string {
	db := must(sql.Open("sqlite3", filepath.Join(p.state(), ledger.FileName)))(p.t)
	defer db.Close()
	var rows sql.NullString
	must(0, db.QueryRow(text).Scan(&rows))(p.t)
	return rows.String
}

func trials(p *project) string {
	return query(p, `SELECT group_concat(concat_ws(' ', gate, check_name, fix, tries, hits), ', ' ORDER BY gate, check_name, fix) FROM hit_rates`)
}

// audit replays a run's events, and holds each to what was known to be current at that moment.
func (m model) audit(p *project, tr *trace) {
	l := must(ledger.OpenReadOnly(p.state()))(p.t)
	defer l.Close()
	steps := map[string]ledger.Step{}
	current := func(stage string) contracts.Digest {
		if step := steps[stage]; step.Status == ledger.Ran || step.Status == ledger.Reused {
			return must(l.Attempt(step.Attempt))(p.t).Outputs[0].Digest
		}
		return contracts.Digest{}
	}
	requirePass := func(gate int, what string, onTrust bool) {
		step := steps[gateName(gate)]
		if step.Status != ledger.Passed {
			p.t.Fatalf("%s while %s was %q", what, step.Address, step.Status)
		}
		verdict := must(l.Verdict(step.Verdict))(p.t)
		if !verdict.Passed() && (!onTrust || !verdict.PassedButForPeople()) {
			p.t.Fatalf("%s on the verdict %+v", what, verdict)
		}
		for _, judged := range verdict.Subject {
			if judged.Digest != current(judged.Stage) {
				p.t.Fatalf("%s on a pass of %s that was given to another %s", what, step.Address, judged.Ref())
			}
		}
	}
	for _, e := range tr.events {
		stage := slices.IndexFunc(m.lineage(m.all()...), func(i int) bool { return stageName(i) == e.Address })
		switch e.Type {
		case event.Settled:
			steps[e.Address] = *e.Step
		case event.AttemptStarted:
			made := tr.calls[slices.IndexFunc(tr.calls, func(c call) bool { return c.Log == e.Attempt.Log })]
			for _, file := range inputsOf(made.Attempt) {
				if file.Content.Digest != current(strings.TrimSuffix(file.Origin, ".out")) {
					p.t.Fatalf("%s started on a stale %s", e.Address, file.Origin)
				}
			}
			for g, gate := range m.gates {
				if stage >= 0 && m.waitsFor(stage, gate) {
					requirePass(g, e.Address+" started", true)
				}
			}
		case event.Published:
			for g, gate := range m.gates {
				// An approval that is asked again may send back what had been published by then.
				if m.withholds(gate, stage) && !m.hasApprovals() {
					if e.Publication.Digest != current(e.Address) {
						p.t.Fatalf("a stale %s was published", e.Address)
					}
					if !slices.ContainsFunc(tr.Steps, func(s ledger.Step) bool { return s.Address == gateName(g) && s.Status == ledger.Passed }) {
						p.t.Fatalf("%s was published, and %s did not pass", e.Address, gateName(g))
					}
				}
			}
		}
	}
	for g := range m.gates {
		if tr.step(gateName(g)).Status == ledger.Passed {
			requirePass(g, "the run ended", false)
		}
	}
	for i, stage := range m.stages {
		if digest := current(stageName(i)); !digest.IsZero() {
			m.auditResult(p, tr, i, digest)
			for _, from := range stage.inputs {
				want := stageName(from) + ".out " + current(stageName(from)).Short()
				if recipe := must(l.Recipe(steps[stageName(i)].Attempt))(p.t); !strings.Contains(fmt.Sprint(recipe), want) {
					p.t.Fatalf("the result of %s was not made from the last %s", stageName(i), stageName(from))
				}
			}
		}
	}
	m.auditLedger(p)
}

// auditResult checks that a result is published exactly when its gates have passed.
func (m model) auditResult(p *project, tr *trace, stage int, digest contracts.Digest) {
	allowed := true
	for g, gate := range m.gates {
		passed := tr.step(gateName(g)).Status == ledger.Passed
		if !passed && m.waitsFor(stage, gate) {
			p.t.Fatalf("%s has a result, and %s did not pass", stageName(stage), gateName(g))
		}
		allowed = allowed && (passed || !m.withholds(gate, stage))
	}
	at := slices.IndexFunc(tr.Copies, func(c event.Copy) bool { return c.Output == stageName(stage)+".out" })
	published, _ := os.ReadFile(filepath.Join(p.dir, tr.Copies[at].Path))
	switch status := tr.Copies[at].Status; {
	case !allowed && status != event.Withheld:
		p.t.Fatalf("%s is %s before its gates have passed", stageName(stage), status)
	case tr.Status == ledger.RunPassed && contracts.DigestOf(published) != digest:
		p.t.Fatalf("%s is not published: %+v", stageName(stage), tr.Copies[at])
	}
}

func (m model) auditLedger(p *project) {
	var uncached []int
	for i, stage := range m.stages {
		if stage.uncached {
			uncached = append(uncached, i)
		}
	}
	if twice := query(p, `SELECT group_concat(address) FROM (SELECT address FROM attempts WHERE ending = 'succeeded'
		GROUP BY key, iif(address IN (`+joined(uncached, "'stage.s%d'")+`), run_id, 0) HAVING count(*) > 1)`); twice != "" {
		p.t.Fatalf("rerun with an unchanged key: %s", twice)
	}
	for g, gate := range m.gates {
		for f, fix := range gate.fixes {
			if over := query(p, fmt.Sprintf(`SELECT max(case_id) FROM (SELECT case_id FROM rounds JOIN cases ON cases.id = case_id
				WHERE gate = '%s' AND fix = 'f%d' GROUP BY case_id HAVING count(*) > %d)`, gateName(g), f, fix.repeat)); over != "" {
				p.t.Fatalf("case %s took fix.f%d more than %d times", over, f, fix.repeat)
			}
		}
	}
	if twice := query(p, `SELECT max(case_id) FROM (SELECT case_id FROM rounds GROUP BY case_id, to_key HAVING count(*) > 1)`); twice != "" {
		p.t.Fatalf("case %s made one attempt twice", twice)
	}
	if counted, recorded := query(p, `SELECT total(tries) FROM hit_rates`), query(p, `SELECT total(1) FROM trials`); counted != recorded {
		p.t.Fatalf("the hit rates count %s tries of %s trials", counted, recorded)
	}
}

func (m model) all() []int {
	all := make([]int, len(m.stages))
	for i := range all {
		all[i] = i
	}
	return all
}

func (m model) hasApprovals() bool {
	return slices.ContainsFunc(m.gates, func(g modelGate) bool { return g.approve })
}

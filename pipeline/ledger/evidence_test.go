package ledger

import (
	"errors"
	"strconv"
	"strings"
	"testing"

	"baton/contracts"
	"baton/contracts/store/storetest"
	"baton/gates"
	"baton/stages"
)

// evidenceLedger has five cases of one round each, one to a run. Only the first verdict of all failed check.rare.
func evidenceLedger(t *testing.T) (*Ledger, Scope) {
	l, err := Open(t.TempDir())
	storetest.Must(t, err)
	t.Cleanup(func() { l.Close() })
	scope := Scope{Pipeline: "p", Gate: "gate.g"}
	for run := int64(1); run <= 5; run++ {
		digest, status := contracts.DigestOfFields(strconv.FormatInt(run, 10)), gates.Pass
		if run == 1 {
			status = gates.Fail
		}
		verdict := &gates.Verdict{Checks: []gates.CheckResult{
			{Name: "size", Status: gates.Fail, Value: new(float64(run))}, {Name: "rare", Status: status, Definition: contracts.DigestOfFields("rare")},
		}}
		storetest.Must(t, l.SaveVerdict(scope, run, verdict))
		kase := &gates.Case{Gate: `gate.g["k"]`, Rounds: []gates.Round{{Number: 1, Run: run, Fix: "f", Before: verdict}}}
		storetest.Must(t, l.AddCase(CaseOwner{Pipeline: "p"}, digest, kase))
		storetest.Must(t, l.OpenRound(kase.ID, &kase.Rounds[0]))
		attempt := &Attempt{Run: run, Pipeline: "p", Address: "stage.s", Round: kase.Rounds[0].ID}
		storetest.Must(t, l.StartAttempt(attempt, nil, 0, Deed{}))
		attempt.Ending, attempt.Seconds, attempt.Outputs = stages.Succeeded, float64(run), []contracts.Stored{{Name: "o", Digest: digest}}
		storetest.Must(t, l.EndAttempt(attempt))
	}
	return l, scope
}

func TestEvidenceIsTheLatest(t *testing.T) {
	l, scope := evidenceLedger(t)
	e, err := l.Evidence(scope, "p", 3)
	storetest.Must(t, err)
	if !e.Partial || len(e.Verdicts) != 3 || *e.Verdicts[0].Check("size").Value != 5 || len(e.Rounds) != 3 || e.Rounds[2].Run != 3 {
		t.Errorf("got %+v", e)
	}
	if want := (RoundCost{Gate: `gate.g["k"]`, Address: "stage.s", Attempts: 3, Seconds: 3 + 4 + 5}); len(e.Costs) != 1 || e.Costs[0] != want {
		t.Errorf("costs %+v, want %+v", e.Costs, want)
	}
	if e, err = l.Evidence(scope, "another", 5); err != nil || e.Partial || len(e.Verdicts) != 5 || len(e.Rounds)+len(e.Costs) > 0 {
		t.Errorf("another pipeline that shares the gate got %+v, %v", e, err)
	}
	for gate, want := range map[string]bool{"gate.g": true, "gate.other": false} {
		if failed, err := l.HasFailed(Scope{"p", gate}, contracts.DigestOfFields("rare")); err != nil || failed != want {
			t.Errorf("HasFailed in %s = %v, %v", gate, failed, err)
		}
	}
}

func TestMakerLooksNoLaterThanTheRun(t *testing.T) {
	l, _ := evidenceLedger(t)
	short := contracts.DigestOfFields("3").Short()
	if attempt, err := l.Maker("stage.s", "o", short, 4); err != nil || attempt.Run != 3 {
		t.Errorf("got %+v, %v", attempt, err)
	}
	if _, err := l.Maker("stage.s", "o", short, 2); !errors.Is(err, ErrNotFound) {
		t.Errorf("before it was made: %v", err)
	}
}

// Every statement that gathering evidence prepares must find its rows by an index.
func TestEvidenceScansNoTable(t *testing.T) {
	l, scope := evidenceLedger(t)
	clear(l.conn.statements)
	_, evidenceErr := l.Evidence(scope, "p", 3)
	_, failedErr := l.HasFailed(scope, contracts.Digest{})
	_, makerErr := l.Maker("stage.s", "o", contracts.DigestOfFields("3").Short(), 4)
	storetest.Must(t, errors.Join(evidenceErr, failedErr, makerErr))
	for text := range l.conn.statements {
		rows, err := l.conn.db.Query("EXPLAIN QUERY PLAN "+text, make([]any, 8)...)
		storetest.Must(t, err)
		for rows.Next() {
			var step string
			storetest.Must(t, rows.Scan(new(int), new(int), new(int), &step))
			t.Log(step)
			for _, table := range []string{"verdicts", "checks", "rounds", "cases", "trials", "attempts"} {
				if strings.HasPrefix(step, "SCAN "+table) || strings.Contains(step, "AUTOMATIC") {
					t.Errorf("%s in %s", step, text)
				}
			}
		}
		storetest.Must(t, errors.Join(rows.Err(), rows.Close()))
	}
}

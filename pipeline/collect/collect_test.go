package collect_test

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"baton/contracts/store"
	"baton/contracts/store/storetest"
	"baton/pipeline/collect"
	"baton/pipeline/engine"
	"baton/pipeline/ledger"
)

const first = `
variable "tag" { default = "" }
stage "first" {
  input "seed" { path = "seed" }
  output "o" { file = "o" }
  run = "echo working; echo $(cat ${input.seed})${var.tag} > ${output.o}"
}
stage "reader" {
  input "i" { from = stage.first.o }
  when = false
  run  = "cat ${input.i}"
}
`

const plain = `pipeline "p" {}` + first

// mended passes in its third round, after one that is undone and one that is kept.
const mended = plain + `
stage "second" {
  input "i" { from = stage.first.o }
  params = { n = 1 }
  output "o" { file = "o" }
  run = <<-SH
    if [ -e previous/o ]; then echo "$(cat ${input.i})9"; else echo "$(cat ${input.i})${param.n}"; fi > ${output.o}
  SH
}
gate "g" {
  guards = [stage.second]
  order  = "written"
  check "high" {
    run        = "tail -c 2 ${stage.second.o}"
    fail_below = 9
  }
  fix "worse" { set = { n = 0 } }
  fix "better" { set = { n = 5 } }
  fix "again" { feedback = true }
}`

func TestUseRenewsAndIdlenessExpires(t *testing.T) {
	t.Parallel()
	r := newRig(t, mended)
	r.run()
	for range 3 {
		r.age(13 * day)
		r.query("UPDATE attempts SET started_at = '2001-01-01T00:00:00.000Z'; UPDATE runs SET ended_at = '2001-01-01T00:00:00.000Z'")
		r.wantAttempts(0)
		r.collect(13 * day)
		r.wantResults("a a1 a5 a9") // the base, and the previous result of the feedback round
	}
	rates := r.query("SELECT sum(tries) || (SELECT count(*) FROM trials) FROM hit_rates")
	highest := r.query("SELECT max(id) FROM attempts")
	dry := r.collect(15*day, func(o *collect.Options) { o.DryRun = true })
	r.wantResults("a a1 a5 a9")
	done := r.collect(15 * day)
	if dry.DryRun = false; !reflect.DeepEqual(dry, done) || done.FreedBytes == 0 {
		t.Errorf("the dry run said %+v, and the collection %+v", dry, done)
	}
	r.wantResults("")
	for _, table := range []string{"runs", "steps", "attempts", "verdicts", "checks", "cases", "rounds", "holds", "digests", "users"} {
		r.wantRows(table, "0")
	}
	if left, _ := filepath.Glob(r.state + "/*/*"); len(left) > 0 {
		t.Errorf("it left %v", left)
	}
	if got := r.query("SELECT sum(tries) || (SELECT count(*) FROM trials) FROM hit_rates"); got != rates || rates != "33" {
		t.Errorf("the tries and trials were %s, and are %s", rates, got)
	}
	if summary := r.run(); summary.Status != ledger.RunPassed {
		t.Fatalf("%+v", summary)
	}
	r.wantRows("attempts WHERE id <= "+highest, "0")
	r.wantRows("trials", "6")
}

func TestOnlyTheLatestRoundsKeepWhatTheyUndid(t *testing.T) {
	t.Parallel()
	r := newRig(t, mended)
	for _, tag := range "12345" {
		r.with("tag=" + string(tag)).run()
	}
	r.collect(0)
	if got := r.results(); slices.Contains(got, "a10") || slices.Contains(got, "a20") || !slices.Contains(got, "a30") || len(got) != 23 {
		t.Errorf("the store holds %v", got)
	}
	r.with("tag=1").wantAttempts(0)
}

func TestEvidenceKeepsWhatItWasMadeFrom(t *testing.T) {
	t.Parallel()
	r := newRig(t, mended)
	r.run()
	r.age(time.Hour)
	r.write("seed", "b")
	r.run()
	r.collect(0)
	r.wantResults("a a0 a1 a5 a9 b b0 b1 b5 b9")
}

func TestSupersededResultsGoEarly(t *testing.T) {
	t.Parallel()
	r := newRig(t, plain)
	r.with("tag=x").run()
	for _, seed := range []string{"a", "b", "c"} {
		r.age(time.Minute)
		r.write("seed", seed)
		r.run()
	}
	r.collect(0)
	r.wantResults("ax c")
	r.wantAttempts(0)
}

func TestAFailureSupersedesNothing(t *testing.T) {
	t.Parallel()
	r := newRig(t, plain)
	r.run()
	r.age(time.Minute)
	r.write("baton.hcl", strings.Replace(plain, "echo working", "exit 1", 1))
	r.run()
	r.collect(0)
	r.wantResults("a")
}

func TestRunsCollectByThemselvesEverySoOften(t *testing.T) {
	t.Parallel()
	r := newRig(t, plain)
	due := func() { r.must(os.Chtimes(r.state+"/collected", time.Time{}, time.Now().Add(-time.Hour))) }
	for i := range 14 {
		r.write("seed", fmt.Sprintf("%02d", i))
		r.run()
		r.age(time.Minute)
	}
	if got := r.results(); len(got) != 14 {
		t.Fatalf("before it was due, the store holds %v", got)
	}
	due()
	r.wantAttempts(0)
	r.wantResults("03 04 05 06 07 08 09 10 11 12 13")
	r.wantAttempts(0)
}

func TestEachPipelineHasItsOwnKeep(t *testing.T) {
	t.Parallel()
	short, long := newRig(t, `pipeline "short" { keep = "1d" }`+first), newRig(t, `pipeline "long" { keep = "30d" }`+first)
	long.state = short.state
	short.run()
	short.with("tag=s").run()
	long.run()
	short.collect(20 * day)
	short.wantResults("a") // which both made
	long.write("baton.hcl", `pipeline "long" { keep = "2d" }`+first)
	long.collect(3 * day)
	long.wantResults("")
}

func TestAWaitingCaseKeepsAllThatLedUpToIt(t *testing.T) {
	t.Parallel()
	r := newRig(t, plain+`
stage "second" {
  input "i" { from = stage.first.o }
  cache = false
  output "o" { file = "o.txt" }
  run = "echo $(cat ${input.i})2 > ${output.o}"
}
gate "g" {
  guards = [stage.second]
  check "ok" { approve = "Good?" }
}`)
	asked := r.run().Questions[0]
	r.collect(100 * day)
	r.collect(200 * day)
	r.wantResults("a a2")
	r.wantAttempts(0)

	def, l := r.open()
	defer l.Close()
	edited := storetest.Write(t, r.state, "edits/o.txt", "mine")
	r.must(engine.ApproveEdited(t.Context(), def, l, asked, map[string]string{asked.Show[0].Ref(): edited}))
	r.collect(300 * day)
	if summary := r.run(); summary.Status != ledger.RunPassed || summary.Counts.Attempts > 0 {
		t.Fatalf("%+v", summary)
	}
	r.collect(2*day, full(1<<40))
	if !slices.Contains(r.results(), "mine") {
		t.Errorf("the edit is not among %v", r.results())
	}
	r.wantRows("questions", "1")
	r.collect(15 * day)
	r.wantRows("questions", "0")
}

func TestDeedsAndPublicationsOutlastEverything(t *testing.T) {
	t.Parallel()
	r := newRig(t, plain+`
stage "upload" {
  input "i" { from = stage.first.o }
  irreversible = true
  output "o" {
    file    = "o"
    publish = "receipt"
  }
  run = "echo sent-$(cat ${input.i}) > ${output.o}"
}`)
	r.run()
	r.collect(1000*day, full(1<<40))
	r.wantResults("sent-a")
	r.wantAttempts(1)
	r.collect(1000 * day)
	r.write("seed", "b")
	if summary := r.run(); summary.Status != ledger.RunPassed || summary.Counts.Published != 1 {
		t.Errorf("the published file was no longer known: %+v", summary)
	}
}

// full is a disk that is short of its reserve by so many bytes.
func full(short int64) func(*collect.Options) {
	return func(o *collect.Options) { o.Disk = store.Disk{Size: 1000, Free: 100 - short} }
}

func TestAFullDiskTakesTheLeastRecentlyUsed(t *testing.T) {
	t.Parallel()
	r := newRig(t, plain)
	for _, tag := range "123415" {
		r.age(time.Minute)
		r.with("tag=" + string(tag)).run()
	}
	r.collect(0, full(100))
	r.collect(2*day, full(0))
	r.wantResults("a1 a2 a3 a4 a5")
	r.collect(2*day, full(4))
	r.wantResults("a1 a4 a5")
	r.collect(2*day, full(100))
	r.wantResults("a5")
	r.with("tag=5").wantAttempts(0)
}

func TestACaseWhosePreviousResultWentBeginsAgain(t *testing.T) {
	t.Parallel()
	r := newRig(t, mended)
	r.run()
	r.age(time.Minute)
	r.with("tag=x").run()
	r.collect(2*day, full(1000))
	if summary := r.run(); summary.Status != ledger.RunPassed || summary.Counts.Rounds != 3 {
		t.Errorf("%+v", summary)
	}
}

func TestALoopsHistoryIsBounded(t *testing.T) {
	t.Parallel()
	r := newRig(t, plain)
	r.run()
	r.run()
	r.query(`WITH RECURSIVE n (i) AS (SELECT 3 UNION ALL SELECT i + 1 FROM n WHERE i < 1500)
		INSERT INTO runs (id, pipeline, status, detail, started_at, ended_at, variables, counts, lock, boot)
		SELECT i, pipeline, status, detail, started_at, ended_at, variables, counts, lock, boot FROM n, runs WHERE id = 2;
		INSERT INTO steps SELECT id, address, position, steps.status, steps.detail, attempt_id, verdict_id, case_id FROM runs, steps WHERE run_id = 2 AND id > 2`)
	r.collect(0)
	r.wantRows("runs", "1001")
	r.wantRows("steps", "2002")
	r.wantRows("steps WHERE run_id = 1", "2") // the one that did something
	r.wantAttempts(0)
}

func TestARunPinsWhatItIsAboutToFindFresh(t *testing.T) {
	t.Parallel()
	r := newRig(t, plain)
	r.run()
	r.with("tag=x").run()
	def, l := r.open()
	defer l.Close()
	live, err := collect.Begin(l, def, nil)
	r.must(err)
	r.collect(100 * day)
	r.collect(100 * day)
	r.wantResults("a") // and the live run starves nothing
	live.End(false)
	r.collect(100 * day)
	r.wantResults("")
}

func TestAnOldFileThatIsStoredAgainSurvivesAnyInterleaving(t *testing.T) {
	t.Parallel()
	r := newRig(t, plain)
	def, l := r.open()
	defer l.Close()
	put := func(i int) {
		_, err := l.Store().Put(t.Context(), storetest.Write(t, r.state, "new", fmt.Sprint(i)), "o")
		r.must(err)
	}
	const count = 1000
	for i := range count {
		put(i)
	}
	live, err := collect.Begin(l, def, nil)
	r.must(err)
	defer live.End(false)
	_, other := r.open()
	defer other.Close()
	done := make(chan error)
	go func() {
		_, err := collect.Collect(t.Context(), collect.Options{Ledger: other, Definition: def, Now: time.Now()})
		done <- err
	}()
	for i := range count {
		put(i)
	}
	r.must(<-done)
	if got := len(r.results()); got != count {
		t.Errorf("%d results are left of %d", got, count)
	}
}

func TestOnlyWhatBatonOwnsIsDeleted(t *testing.T) {
	t.Parallel()
	r := newRig(t, plain)
	r.run()
	hex := strings.Repeat("0", 40)
	theirs := []string{".baton/results/notes.txt", ".baton/logs/1/notes.txt", ".baton/work/mine/f", ".baton/edits/x/f", ".baton/f", "away/7.log", "away/" + hex[:32]}
	for _, name := range theirs {
		r.write(name, "theirs")
	}
	r.write(".baton/work/baton-runner-dead/f", "x")
	r.write(".baton/results/discarded-half/f", "x")
	for _, link := range []string{"scratch", "logs/9", "results/" + hex + "-link", "work/baton-runner-dead/link"} {
		r.must(os.Symlink(r.dir+"/away", filepath.Join(r.state, link)))
	}
	r.collect(100 * day)
	for _, name := range theirs {
		storetest.Read(t, filepath.Join(r.dir, name))
	}
	r.wantResults("theirs")
	if _, err := os.Lstat(r.state + "/work/baton-runner-dead"); err == nil {
		t.Error("a dead runner's folder is still there")
	}
}

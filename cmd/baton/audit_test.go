package main

import (
	"database/sql"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"baton/contracts/store/storetest"
	"baton/pipeline/audit"
)

func (r relay) audit() (report audit.Report) {
	r.Helper()
	out, _ := r.exec(0, "baton", "audit", "--json")
	r.must(json.Unmarshal([]byte(out), &report))
	return report
}

// wantNoAlarm allows only hints that the named checks have no fix, which the examples say themselves.
func (r relay) wantNoAlarm(unfixed ...string) {
	r.Helper()
	var got []string
	for _, point := range r.audit().Points {
		if got = append(got, point.Address); point.Level != audit.Hint || point.Rule != audit.NoFix {
			r.Errorf("false alarm: %+v", point)
		}
	}
	if fmt.Sprint(got) != fmt.Sprint(unfixed) {
		r.Errorf("points on %v, want %v", got, unfixed)
	}
}

func TestAuditOfTheSmallExamples(t *testing.T) {
	for name, example := range map[string]struct{ variable, input, unfixed string }{
		"quickstart":    {"talk=talks/sound.txt", "talks/editing.txt", "gate.review.check.corrections"},
		"data-cleaning": {"orders=orders.csv", "orders.csv", ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := relay{t, t.TempDir()}
			r.must(os.CopyFS(r.dir, os.DirFS("../../examples/"+name)))
			r.must(os.RemoveAll(filepath.Join(r.dir, ".baton")))
			r.wantNoAlarm(strings.Fields(example.unfixed)...)
			r.passes("--overwrite", "--var", example.variable)
			// Running one input again and again adds no evidence, whatever has changed in its file.
			for range 8 {
				r.write(example.input, r.read(example.input)+"\n")
				r.passes("--overwrite")
			}
			r.wantNoAlarm(strings.Fields(example.unfixed)...)
		})
	}
}

func TestAuditMovesTheRelaysGateBack(t *testing.T) {
	r := newRelay(t)
	unfixed := []string{"gate.review.check.corrections", "gate.delivery.check.duration"}
	r.wantNoAlarm(unfixed...)
	shipped := r.read("baton.hcl")

	r.rewrite("baton.hcl", `gate "review"`, "guards = [stage.edit]", "guards = [stage.camera]")
	r.rewrite("baton.hcl", `gate "review"`, "energy(stage.edit.cut)", "energy(stage.camera.video)")
	for _, fix := range []string{"keep_pauses", "keep_sounds", "natural_tempo", "two_lines", "slow_down"} {
		r.rewrite("baton.hcl", `fix "`+fix+`"`, "\n", "\nstage = stage.edit\n")
	}
	_, fixes := r.passes("review")
	report := r.audit()
	point := report.Points[0]
	if point.Rule != audit.GatePlacement || point.Saving == nil || len(point.Comparisons) < 2 {
		t.Fatalf("the first point is %+v", point)
	}
	r.has(point.Summary, "stage.camera belongs after gate.review")
	r.has(point.Edit, "guards = [stage.edit]", "stage.edit.cut in place of stage.camera.video")
	var spent float64
	for _, row := range report.Spending {
		if row.Address == "stage.camera" {
			spent = row.Seconds
		}
	}
	if point.Saving.Rounds != len(fixes) || point.Saving.Seconds != spent || spent == 0 {
		t.Errorf("it saves %+v, after rounds of %v that spent %g s on the camera", *point.Saving, fixes, spent)
	}

	r.write("baton.hcl", shipped)
	r.passes()
	r.passes("--var", "tempo=1.25")
	r.wantNoAlarm(unfixed...)
}

var recordedTrials = flag.Int("trials", 1_000_000, "how many trials the ledger of BenchmarkLongHistory holds")

// longHistory makes two rounds in each run, of two trials each.
const longHistory = `
pipeline "long" {}
variable "n" { default = 0 }
stage "make" {
  params = { size = 7 }
  output "size" { file = "size.txt" }
  run   = "echo ${param.size}.${var.n} > ${output.size}"
  cache = true
}
stage "copy" {
  input "size" { from = stage.make.size }
  output "size" { file = "copy.txt" }
  run = "cat ${input.size} > ${output.size}"
}
gate "review" {
  guards = [stage.copy]
  order  = "written"
  check "size" {
    value      = tonumber(trimspace(file(stage.copy.size)))
    fail_above = 5
  }
  check "small" { assert = tonumber(trimspace(file(stage.copy.size))) < 6 }
  check "sane" { assert = file(stage.copy.size) != "" }
  fix "grow" {
    stage = stage.make
    set   = { size = 9 }
  }
  fix "shrink" {
    stage = stage.make
    set   = { size = 1 }
  }
}`

// BenchmarkLongHistory times commands on a new ledger and on one of a million trials. Each goes first in turn.
func BenchmarkLongHistory(b *testing.B) {
	baton := func(dir string, args ...string) time.Duration {
		cmd, start := exec.Command("baton", append(args, "-C", dir)...), time.Now()
		if out, err := cmd.CombinedOutput(); err != nil {
			b.Fatalf("%v: %v\n%s", args, err, out)
		}
		return time.Since(start)
	}
	short, long := b.TempDir(), b.TempDir()
	for _, dir := range []string{short, long} {
		storetest.Write(b, dir, "baton.hcl", longHistory)
		baton(dir, "run")
	}
	repeatRun(b, filepath.Join(long, ".baton/ledger.db"), *recordedTrials/4-1)
	inputs := 0
	for _, command := range []string{"fixes", "runs", "show", "run", "run --var n=NEW", "audit", "calibrate review.size"} {
		b.Run(command, func(b *testing.B) {
			var onShort, onLong []time.Duration
			for b.Loop() {
				inputs++
				args := strings.Fields(strings.Replace(command, "NEW", fmt.Sprintf("%d1", inputs), 1))
				if inputs%2 == 0 {
					onShort, onLong = append(onShort, baton(short, args...)), append(onLong, baton(long, args...))
				} else {
					onLong, onShort = append(onLong, baton(long, args...)), append(onShort, baton(short, args...))
				}
			}
			median := func(times []time.Duration) float64 {
				return 1000 * slices.Sorted(slices.Values(times))[len(times)/2].Seconds()
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(median(onShort), "ms-short")
			b.ReportMetric(median(onLong), "ms-long")
		})
	}
}

// repeatRun copies every row of a ledger's only run, each copy with IDs, keys and results of its own.
func repeatRun(b *testing.B, path string, copies int) {
	db, err := sql.Open("sqlite3", path+"?_synchronous=OFF&_journal_mode=OFF&_cache_size=-500000")
	storetest.Must(b, err)
	defer db.Close()
	const random = "lower(hex(randomblob(32)))"
	changed := map[string]string{
		"key": random, "fingerprint": random, "identity": random,
		"subject": "json_set(subject, '$[0].digest', " + random + ")", "outputs": "json_set(outputs, '$[0].digest', " + random + ")",
	}
	for _, table := range []string{"runs", "steps", "attempts", "verdicts", "checks", "cases", "holds", "rounds", "trials"} {
		var columns string
		storetest.Must(b, db.QueryRow("SELECT group_concat(name, ' ') FROM pragma_table_info(?)", table).Scan(&columns))
		values := strings.Fields(columns)
		for i, column := range values {
			if column == "id" || strings.HasSuffix(column, "_id") {
				values[i] += " + 10 * n"
			} else if change, ok := changed[column]; ok {
				values[i] = change
			}
		}
		_, err := db.Exec(fmt.Sprintf(`CREATE TEMP TABLE one AS SELECT * FROM %[1]s;
			WITH RECURSIVE copy(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copy WHERE n < %[2]d)
			INSERT INTO %[1]s SELECT %[3]s FROM copy CROSS JOIN one; DROP TABLE one`, table, copies, strings.Join(values, ", ")))
		storetest.Must(b, err)
	}
	_, err = db.Exec("UPDATE hit_rates SET tries = tries * ?1, hits = hits * ?1, serial = serial * ?1; PRAGMA journal_mode = WAL", copies+1)
	storetest.Must(b, err)
	var size string
	storetest.Must(b, db.QueryRow(`SELECT format('%d trials, %d rounds, %d verdicts, %d attempts, %d runs, %d MiB', (SELECT count(*) FROM trials),
		(SELECT count(*) FROM rounds), (SELECT count(*) FROM verdicts), (SELECT count(*) FROM attempts), (SELECT count(*) FROM runs),
		page_count * page_size >> 20) FROM pragma_page_count, pragma_page_size`).Scan(&size))
	fmt.Println("ledger:", size)
}

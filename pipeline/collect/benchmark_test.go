package collect_test

import (
	"fmt"
	"testing"
	"time"

	"baton/contracts"
	"baton/contracts/store/storetest"
	"baton/pipeline"
	"baton/pipeline/collect"
	"baton/pipeline/ledger"
	"baton/stages"
)

// fill records one run that made so many results.
func (r rig) fill(results int) {
	def, l := r.open()
	defer l.Close()
	use, err := collect.Begin(l, def, nil)
	r.must(err)
	defer use.End(true)
	run := ledger.Run{Pipeline: def.Name, Counts: ledger.Counts{Attempts: results}}
	r.must(l.StartRun(&run))
	steps := make([]ledger.Step, results)
	for i := range steps {
		address := fmt.Sprintf(`stage.s["%d"]`, i)
		recipe := pipeline.Recipe{{Kind: pipeline.OwnerIngredient, Digest: contracts.DigestOfFields(address)}}
		attempt := ledger.Attempt{Run: run.ID, Pipeline: def.Name, Address: address, Key: recipe.Key(), Log: fmt.Sprintf("logs/1/%d.log", i)}
		r.must(l.StartAttempt(&attempt, recipe, 0, ledger.Deed{}))
		content, err := l.Store().Put(r.t.Context(), storetest.Write(r.t, r.state, "new", address), "o")
		r.must(err)
		attempt.Ending, attempt.Outputs = stages.Succeeded, []contracts.Stored{{Name: "o", At: "o", Digest: content.Digest, Size: content.Manifest.Size()}}
		r.must(l.EndAttempt(&attempt))
		steps[i] = ledger.Step{Run: run.ID, Address: address, Status: ledger.Ran, Attempt: attempt.ID}
	}
	r.must(l.SaveSteps(steps))
	run.Status = ledger.RunPassed
	r.must(l.EndRun(&run))
}

func BenchmarkCollect(b *testing.B) {
	for _, results := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint(results), func(b *testing.B) {
			for b.Loop() {
				r := newRig(b, plain)
				r.fill(results)
				def, l := r.open()
				timed := func(unit string, after time.Duration) *collect.Report {
					start := time.Now()
					report, err := collect.Collect(b.Context(), collect.Options{Ledger: l, Definition: def, Now: start.Add(after)})
					r.must(err)
					b.ReportMetric(time.Since(start).Seconds(), unit)
					return report
				}
				if timed("s/keep-all", 0).Kept[0].Count != results || timed("s/free-all", 15*day).Freed[0].Count != results {
					b.Fatal("it did not keep all, and then free all")
				}
				r.must(l.Close())
			}
		})
	}
}

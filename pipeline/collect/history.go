package collect

import (
	"fmt"
	"slices"

	"baton/pipeline/ledger"
)

const (
	// A pipeline's history is bounded twice over, for runs that had nothing to do and for the others,
	// so that a loop that idles every minute neither fills the ledger nor pushes out the runs worth reading.
	mostRuns  = 1000
	mostSteps = 100_000
	// versionsKnown is how many contents of a published path stay known as baton's for ever.
	versionsKnown = 3
)

func endOf(run ledger.RunEntry) int64 {
	if run.EndedAt.IsZero() {
		return run.StartedAt.UnixNano()
	}
	return run.EndedAt.UnixNano()
}

// claimHistory keeps recent runs whole, and of older ones what lies behind the files that they published.
func (p *plan) claimHistory() error {
	whole := p.wholeRuns()
	for _, run := range whole {
		p.claim(p.details[run], claim{level: logged})
	}
	steps, err := p.Ledger.Named(whole)
	if err != nil {
		return err
	}
	history := &node{}
	p.nameSteps(history, steps)
	p.claim(history, claim{level: logged})
	p.claimReplaced()
	p.claimPublications()

	published := map[int64]bool{}
	p.provenance = map[int64]*node{}
	for _, e := range p.Publications {
		published[e.Run] = true
	}
	for _, run := range p.Runs {
		if _, isWhole := slices.BinarySearch(whole, run.ID); isWhole || !published[run.ID] {
			continue
		}
		if run.Collected {
			steps, err = p.Ledger.Named([]int64{run.ID})
		} else {
			steps, err = p.Ledger.Provenance(run.ID)
		}
		if err != nil {
			return err
		}
		p.provenance[run.ID] = &node{}
		p.nameSteps(p.provenance[run.ID], steps)
	}
	for _, e := range p.Publications {
		p.publications[e.ID].name(p.provenance[e.Run])
	}
	return nil
}

func (p *plan) nameSteps(n *node, steps []ledger.References) {
	for _, step := range steps {
		n.name(p.attempts[step.Attempt], p.verdicts[step.Verdict], p.cases[step.Case])
	}
}

// wholeRuns lists, in order, the runs that keep all their steps.
func (p *plan) wholeRuns() []int64 {
	type kind struct {
		pipeline string
		idle     bool
	}
	runs, steps, seen := map[kind]int{}, map[kind]int{}, map[string]bool{}
	whole := slices.Clone(p.LeftWaiting)
	for _, run := range slices.Backward(p.Runs) {
		if run.Status == ledger.RunRunning {
			// If it has died, the next run clears up after it.
			p.claim(p.runs[run.ID], claim{level: recorded})
		}
		if run.Collected {
			continue
		}
		k := kind{run.Pipeline, run.Status != ledger.RunRunning && run.Counts.Attempts+run.Counts.Published == 0}
		way := fmt.Sprintf("%q%q%q", run.Pipeline, run.Variables, run.Targets)
		room := !seen[way] || (runs[k] < mostRuns && steps[k] < mostSteps)
		if run.Live || run.ID == p.justEnded() || (room && p.within(p.keepOf(run.Pipeline), endOf(run))) {
			whole = append(whole, run.ID)
		}
		runs[k], steps[k], seen[way] = runs[k]+1, steps[k]+run.Steps, true
	}
	slices.Sort(whole)
	return slices.Compact(whole)
}

// justEnded is the run that an automatic collection follows, whose logs its result may still point to.
func (p *plan) justEnded() int64 {
	if p.after == nil {
		return 0
	}
	return p.after.id
}

// claimReplaced keeps the record of an attempt that a live run may have found just before another run replaced it.
func (p *plan) claimReplaced() {
	oldest := slices.IndexFunc(p.Runs, func(run ledger.RunEntry) bool { return run.Live })
	if oldest < 0 {
		return
	}
	overlaps := map[int64]bool{}
	for _, run := range p.Runs {
		overlaps[run.ID] = run.Live || endOf(run) >= p.Runs[oldest].StartedAt.UnixNano()
	}
	before := map[string]int64{}
	for _, a := range p.Attempts {
		if overlaps[a.Run] && before[a.Key] != 0 {
			p.claim(p.attempts[before[a.Key]], claim{level: logged})
		}
		if a.Concluded {
			before[a.Key] = a.ID
		}
	}
}

// claimPublications keeps the latest contents of each path. The newest may never have reached the disk.
func (p *plan) claimPublications() {
	pipelines, versions := map[int64]string{}, map[[2]string][]string{}
	for _, run := range p.Runs {
		pipelines[run.ID] = run.Pipeline
	}
	for _, e := range slices.Backward(p.Publications) {
		at := [2]string{pipelines[e.Run], e.Path}
		if known := versions[at]; len(known) < versionsKnown && !slices.Contains(known, e.Digest) {
			versions[at] = append(known, e.Digest)
			p.claim(p.publications[e.ID], claim{level: recorded})
		}
	}
}

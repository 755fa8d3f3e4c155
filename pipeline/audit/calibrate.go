package audit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"baton/contracts/store"
	"baton/gates"
	"baton/gates/calibrate"
	"baton/pipeline"
)

// Label says what is known of a sample, apart from the check's own opinion.
type Label string

// The labels.
const (
	Good Label = "good"
	Bad  Label = "bad"
	// Undecided is a result that this check's limit alone rejected. Calling it bad would only confirm that limit.
	Undecided Label = "undecided"
)

// mostRemeasured bounds the stored results that are measured again because the check has been edited since.
const mostRemeasured = 200

// Sample is one result. It has a Value, or else the Problem that kept it from being measured.
type Sample struct {
	Name    string   `json:"name"`
	Label   Label    `json:"label"`
	Value   *float64 `json:"value,omitempty"`
	Problem string   `json:"problem,omitempty"`

	outputs map[pipeline.OutputRef]string
	limits  gates.Limits
}

// Proposal is what samples say of a check's limits.
type Proposal struct {
	Check string `json:"check"`
	pipeline.Source
	From string `json:"from"` // "files" or "history"
	calibrate.Calibration
	// Uncensored counts the undecided samples as good. It is nil when there are none.
	Uncensored *calibrate.Calibration `json:"uncensored,omitempty"`
	Undecided  *Undecideds            `json:"undecided,omitempty"`
	Samples    []Sample               `json:"samples"`
	// LeftOut says which results in the ledger are no samples, and why.
	LeftOut []string `json:"left_out,omitempty"`
}

// Undecideds is the undecided samples, and what each set of limits does to them.
type Undecideds struct {
	Distribution *calibrate.Distribution `json:"distribution"`
	Present      calibrate.Tally         `json:"present"`
	Proposed     *calibrate.Tally        `json:"proposed,omitempty"`
}

// The origins of samples.
const (
	FromFiles   = "files"
	FromHistory = "history"
)

// CalibrateFiles proposes limits from the samples that Samples gives.
func (b *Bench) CalibrateFiles(ctx context.Context, gate *pipeline.Gate, check *pipeline.Check, samples []Sample) (*Proposal, error) {
	return b.propose(ctx, gate, check, &Proposal{From: FromFiles, Samples: samples})
}

// CalibrateHistory proposes limits from the distinct results that the check has judged.
func (b *Bench) CalibrateHistory(ctx context.Context, gate *pipeline.Gate, check *pipeline.Check) (*Proposal, error) {
	past, err := b.historyOf(ctx, gate)
	if err != nil {
		return nil, err
	}
	p := &Proposal{From: FromHistory, Samples: []Sample{}}
	var unlabelled, outdated, remeasured int
	for _, verdict := range decisive(check, past.Verdicts) {
		result := verdict.Check(check.Name)
		sample := Sample{Name: fmt.Sprintf("verdict %d", verdict.ID), Label: labelOf(check, verdict)}
		switch {
		case sample.Label == "":
			unlabelled++
			continue
		case past.present[check.Name][result.Definition]:
			sample.Value, sample.limits = result.Value, result.Limits
		case check.OnWorld() || remeasured == mostRemeasured || !hasAll(verdict, check.Reads):
			outdated++
			continue
		default:
			if sample.outputs, err = b.stored(ctx, verdict.Subject, check.Reads); errors.Is(err, store.ErrLost) {
				outdated++
				continue
			} else if err != nil {
				return nil, err
			}
			remeasured++
		}
		p.Samples = append(p.Samples, sample)
	}
	if unlabelled > 0 {
		p.LeftOut = append(p.LeftOut, count(unlabelled, "result")+" that failed another check, or that no one has answered for")
	}
	if outdated > 0 {
		p.LeftOut = append(p.LeftOut, fmt.Sprintf("%s judged before the check or its variables changed, and no longer stored or past the %d that are measured again",
			count(outdated, "result"), mostRemeasured))
	}
	if past.Partial {
		p.LeftOut = append(p.LeftOut, fmt.Sprintf("all before the gate's latest %d verdicts", Window))
	}
	return b.propose(ctx, gate, check, p)
}

// decisive picks for each distinct result the newest verdict that says the most of it.
func decisive(check *pipeline.Check, verdicts []*gates.Verdict) (picked []*gates.Verdict) {
	weights, places := map[Label]int{Undecided: 1, Good: 2, Bad: 2}, map[string]int{}
	for _, verdict := range verdicts {
		if verdict.Check(check.Name).Value == nil {
			continue
		}
		id := identity(check, verdict)
		if at, known := places[id]; !known {
			places[id], picked = len(picked), append(picked, verdict)
		} else if weights[labelOf(check, verdict)] > weights[labelOf(check, picked[at])] {
			picked[at] = verdict
		}
	}
	return picked
}

func labelOf(check *pipeline.Check, verdict *gates.Verdict) Label {
	failed := verdict.With(gates.Fail)
	switch {
	case verdict.Passed():
		return Good
	case slices.ContainsFunc(failed, func(c gates.CheckResult) bool { return c.Approval }):
		return Bad
	case len(failed) == 1 && failed[0].Name == check.Name:
		return Undecided
	}
	return ""
}

func (b *Bench) propose(ctx context.Context, gate *pipeline.Gate, check *pipeline.Check, p *Proposal) (_ *Proposal, err error) {
	p.Check, p.Source = pipeline.CheckAddress(gate.Addr, check.Name), check.Source
	if err := b.measure(ctx, gate, check, p.Samples); err != nil {
		return nil, err
	}
	present, values := gates.Limits{}, map[Label][]float64{}
	for _, sample := range p.Samples {
		if sample.Value != nil {
			values[sample.Label] = append(values[sample.Label], *sample.Value)
			present = cmp.Or(present, sample.limits)
		}
	}
	present = cmp.Or(present, check.Limits)
	if p.Calibration, err = calibrate.Calibrate(values[Good], values[Bad], present); err != nil || len(values[Undecided]) == 0 {
		return p, err
	}
	uncensored, err := calibrate.Calibrate(slices.Concat(values[Good], values[Undecided]), values[Bad], present)
	p.Uncensored = &uncensored
	p.Undecided = &Undecideds{Distribution: calibrate.Describe(values[Undecided]), Present: calibrate.TallyOf(present, values[Undecided])}
	if p.Proposed != nil {
		p.Undecided.Proposed = new(calibrate.TallyOf(p.Proposed.Limits, values[Undecided]))
	}
	return p, err
}

// measure gives a value or a problem to each sample that has neither.
func (b *Bench) measure(ctx context.Context, gate *pipeline.Gate, check *pipeline.Check, samples []Sample) error {
	var group errgroup.Group
	group.SetLimit(max(1, runtime.GOMAXPROCS(0)/max(1, check.Claim.CPUs)))
	if check.Claim.Pool != "" {
		group.SetLimit(1)
	}
	for i := range samples {
		sample := &samples[i]
		if sample.Value != nil || sample.Problem != "" || ctx.Err() != nil {
			continue
		}
		group.Go(func() error {
			g, err := b.gaugeFor(ctx, gate, check.Name, sample.outputs)
			if err != nil {
				return fmt.Errorf("check.%s cannot be carried out: %w", check.Name, err)
			}
			switch reading, err := g.read(ctx, sample.outputs); {
			case err != nil:
				sample.Problem = b.vault.Masker().String(err.Error())
			case reading.Value == nil:
				sample.Problem = "the check's condition is false"
			default:
				sample.Value, sample.limits = reading.Value, reading.limits
			}
			return nil
		})
	}
	return cmp.Or(group.Wait(), ctx.Err())
}

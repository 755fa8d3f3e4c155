package audit

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"path"
	"slices"
	"strings"

	"baton/contracts/store"
	"baton/gates"
	"baton/pipeline"
	"baton/pipeline/ledger"
)

const (
	// mostTrials bounds the measuring. leastTrials is what one round gives: the results before and after its fix.
	mostTrials, leastTrials = 6, 2
	// mostChoices bounds the ways to match a stage's outputs with its inputs that are tried.
	mostChoices = 16
	// tolerance allows for what encoding again does to a measure.
	tolerance = 0.005
)

// trial is the stored results behind one verdict.
type trial struct {
	run     int64
	verdict *gates.Verdict
	paths   map[pipeline.OutputRef]string
	// replaced holds the stand-in for each output block, and in and out what checks read with and without them.
	replaced map[pipeline.OutputRef]gates.Judged
	in, out  map[string]Reading
}

// trialsOf takes the results around the latest rounds. It takes from every case before it takes more from any,
// since a stage may leave one input as it is and change the next.
func (a *auditor) trialsOf(ctx context.Context, m *move) (trials []*trial, err error) {
	rounds := slices.Clone(m.past.Rounds)
	slices.SortStableFunc(rounds, func(x, y ledger.PastRound) int { return x.Number - y.Number })
	seen := map[int64]bool{}
	for _, before := range []bool{true, false} {
		for _, round := range rounds {
			verdict := m.past.verdicts[round.After]
			if before {
				verdict = m.past.verdicts[round.Before]
			}
			if verdict == nil || seen[verdict.ID] || len(trials) == mostTrials || (before && round.Number > 1) || !hasAll(verdict, m.gate.Reads) {
				continue
			}
			seen[verdict.ID] = true
			paths, err := a.stored(ctx, verdict.Subject, m.gate.Reads)
			if errors.Is(err, store.ErrLost) {
				continue
			} else if err != nil {
				return nil, err
			}
			trials = append(trials, &trial{run: round.Run, verdict: verdict, paths: paths, out: map[string]Reading{}})
		}
	}
	return trials, nil
}

func hasAll(verdict *gates.Verdict, refs []pipeline.OutputRef) bool {
	return !slices.ContainsFunc(refs, func(ref pipeline.OutputRef) bool {
		return !slices.ContainsFunc(verdict.Subject, func(judged gates.Judged) bool { return alike(refOf(judged), ref) })
	})
}

// findStandIns looks for inputs of the stage that the checks read just as they read its outputs, in every trial.
func (a *auditor) findStandIns(ctx context.Context, m *move, stage pipeline.Address, outputs []pipeline.OutputRef) (found bool, err error) {
	if m.trials == nil {
		if m.trials, err = a.trialsOf(ctx, m); err != nil {
			return false, err
		}
	}
	if len(m.trials) < leastTrials {
		return false, untold("that takes the stored results of a round")
	}
	inputs := make([]map[pipeline.OutputRef]gates.Judged, len(m.trials))
	for i, t := range m.trials {
		if inputs[i], err = a.inputsBehind(t, stage, outputs[0]); err != nil {
			return false, err
		}
	}
	for _, choice := range m.choices(outputs, inputs[0]) {
		tried := make([]*trial, len(m.trials))
		for i, t := range m.trials {
			if tried[i], err = a.try(ctx, m, t, choice, inputs[i]); err != nil {
				return false, err
			}
			if tried[i] == nil {
				break
			}
		}
		if !slices.Contains(tried, nil) {
			m.trials = tried
			maps.Copy(m.standIns, choice)
			return true, nil
		}
	}
	return false, nil
}

// result gives what stands for an output block in the trial, if exactly one result does.
func (t *trial) result(output pipeline.OutputRef) (gates.Judged, bool) {
	if judged, ok := t.replaced[output]; ok {
		return judged, true
	}
	found := slices.DeleteFunc(slices.Clone(t.verdict.Subject), func(judged gates.Judged) bool { return blockRef(refOf(judged)) != output })
	if len(found) != 1 {
		return gates.Judged{}, false
	}
	return found[0], true
}

// inputsBehind gives the results that the stage was handed when it made the trial's output, by output block.
func (a *auditor) inputsBehind(t *trial, stage pipeline.Address, output pipeline.OutputRef) (map[pipeline.OutputRef]gates.Judged, error) {
	made, ok := t.result(output)
	if !ok {
		return nil, untold(fmt.Sprintf("the gate reads many instances of %s at once", stage))
	}
	attempt, err := a.ledger.Maker(made.Stage, made.Name, made.Digest.Short(), t.run)
	if errors.Is(err, ledger.ErrNotFound) {
		return nil, untold("the ledger does not tell what it was handed")
	} else if err != nil {
		return nil, err
	}
	recipe, err := a.ledger.Recipe(attempt.ID)
	if err != nil {
		return nil, err
	}
	inputs, handed := map[pipeline.OutputRef]gates.Judged{}, map[pipeline.OutputRef]int{}
	for _, ingredient := range recipe {
		// An input that takes one output is told as "stage.NAME.OUTPUT DIGEST".
		from, rest, err := pipeline.CutAddress(ingredient.Text)
		if ingredient.Kind != pipeline.InputIngredient || len(ingredient.From) != 1 || err != nil {
			continue
		}
		name, short, _ := strings.Cut(rest, " ")
		maker, err := a.ledger.Maker(from.String(), name, short, t.run)
		if errors.Is(err, ledger.ErrNotFound) {
			continue
		} else if err != nil {
			return nil, err
		}
		ref := pipeline.OutputRef{Stage: from.Block(), Output: name}
		result, _ := maker.Output(name)
		inputs[ref], handed[ref] = gates.Judged{Stage: maker.Address, Stored: result}, handed[ref]+1
	}
	maps.DeleteFunc(inputs, func(ref pipeline.OutputRef, _ gates.Judged) bool { return handed[ref] > 1 })
	return inputs, nil
}

// choices lists the ways to give each output an input as its stand-in, those with the same extension first.
func (m *move) choices(outputs []pipeline.OutputRef, inputs map[pipeline.OutputRef]gates.Judged) []map[pipeline.OutputRef]pipeline.OutputRef {
	choices := []map[pipeline.OutputRef]pipeline.OutputRef{{}}
	for _, output := range outputs {
		made, _ := m.trials[0].result(output)
		order := func(ref pipeline.OutputRef) string {
			return fmt.Sprint(inputs[ref].Digest != made.Digest, path.Ext(inputs[ref].At) != path.Ext(made.At), ref)
		}
		candidates := slices.SortedFunc(maps.Keys(inputs), func(x, y pipeline.OutputRef) int { return strings.Compare(order(x), order(y)) })
		var longer []map[pipeline.OutputRef]pipeline.OutputRef
		for _, choice := range choices {
			for _, input := range candidates {
				if len(longer) < mostChoices && !m.compares(output, input) {
					next := maps.Clone(choice)
					next[output], longer = input, append(longer, next)
				}
			}
		}
		choices = longer
	}
	return choices
}

// compares reports whether a check holds the output against that input. It is then there to judge the stage itself.
func (m *move) compares(output, input pipeline.OutputRef) bool {
	return slices.ContainsFunc(m.checks, func(check *pipeline.Check) bool {
		return readsAny(check, map[pipeline.OutputRef]pipeline.OutputRef{output: input}) &&
			slices.ContainsFunc(check.Reads, func(ref pipeline.OutputRef) bool { return m.source(ref) == input })
	})
}

func readsAny(check *pipeline.Check, outputs map[pipeline.OutputRef]pipeline.OutputRef) bool {
	return slices.ContainsFunc(check.Reads, func(ref pipeline.OutputRef) bool {
		_, ok := outputs[blockRef(ref)]
		return ok
	})
}

// try gives the trial with the stand-ins in place, or nil if a check can tell the difference.
func (a *auditor) try(ctx context.Context, m *move, t *trial, choice map[pipeline.OutputRef]pipeline.OutputRef, inputs map[pipeline.OutputRef]gates.Judged) (*trial, error) {
	next := *t
	next.replaced, next.in = map[pipeline.OutputRef]gates.Judged{}, map[string]Reading{}
	maps.Copy(next.replaced, t.replaced)
	maps.Copy(next.in, t.in)
	for output, input := range choice {
		judged, ok := inputs[input]
		if !ok {
			return nil, nil
		}
		next.replaced[output] = judged
	}
	paths := maps.Clone(t.paths)
	for ref := range paths {
		if judged, ok := next.replaced[blockRef(ref)]; ok {
			var err error
			if paths[ref], err = a.pathOf(ctx, judged.Stored); err != nil {
				return nil, untold("what it was handed is no longer stored")
			}
		}
	}
	for _, check := range m.checks {
		if !readsAny(check, choice) {
			continue
		}
		g, err := a.gaugeFor(ctx, m.gate, check.Name, t.paths)
		if _, known := t.out[check.Name]; err == nil && !known {
			t.out[check.Name], err = g.readFreely(ctx, t)
		}
		if err != nil {
			return nil, untold(fmt.Sprintf("check.%s cannot be carried out here: %s", check.Name, strings.TrimSuffix(err.Error(), ".")))
		}
		// A check that cannot read the input at all needs the stage.
		if in, err := g.read(ctx, paths); err == nil && same(in, t.out[check.Name]) {
			next.in[check.Name] = in
		} else {
			return nil, ctx.Err()
		}
	}
	return &next, nil
}

// readFreely reads the trial's own results, unless that would take a secret or cost money.
func (g gauge) readFreely(ctx context.Context, t *trial) (Reading, error) {
	if task, err := g.expansion.Evaluator.Check(ctx, g.gate, g.check.Name, &world{meter: g.meter, paths: g.pathsIn(t.paths)}); err == nil && task.Task != nil && len(task.Task.Secrets) > 0 {
		return Reading{}, errors.New("its command takes secrets")
	}
	if attempt, err := g.ledger.Attempt(t.verdict.Check(g.check.Name).Attempt); err == nil && attempt.Dollars > 0 {
		return Reading{}, errors.New("its command costs money")
	}
	return g.read(ctx, t.paths)
}

func same(in, out Reading) bool {
	if in.Status != out.Status || in.Findings != out.Findings {
		return false
	}
	if in.Value == nil || out.Value == nil {
		return true
	}
	scale := math.Abs(*out.Value)
	if low, high := out.limits.FailBelow, out.limits.FailAbove; low != nil && high != nil {
		scale = min(scale, 10*(*high-*low)) // between close limits, a small share of the value is much
	}
	return math.Abs(*in.Value-*out.Value) <= tolerance*scale
}

func (m *move) comparisons(check *pipeline.Check) (comparisons []Comparison) {
	for _, t := range m.trials {
		if in, ok := t.in[check.Name]; ok {
			comparisons = append(comparisons, Comparison{Check: check.Name, Run: t.run, In: in, Out: t.out[check.Name]})
		}
	}
	return comparisons
}

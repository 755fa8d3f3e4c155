package audit

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"baton/gates"
	"baton/pipeline"
)

// Comparison is one check's reading of what went into the misplaced stages, and of what came out.
type Comparison struct {
	Check string  `json:"check"`
	Run   int64   `json:"run"`
	In    Reading `json:"in"`
	Out   Reading `json:"out"`
}

// Saving is what rounds spent on stages that belong after the gate.
type Saving struct {
	Rounds          int     `json:"rounds"`
	Seconds         float64 `json:"seconds"`
	Dollars         float64 `json:"dollars"`
	SecondsPerRound float64 `json:"seconds_per_round"`
	DollarsPerRound float64 `json:"dollars_per_round"`
}

// move is the case for putting stages after a gate. It grows by one stage at a time, from the gate backwards.
type move struct {
	gate   *pipeline.Gate
	checks []*pipeline.Check
	past   *history
	stages []pipeline.Address // last first
	// standIns says what the checks would read in place of each output that they read now.
	standIns map[pipeline.OutputRef]pipeline.OutputRef
	// trials are stored results, with those stand-ins in place. They are found when the first stage needs them.
	trials []*trial
}

// placement finds the stages that every round reruns to no purpose.
func (a *auditor) placement(ctx context.Context, gate *pipeline.Gate, checks []*pipeline.Check, past *history) error {
	// Any stage may have a hand in what a check finds in the outside world.
	if slices.ContainsFunc(checks, (*pipeline.Check).OnWorld) {
		return nil
	}
	targets := sentBack(gate)
	ahead, rerun := reach(a.graph.needs, gate.Addr), reach(a.graph.feeds, targets...)
	needed := reach(a.graph.needs, slices.Concat(targets, gate.After, stagesOf(conditionReads(gate)))...)
	m := &move{gate: gate, checks: checks, past: past, standIns: map[pipeline.OutputRef]pipeline.OutputRef{}}
	settled := map[pipeline.Address]bool{gate.Addr: true} // no longer ahead of the gate
	for queue := slices.Clone(a.graph.needs[gate.Addr]); len(queue) > 0; queue = queue[1:] {
		stage := queue[0]
		holdsIt := func(next pipeline.Address) bool { return ahead[next] && !settled[next] }
		if a.graph.stages[stage] == nil || !rerun[stage] || needed[stage] || slices.ContainsFunc(a.graph.feeds[stage], holdsIt) {
			continue
		}
		needed[stage] = true // it is weighed once
		idle, err := a.isIdle(ctx, m, stage)
		if cause, ok := errors.AsType[untold](err); ok {
			a.note("Every round of %s reruns %s. Whether it must is not known: %s.", gate.Addr, stage, a.vault.Masker().String(string(cause)))
		} else if err != nil {
			return err
		}
		if idle {
			settled[stage], m.stages, queue = true, append(m.stages, stage), append(queue, a.graph.needs[stage]...)
		}
	}
	if len(m.stages) > 0 {
		a.add(a.describeMove(m))
	}
	return nil
}

// conditionReads gives the outputs that the gate reads outside its checks.
func conditionReads(gate *pipeline.Gate) []pipeline.OutputRef {
	return slices.DeleteFunc(slices.Clone(gate.Reads), func(ref pipeline.OutputRef) bool {
		return slices.ContainsFunc(gate.Checks, func(check *pipeline.Check) bool { return slices.Contains(check.Reads, ref) })
	})
}

// untold says why the stored results cannot show what a stage does.
type untold string

func (u untold) Error() string { return string(u) }

// source is what the checks would read for an output once the stages found so far have moved.
func (m *move) source(ref pipeline.OutputRef) pipeline.OutputRef {
	if standIn, ok := m.standIns[blockRef(ref)]; ok {
		return standIn
	}
	return blockRef(ref)
}

func blockRef(ref pipeline.OutputRef) pipeline.OutputRef {
	return pipeline.OutputRef{Stage: ref.Stage.Block(), Output: ref.Output}
}

// isIdle reports whether the gate would judge alike without the stage.
func (a *auditor) isIdle(ctx context.Context, m *move, stage pipeline.Address) (bool, error) {
	if mended, err := a.wasMended(m, stage); mended || err != nil {
		return false, err
	}
	var outputs []pipeline.OutputRef // as the checks name them
	for _, check := range m.checks {
		for _, ref := range check.Reads {
			if m.source(ref).Stage != stage {
				continue
			}
			if check.Kind == pipeline.CheckApprove {
				return false, nil // what a person sees in it cannot be measured
			}
			if !slices.Contains(outputs, blockRef(ref)) {
				outputs = append(outputs, blockRef(ref))
			}
		}
	}
	if len(outputs) == 0 {
		return true, nil
	}
	return a.findStandIns(ctx, m, stage, outputs)
}

// wasMended reports whether a round has answered a crash or breach of the stage, which only its guard can do.
func (a *auditor) wasMended(m *move, stage pipeline.Address) (bool, error) {
	for _, round := range m.past.Rounds {
		for _, name := range round.Answers {
			before := m.past.verdicts[round.Before]
			if before == nil || (name != gates.CheckContract && name != gates.CheckExit) || before.Check(name).Attempt == 0 {
				continue
			}
			attempt, err := a.ledger.Attempt(before.Check(name).Attempt)
			if err != nil || blockOf(attempt.Address) == stage.String() {
				return err == nil, err
			}
		}
	}
	return false, nil
}

func (a *auditor) describeMove(m *move) Point {
	stages, verb := slices.Clone(m.stages), "belongs"
	if slices.Reverse(stages); len(stages) > 1 {
		verb = "belong"
	}
	point := Point{
		Rule: GatePlacement, Level: Warning, Address: m.gate.Addr.String(), Source: m.gate.Source, Saving: m.saving(),
		Summary:  fmt.Sprintf("%s %s after %s", series(stages), verb, m.gate.Addr),
		Evidence: fmt.Sprintf("Every round reruns %s, and no check reads what comes of that.", series(stages)),
	}
	edits := []string{fmt.Sprintf("Move the gate back: write guards = [%s]", strings.Join(a.guardsAfter(m), ", "))}
	var unproven []string
	for _, check := range m.checks {
		comparisons := m.comparisons(check)
		point.Comparisons = append(point.Comparisons, comparisons...)
		if len(comparisons) > 0 && check.Kind != pipeline.CheckValue && !slices.ContainsFunc(comparisons, func(c Comparison) bool { return c.Out.Status == gates.Fail }) {
			unproven = append(unproven, "check."+check.Name)
		}
		for _, ref := range check.Reads {
			edit := fmt.Sprintf("%s in place of %s", asWritten(m.source(ref).String(), m.gate), asWritten(blockRef(ref).String(), m.gate))
			if m.source(ref) != blockRef(ref) && !slices.Contains(edits, edit) {
				edits = append(edits, edit)
			}
		}
	}
	if len(point.Comparisons) > 0 {
		point.Evidence = fmt.Sprintf("Every round reruns %s, yet on %s the checks find the same in what went in as in what came out.",
			series(stages), count(len(m.trials), "stored result"))
	}
	point.Edit = strings.Join(edits, ", and ") + "."
	if len(unproven) > 0 {
		point.Edit += fmt.Sprintf(" %s passed throughout; if that is there to catch a fault of %s, keep it in a second gate.", series(unproven), series(stages))
	}
	return point
}

// asWritten spells an address as it stands in the gate's own module.
func asWritten(address string, gate *pipeline.Gate) string {
	return strings.TrimPrefix(address, gate.Addr.Module+".")
}

// guardsAfter replaces each guard that moves by the stages before it that rounds rerun.
func (a *auditor) guardsAfter(m *move) (guards []string) {
	rerun, seen := reach(a.graph.feeds, sentBack(m.gate)...), map[pipeline.Address]bool{}
	for queue := slices.Clone(m.gate.Guards); len(queue) > 0; queue = queue[1:] {
		switch stage := queue[0].Block(); {
		case seen[stage]:
		case slices.Contains(m.stages, stage):
			seen[stage] = true
			for _, need := range a.graph.needs[stage] {
				if rerun[need] && need.Kind == pipeline.KindStage {
					queue = append(queue, need)
				}
			}
		default:
			seen[stage], guards = true, append(guards, asWritten(stage.String(), m.gate))
		}
	}
	return guards
}

// saving is nil until a round has rerun one of the stages. After the gate, each still runs once, in place of the
// attempt that it now makes before the first verdict, so all that rounds spent on it is saved.
func (m *move) saving() *Saving {
	var saving Saving
	for _, row := range m.past.spending() {
		if slices.ContainsFunc(m.stages, func(stage pipeline.Address) bool { return stage.String() == row.Address }) {
			saving.Rounds, saving.Seconds, saving.Dollars = max(saving.Rounds, row.Attempts), saving.Seconds+row.Seconds, saving.Dollars+row.Dollars
		}
	}
	// A stage that is repeated or retried makes several attempts in a round.
	if saving.Rounds = min(saving.Rounds, len(m.past.Rounds)); saving.Rounds == 0 {
		return nil
	}
	saving.SecondsPerRound, saving.DollarsPerRound = saving.Seconds/float64(saving.Rounds), saving.Dollars/float64(saving.Rounds)
	return &saving
}

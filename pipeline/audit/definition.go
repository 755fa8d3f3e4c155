package audit

import (
	"context"
	"fmt"
	"slices"

	"baton/gates"
	"baton/pipeline"
)

func (a *auditor) timeLimit() {
	if a.def.Budget.Bounds() {
		return
	}
	inBudget := func(block pipeline.Address) bool {
		return slices.ContainsFunc(a.def.Modules, func(m *pipeline.Module) bool { return m.Budget.Bounds() && m.Addr.Covers(block) })
	}
	var endless []string
	for _, stage := range a.def.Stages {
		if !stage.HasTimeout && !inBudget(stage.Addr) {
			endless = append(endless, stage.Addr.String())
		}
	}
	for _, gate := range a.def.Gates {
		for _, check := range gate.Checks {
			if check.HasCommand && !check.HasTimeout && !gate.Budget.Bounds() && !inBudget(gate.Addr) {
				endless = append(endless, pipeline.CheckAddress(gate.Addr, check.Name))
			}
		}
	}
	if len(endless) > 0 {
		a.add(Point{
			Rule: NoTimeLimit, Level: Warning, Address: "pipeline", Source: a.def.Source,
			Summary:  "A run has no time limit",
			Evidence: fmt.Sprintf("The pipeline has no time budget, and there is no timeout on %s. A command that hangs holds the run for ever.", series(endless)),
			Edit:     `Add budget { time = "1h" } to the pipeline block, with a time that suits it, or give each of them a timeout.`,
		})
	}
}

func (a *auditor) waivers(stage *pipeline.Stage) {
	for _, input := range stage.Inputs {
		if input.Waived {
			a.add(Point{
				Rule: WaivedRead, Level: Warning, Address: stage.Addr.String() + ".input." + input.Name, Source: input.Source,
				Summary:  fmt.Sprintf("%s may ignore its input %q", stage.Addr, input.Name),
				Evidence: "must_read = false waives the contract, so a command that drops this handoff still passes.",
				Edit:     "Remove must_read = false. If the stage does not need the input, remove that, and write after = [...] for order alone.",
			})
		}
	}
}

// publishing finds copies that wait for no gate. Finishing work after a gate is what gates are placed for,
// and a report must appear whatever the gates say.
func (a *auditor) publishing(stage *pipeline.Stage) {
	for _, output := range stage.Outputs {
		ref := pipeline.OutputRef{Stage: stage.Addr, Output: output.Name}
		if !output.Published || stage.Always || a.graph.guarded[stage.Addr] {
			continue
		}
		reader := slices.IndexFunc(a.def.Gates, func(gate *pipeline.Gate) bool { return slices.Contains(stagesOf(gate.Reads), stage.Addr) })
		if a.graph.gated[stage.Addr] {
			if reader < 0 {
				a.note("%s is published only once a gate has passed, but no check judges it as it is published.", ref)
			}
			continue
		}
		point := Point{
			Rule: UnguardedOutput, Level: Warning, Address: ref.String(), Source: output.Source,
			Summary:  fmt.Sprintf("%s is published, and no gate guards it", ref),
			Evidence: "No gate guards its stage or anything that it is made from, so whatever the command leaves goes out.",
			Edit:     fmt.Sprintf("Add a gate with guards = [stage.%s] and a check on stage.%s.%s.", stage.Addr.Name, stage.Addr.Name, output.Name),
		}
		if name := stage.Addr.Name; a.def.Repeated[stage.Addr] {
			point.Edit = fmt.Sprintf("Add a gate with for_each = stage.%[1]s, guards = [stage.%[1]s[each.key]] and a check on stage.%[1]s[each.key].%s.", name, output.Name)
		}
		if reader >= 0 {
			gate := a.def.Gates[reader].Addr
			point.Evidence = fmt.Sprintf("%s reads from its stage but does not guard it, so the copy goes out even when that gate fails.", gate)
			point.Edit = fmt.Sprintf("Add %s to the guards of %s.", stage.Addr, gate)
		}
		a.add(point)
	}
}

// checksInForce leaves out what a condition turns off whatever the results are.
func (a *auditor) checksInForce(ctx context.Context, gate *pipeline.Gate) (checks []*pipeline.Check, on bool) {
	evaluator, instances := a.instancesOf(ctx, gate)
	if len(instances) == 0 {
		return gate.Checks, true
	}
	inForce := map[string]bool{}
	for _, instance := range instances {
		blank := &world{meter: a.meter}
		if wanted, err := evaluator.When(ctx, instance.Addr, blank); err == nil && !wanted && !blank.missed {
			continue
		}
		on = true
		for _, check := range gate.Checks {
			if !inForce[check.Name] {
				blank.missed = false
				task, err := evaluator.Check(ctx, instance.Addr, check.Name, blank)
				inForce[check.Name] = err != nil || !task.Skip || blank.missed
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(gate.Checks), func(check *pipeline.Check) bool { return !inForce[check.Name] }), on
}

func (a *auditor) personOnly(gate *pipeline.Gate, checks []*pipeline.Check) (found bool) {
	var names []string
	for _, check := range checks {
		if check.Kind != pipeline.CheckApprove {
			return false
		}
		names = append(names, "check."+check.Name)
	}
	if len(names) == 0 {
		return false
	}
	a.add(Point{
		Rule: PersonOnly, Level: Warning, Address: gate.Addr.String(), Source: gate.Source,
		Summary:  fmt.Sprintf("%s is judged only by a person", gate.Addr),
		Evidence: fmt.Sprintf("It has nothing but %s, so every result waits for someone, even one that a program could have sent back.", series(names)),
		Edit:     "Add a check with value, assert or run for what that person rejects most. They are then asked only once it passes.",
	})
	return true
}

func (a *auditor) unanswered(gate *pipeline.Gate, checks []*pipeline.Check, past *history) {
	for _, check := range checks {
		if slices.ContainsFunc(gate.Fixes, func(fix *pipeline.Fix) bool { return slices.Contains(fix.On, check.Name) }) {
			continue
		}
		point := Point{
			Rule: NoFix, Level: Hint, Address: pipeline.CheckAddress(gate.Addr, check.Name), Source: check.Source,
			Summary:  fmt.Sprintf("check.%s of %s has no fix", check.Name, gate.Addr),
			Evidence: "When it fails, the gate stops and hands over. That is right if only a person can mend what it finds.",
			Edit:     fmt.Sprintf("If a setting or another command can mend it, add a fix with on = [check.%s].", check.Name),
		}
		if judged := past.judged(check, nil); failures(judged) > 0 {
			point.Level = Warning
			point.Evidence = fmt.Sprintf("It failed on %d of %s, and no fix answers it.", failures(judged), count(len(judged), "result"))
			point.Edit = fmt.Sprintf("Add a fix with on = [check.%s] that does what you did to mend them.", check.Name)
		}
		a.add(point)
	}
}

func failures(results []gates.CheckResult) (n int) {
	for _, result := range results {
		if result.Status == gates.Fail {
			n++
		}
	}
	return n
}

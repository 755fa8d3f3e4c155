package collect

import (
	"errors"
	"slices"
	"strings"

	"baton/pipeline"
	"baton/pipeline/ledger"
)

// evidenceRounds is how many of each gate's rounds keep their results.
const evidenceRounds = 10

// output is a stage's output as a recipe tells of it.
type output struct{ stage, shortDigest string }

// claimEvidence keeps what each gate's latest rounds answered, what that was made from, and what they made.
// An audit measures these again, to find the earliest stage at which the gate could have seen the fault.
func (p *plan) claimEvidence() error {
	recentRuns, seen := map[int64]bool{}, map[ledger.Scope]int{}
	for _, run := range p.Runs {
		recentRuns[run.ID] = p.within(p.keepOf(run.Pipeline), endOf(run))
	}
	evidence := claim{level: cached, why: Evidence}
	var todo []output
	for _, r := range slices.Backward(p.Rounds) {
		if seen[r.Scope]++; seen[r.Scope] > evidenceRounds || !recentRuns[r.Run] {
			continue
		}
		p.claim(p.made[r.ID], evidence)
		for _, judged := range r.Judged {
			todo = append(todo, output{judged.Stage, judged.Digest.Short()})
		}
	}
	if len(todo) == 0 {
		return nil
	}
	makers := map[output]int64{}
	for _, a := range p.Attempts {
		for _, stored := range a.Outputs {
			makers[output{a.Address, stored.Digest.Short()}] = a.ID
		}
	}
	for ; len(todo) > 0; todo = todo[1:] {
		maker, ok := makers[todo[0]]
		if delete(makers, todo[0]); !ok {
			continue
		}
		p.claim(p.attempts[maker], evidence)
		recipe, err := p.Ledger.Recipe(maker)
		if err != nil && !errors.Is(err, ledger.ErrNotFound) { // a dry run may have a collection beside it
			return err
		}
		todo = append(todo, inputsOf(recipe)...)
	}
	return nil
}

func inputsOf(recipe pipeline.Recipe) (inputs []output) {
	for _, ingredient := range recipe {
		if len(ingredient.From) == 1 {
			inputs = append(inputs, output{ingredient.From[0], ingredient.Text[strings.LastIndexByte(ingredient.Text, ' ')+1:]})
		}
	}
	return inputs
}

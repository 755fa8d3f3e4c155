package cli

import (
	"errors"
	"fmt"
	"slices"

	"baton/cmd/internal/term"
	"baton/gates"
	"baton/pipeline/ledger"
)

// attemptChoice says which of a stage's or check's attempts is meant. Its zero value means the one that stands.
type attemptChoice struct {
	run     int64
	inRound bool
	round   int
	gate    string
	try     int
}

func (p *project) chooseAttempt(name named, choice attemptChoice) (*ledger.Attempt, error) {
	run, err := p.runOf(name, choice.run)
	if err != nil {
		return nil, err
	}
	var attempt *ledger.Attempt
	if choice.inRound {
		attempt, err = p.attemptOfRound(name, run, choice)
	} else {
		attempt, err = p.standingAttempt(name, run)
	}
	if err != nil || choice.try == 0 {
		return attempt, orElse(err, "%s had no attempt in run %d", name.address(), run)
	}
	tries, err := p.attemptsIn(attempt.Run, name)
	if err != nil {
		return nil, err
	}
	for _, other := range slices.Backward(tries) {
		if other.Key == attempt.Key && other.Try == choice.try {
			return &other, nil
		}
	}
	return nil, usagef("%s has no try %d; the last was try %d", name.address(), choice.try, attempt.Try)
}

// runOf gives the run that was asked for, or else the latest that made or reused an attempt of the stage or check.
func (p *project) runOf(name named, asked int64) (int64, error) {
	if asked != 0 {
		_, err := p.runByID(asked)
		return asked, err
	}
	newest, err := p.ledger.AttemptsAt(p.def.Name, name.address(), 1)
	if err != nil {
		return 0, err
	}
	if len(newest) == 0 {
		return 0, fmt.Errorf("%s has not run a command, so it has no log; %s tells why", name.address(), p.place.Command("why", name.block.String()))
	}
	if name.kind == aFix {
		return newest[0].Run, nil
	}
	step, err := p.ledger.LastReached(p.def.Name, name.block.String())
	if errors.Is(err, ledger.ErrNotFound) {
		return newest[0].Run, nil
	}
	if err != nil {
		return 0, err
	}
	return max(step.Run, newest[0].Run), nil
}

func (p *project) attemptsIn(run int64, name named) ([]ledger.Attempt, error) {
	attempts, err := p.ledger.AttemptsIn(run)
	return slices.DeleteFunc(attempts, func(a ledger.Attempt) bool { return a.Address != name.address() }), err
}

// standingAttempt is the one that a run is at or was cut off at, or else the one that it ended with.
// That need not be the last: a round may have been undone.
func (p *project) standingAttempt(name named, run int64) (*ledger.Attempt, error) {
	made, err := p.attemptsIn(run, name)
	if err != nil {
		return nil, err
	}
	var last *ledger.Attempt
	if len(made) > 0 {
		if last = &made[len(made)-1]; last.Ending == ledger.Running || last.Ending == ledger.Interrupted {
			return last, nil
		}
	}
	attempt, err := p.attemptOfStep(name, run)
	if errors.Is(err, ledger.ErrNotFound) && last != nil {
		return last, nil
	}
	return attempt, err
}

func (p *project) attemptOfStep(name named, run int64) (*ledger.Attempt, error) {
	if name.kind == aFix {
		return nil, ledger.ErrNotFound
	}
	step, err := p.ledger.StepIn(run, name.block.String())
	if err != nil {
		return nil, err
	}
	if name.kind == aStage {
		return p.ledger.Attempt(step.Attempt)
	}
	verdict, err := p.ledger.Verdict(step.Verdict)
	if err != nil {
		return nil, err
	}
	return p.ledger.Attempt(verdict.Check(name.part).Attempt)
}

func (p *project) attemptOfRound(name named, run int64, choice attemptChoice) (*ledger.Attempt, error) {
	cases, err := p.ledger.CasesIn(run)
	if err != nil {
		return nil, err
	}
	if choice.gate != "" {
		gate, err := p.resolve(choice.gate, aGate)
		if err != nil {
			return nil, err
		}
		cases = slices.DeleteFunc(cases, func(kase *gates.Case) bool { return !covers(gate.block, kase.Gate) })
	}
	var found *ledger.Attempt
	var foundGate string
	for _, kase := range cases {
		switch attempt, err := p.attemptInCase(name, kase, choice.round); {
		case errors.Is(err, ledger.ErrNotFound):
		case err != nil:
			return nil, err
		case found != nil && choice.round == 0: // the first case is the one that began before any fix
		case found != nil && foundGate != kase.Gate:
			return nil, usagef("%s ran in round %d of both %s and %s; choose with --gate %s",
				name.address(), choice.round, foundGate, kase.Gate, term.Quote(term.ShortName(kase.Gate)))
		default:
			found, foundGate = attempt, kase.Gate
		}
	}
	switch {
	case found != nil:
		return found, nil
	case choice.round == 0:
		return p.standingAttempt(name, run) // no round touched it
	}
	return nil, usagef("%s had no attempt in a round %d; %s lists the rounds", name.address(), choice.round, p.place.Command("show", fmt.Sprint(run)))
}

// attemptInCase finds the attempt that a round made or reused, or for round 0 the one that the case began with.
func (p *project) attemptInCase(name named, kase *gates.Case, number int) (*ledger.Attempt, error) {
	if number > len(kase.Rounds) || len(kase.Rounds) == 0 {
		return nil, ledger.ErrNotFound
	}
	isOwnCheck := name.kind == aCheck && kase.Gate == name.block.String()
	if number == 0 {
		if isOwnCheck {
			return p.ledger.Attempt(kase.Rounds[0].Before.Check(name.part).Attempt)
		}
		return p.attemptBefore(name, kase)
	}
	round := kase.Rounds[number-1]
	attempt, err := p.latestAttempt(name, func(a ledger.Attempt) bool { return a.Round == round.ID })
	switch {
	case !errors.Is(err, ledger.ErrNotFound):
	case round.Stage == name.address():
		return p.ledger.LastAttempt(round.To)
	case isOwnCheck && round.After != nil:
		return p.ledger.Attempt(round.After.Check(name.part).Attempt)
	}
	return attempt, err
}

// attemptBefore finds the attempt that the case's first round to reach a stage replaced.
func (p *project) attemptBefore(name named, kase *gates.Case) (*ledger.Attempt, error) {
	for _, round := range kase.Rounds {
		if round.Stage == name.address() {
			return p.ledger.LastAttempt(round.From)
		}
		if redone, err := p.latestAttempt(name, func(a ledger.Attempt) bool { return a.Round == round.ID }); err == nil {
			return p.latestAttempt(name, func(a ledger.Attempt) bool { return a.ID < redone.ID && a.Round == 0 })
		} else if !errors.Is(err, ledger.ErrNotFound) {
			return nil, err
		}
	}
	return nil, ledger.ErrNotFound
}

func (p *project) latestAttempt(name named, wanted func(ledger.Attempt) bool) (*ledger.Attempt, error) {
	attempts, err := p.ledger.AttemptsAt(p.def.Name, name.address(), -1)
	if err != nil {
		return nil, err
	}
	if at := slices.IndexFunc(attempts, wanted); at >= 0 {
		return &attempts[at], nil
	}
	return nil, ledger.ErrNotFound
}

package local

import (
	"context"
	"fmt"
	"time"

	"baton/contracts"
	"baton/stages"
	"baton/stages/process"
	"baton/stages/secrets"
)

// attempt is one stages.Attempt while it is being carried out.
type attempt struct {
	stages.Attempt
	Options
	*shared
	slot   *slot
	env    []string
	masker *secrets.Masker

	dir      string // where the command starts: the slot's folder, or deeper if it needs files above the project
	folders  map[string]bool
	laid     []*laid
	audits   []inputAudit
	started  time.Time
	breaches []contracts.Breach
}

func (a *attempt) carryOut(ctx context.Context) (result stages.Result, err error) {
	if err := a.schemas.loadAll(a.Outputs); err != nil {
		return result, err
	}
	if err := a.setUp(ctx); err != nil {
		return result, fmt.Errorf("cannot set up the folder of %s: %w", a.Owner, err)
	}
	if len(a.breaches) > 0 {
		return stages.Result{Ending: stages.Breached, Breaches: a.breaches}, nil
	}
	a.startAudits()
	log := newLog(a.Store.Dir(), a.Log, a.masker, a.KeepStdout)
	a.started = time.Now()
	exit, err := a.execute(ctx, log)
	if closeErr := log.close(); err == nil {
		err = closeErr
	}
	exitedZero := err == nil && exit.Code == 0 && !exit.TimedOut
	result = stages.Result{ExitCode: exit.Code, Duration: exit.Duration, Folder: a.dir, Readings: a.finishAudits(exitedZero), Told: a.readTold()}
	if err != nil {
		return result, err
	}
	if err := a.checkLaid(ctx); err != nil {
		return result, err
	}
	if result.Outputs, err = a.collectOutputs(ctx, exitedZero); err != nil {
		return result, err
	}
	result.Ending, result.Breaches = ending(exit, a.breaches), a.breaches
	result.Stdout, result.StdoutCut = log.stdout.text()
	if result.Ending != stages.Succeeded {
		printed, _ := log.recent.text()
		result.Tail = lastLines(printed)
		if result.Ending == stages.Crashed {
			result.Hint = a.masker.String(a.hint(printed, exit.Code))
			result.Unequipped = a.isUnequipped(printed, exit.Code)
		}
	}
	return result, context.Cause(ctx)
}

func ending(exit process.Exit, breaches []contracts.Breach) stages.Ending {
	switch {
	case exit.TimedOut:
		return stages.TimedOut
	case exit.Code != 0:
		return stages.Crashed
	case len(breaches) > 0:
		return stages.Breached
	}
	return stages.Succeeded
}

func (a *attempt) breach(kind contracts.BreachKind, name, format string, args ...any) {
	a.breaches = append(a.breaches, contracts.Breach{Kind: kind, Name: name, Message: a.masker.String(fmt.Sprintf(format, args...))})
}

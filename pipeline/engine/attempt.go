package engine

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"baton/contracts"
	"baton/gates/findings"
	"baton/pipeline/event"
	"baton/pipeline/ledger"
	"baton/stages"
)

// attempt runs a draft and records it.
func (w *worker) attempt(ctx context.Context, d *draft, req request, reason string) (obtained, error) {
	if ctx.Err() != nil {
		return obtained{}, context.Cause(ctx)
	}
	record := ledger.Attempt{
		Run: w.id, Pipeline: w.Definition.Name, Address: req.address, Key: d.key, Try: req.try, Round: req.round,
		Reason: reason, Params: d.params, Fixes: d.fixes, Log: fmt.Sprintf("logs/%d/%d.log", w.id, w.logs.Add(1)),
	}
	for i := range d.recipe {
		d.recipe[i].Text = w.Mask(d.recipe[i].Text)
	}
	if err := w.Ledger.StartAttempt(&record, d.recipe, req.holder, req.deed); err != nil {
		return obtained{}, err
	}
	w.emit(event.Event{Type: event.AttemptStarted, Address: req.address, Attempt: new(record)})

	d.attempt.Log, d.attempt.Scratch = record.Log, req.scratch
	result, runErr := w.Runner.Run(ctx, d.attempt)
	switch {
	case runErr == nil:
		transcribe(&record, d.attempt, result)
		if req.check != nil {
			w.readFindings(&record, d.attempt, result)
		}
	case ctx.Err() != nil:
		record.Ending, record.Seconds = ledger.Interrupted, time.Since(record.StartedAt).Seconds()
	default:
		record.Ending, record.Problem, record.Seconds = ledger.Faulted, w.Mask(runErr.Error()), result.Duration.Seconds()
	}
	record.Dollars = result.Told.Dollars
	if req.irreversible && result.Duration == 0 && result.Ending != stages.Succeeded {
		// The command never started, so the deed is still to do.
		runErr = errors.Join(runErr, w.Ledger.ForgetDeed(req.deed, record.ID))
	}
	if err := w.Ledger.EndAttempt(&record); err != nil {
		return obtained{}, errors.Join(runErr, err)
	}
	w.emit(event.Event{Type: event.AttemptEnded, Address: req.address, Attempt: &record})
	got := obtained{attempt: &record, made: true, scratch: req.scratch}
	for _, output := range record.Outputs {
		got.contents = append(got.contents, result.Outputs[output.Name])
	}
	return got, runErr
}

func transcribe(record *ledger.Attempt, attempt stages.Attempt, result stages.Result) {
	record.Ending, record.ExitCode, record.Seconds = result.Ending, result.ExitCode, result.Duration.Seconds()
	record.Readings = result.Readings
	record.Report = ledger.Report{
		Problem: problem(attempt, result), Breaches: result.Breaches, Tail: result.Tail, Hint: result.Hint, Unequipped: result.Unequipped,
		Notes: result.Told.Notes, Stop: result.Told.Stop, Stdout: result.Stdout, StdoutCut: result.StdoutCut,
	}
	if wake := result.Told.WakeIn; wake != nil {
		record.WakeIn = new(wake.Seconds())
	}
	for _, output := range attempt.Outputs {
		if content, ok := result.Outputs[output.Name]; ok {
			record.Outputs = append(record.Outputs, stored(output.Name, output.At, content))
		}
	}
}

func stored(name, at string, content contracts.Content) contracts.Stored {
	return contracts.Stored{Name: name, At: at, Digest: content.Digest, Size: content.Manifest.Size()}
}

func problem(attempt stages.Attempt, result stages.Result) string {
	switch result.Ending {
	case stages.TimedOut:
		return fmt.Sprintf("it timed out after %s", attempt.Timeout)
	case stages.Crashed:
		return fmt.Sprintf("it exited with status %d", result.ExitCode)
	case stages.Breached:
		var kinds []string
		for _, breach := range result.Breaches {
			kinds = append(kinds, fmt.Sprintf("%s: %s", strings.ReplaceAll(string(breach.Kind), "_", " "), breach.Name))
		}
		return "it breached its contract (" + strings.Join(kinds, "; ") + ")"
	}
	return ""
}

// readFindings takes a check's findings from its report, or if that has none and the command failed, from its log.
func (w *worker) readFindings(record *ledger.Attempt, attempt stages.Attempt, result stages.Result) {
	for _, output := range attempt.Outputs {
		content, ok := result.Outputs[output.Name]
		if !ok || !output.Report || content.Manifest.Size() == 0 {
			continue
		}
		report, err := os.Open(content.Path)
		if err == nil {
			record.Findings, err = findings.FromReport(report)
			report.Close()
		}
		if err != nil {
			record.Unreadable = w.Mask("its report cannot be read: " + err.Error())
		}
	}
	if len(record.Findings) == 0 && result.Ending != stages.Succeeded {
		// There is no log when the command printed nothing.
		if log, err := os.Open(filepath.Join(w.store.Dir(), record.Log)); err == nil {
			defer log.Close()
			record.Findings = findings.FromOutput(log)
		}
	}
	record.Findings = findings.Relative(record.Findings, result.Folder)
}

package engine

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"baton/contracts"
	"baton/gates"
	"baton/gates/findings"
	"baton/pipeline"
	"baton/pipeline/ledger"
	"baton/stages"
)

// notYet says, in a plan, that a check's command would have to run.
type notYet struct{ reason string }

func (e notYet) Error() string { return e.reason }

// check fills in one check's result. It returns an outcome only when there can be no verdict.
func (w *worker) check(ctx context.Context, j *judging, check *pipeline.Check, result *gates.CheckResult) *outcome {
	err := w.carryOutCheck(ctx, j, check, result)
	if err == nil {
		return nil
	}
	if planned := (notYet{}); errors.As(err, &planned) {
		return &outcome{status: ledger.WouldRun, detail: fmt.Sprintf("check.%s would run: %s", check.Name, planned.reason)}
	}
	o := w.setback(ctx, err, ledger.Broken)
	result.Status, result.Message = gates.Broken, o.detail
	switch {
	case o.status == ledger.Cancelled:
		return o
	case o.cutOff:
		result.Status, j.cutOff = gates.Fail, true
	case o.status == ledger.Skipped && j.readsGuardedResult(check):
		// Passing over it would let that result through unjudged.
		result.Message += "; give the check the same `when` as that stage"
	case o.status == ledger.Skipped:
		result.Status = gates.Skipped
	}
	return nil
}

func (j *judging) readsGuardedResult(check *pipeline.Check) bool {
	return slices.ContainsFunc(check.Reads, func(ref pipeline.OutputRef) bool {
		_, present := j.world.content(ref)
		return present && slices.Contains(j.guards, ref.Stage)
	})
}

func (w *worker) carryOutCheck(ctx context.Context, j *judging, check *pipeline.Check, result *gates.CheckResult) error {
	task, err := j.world.evaluator.Check(ctx, j.addr, check.Name, j.world)
	switch {
	case err != nil:
		return err
	case task.Skip:
		result.Status = gates.Skipped
		return nil
	case result.Approval:
		return w.approval(j, check, task, result)
	}
	var printed ledger.Report
	if task.Task != nil {
		attempt, err := w.checkCommand(ctx, j, check, task.Task)
		if err != nil {
			return err
		}
		result.Attempt, result.Findings, printed = attempt.ID, attempt.Findings, attempt.Report
		if check.Pending != nil && attempt.Ending == stages.Crashed && slices.Contains(check.Pending.Exit, attempt.ExitCode) {
			w.pend(j, check, result)
			return nil
		}
		if attempt.Ending != stages.Succeeded {
			return judgeExit(check, attempt, result)
		}
		if attempt.Unreadable != "" {
			return errors.New(attempt.Unreadable)
		}
	}
	seen, err := j.world.evaluator.Observe(ctx, j.addr, check.Name, printed.Stdout, j.world)
	if err != nil {
		return err
	}
	return w.judgeObservation(check, seen, printed, result)
}

func (w *worker) checkCommand(ctx context.Context, j *judging, check *pipeline.Check, task *pipeline.Task) (*ledger.Attempt, error) {
	req := j.request
	req.address = pipeline.CheckAddress(j.addr, check.Name)
	req.onWorld, req.check = check.OnWorld(), &checkTerms{judgesByExit: check.Kind != pipeline.CheckValue}
	d, err := w.draft(ctx, req.address, task, j.world, briefing{keepStdout: check.Kind != pipeline.CheckRun})
	if err != nil {
		return nil, err
	}
	got, err := j.obtain(ctx, d, req)
	if err != nil {
		return nil, err
	}
	if got.attempt == nil {
		return nil, notYet{got.reason}
	}
	j.attempts = append(j.attempts, got)
	if got.attempt.Stop != "" {
		j.told = got.attempt.Stop
	}
	return got.attempt, nil
}

// pend arranges to ask a pending check again, or fails it once its time is up.
func (w *worker) pend(j *judging, check *pipeline.Check, result *gates.CheckResult) {
	if j.pendingSince.IsZero() {
		j.pendingSince = time.Now()
		w.notice(pipeline.CheckAddress(j.addr, check.Name), fmt.Sprintf("pending; asking every %s for up to %s", check.Pending.Every, check.Pending.Timeout))
	}
	if left := check.Pending.Timeout - time.Since(j.pendingSince); left > 0 {
		j.askAgain = min(check.Pending.Every, left)
		return
	}
	result.Status, result.Message = gates.Fail, fmt.Sprintf("it was still pending after %s", check.Pending.Timeout)
}

// judgeExit tells a command that found a fault from one that could not look.
func judgeExit(check *pipeline.Check, attempt *ledger.Attempt, result *gates.CheckResult) error {
	message := strings.Join(slices.DeleteFunc([]string{attempt.Problem, attempt.Unreadable, attempt.Hint},
		func(part string) bool { return part == "" }), "; ")
	result.Findings = slices.Concat(result.Findings, breachFindings(attempt))
	switch {
	case attempt.Ending == stages.TimedOut:
	case attempt.ExitCode == stages.ExitNotFound || attempt.ExitCode == stages.ExitNotExecutable || attempt.Unequipped:
		return errors.New("its command lacks something that it needs: " + message)
	case attempt.Ending == stages.Breached:
		return errors.New(message)
	case check.Kind == pipeline.CheckValue:
		return errors.New("its command gave no value: " + message)
	}
	result.Status, result.Message = gates.Fail, message
	return nil
}

func (w *worker) judgeObservation(check *pipeline.Check, seen *pipeline.Observation, printed ledger.Report, result *gates.CheckResult) error {
	if printed.StdoutCut && (seen.Value != nil || seen.Assert != nil || check.Kind == pipeline.CheckFindings) {
		return fmt.Errorf("its command printed more than the %d bytes that stdout holds; have it print only what the check reads", stages.StdoutLimit)
	}
	result.Status = gates.Pass
	if check.Kind == pipeline.CheckValue {
		value, err := valueOf(seen, printed.Stdout)
		if err != nil {
			return err
		}
		result.Status, result.Value, result.Limits = seen.Limits.Judge(value), &value, seen.Limits
	} else if len(seen.Findings) > 0 {
		result.Status = gates.Fail
	}
	if seen.Assert != nil && !*seen.Assert {
		result.Status, result.Message = gates.Fail, w.Mask(seen.Message)
		if result.Message == "" {
			result.Message = "its assert is false"
		}
	}
	result.Findings = append(slices.Clone(result.Findings), w.maskFindings(seen.Findings)...)
	switch {
	case result.Status != gates.Pass:
	case check.Kind == pipeline.CheckRun && len(result.Findings) > 0:
		result.Status, result.Message = gates.Warn, "it exited with status 0, but its report has findings"
	default:
		result.Findings = nil
	}
	return nil
}

func valueOf(seen *pipeline.Observation, stdout string) (float64, error) {
	text := lastLine(stdout)
	value, err := strconv.ParseFloat(text, 64)
	if seen.Value != nil {
		value, err, text = *seen.Value, nil, fmt.Sprint(*seen.Value)
	}
	if err != nil || math.IsNaN(value) || math.IsInf(value, 0) {
		return 0, fmt.Errorf("its value %.80q is not a number; give a number alone, such as 0.5, as the value or the last line of output", text)
	}
	return value, nil
}

func lastLine(text string) string {
	text = strings.TrimSpace(text)
	return strings.TrimSpace(text[strings.LastIndexByte(text, '\n')+1:])
}

// maskFindings masks what an expression found, and bounds it as a command's findings are.
func (w *worker) maskFindings(found []contracts.Finding) []contracts.Finding {
	masked := findings.Bound(found)
	for i := range masked {
		f := &masked[i]
		f.Message, f.File, f.Kind, f.Expected, f.Actual = w.Mask(f.Message), w.Mask(f.File), w.Mask(f.Kind), w.Mask(f.Expected), w.Mask(f.Actual)
	}
	return masked
}

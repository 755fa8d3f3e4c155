package engine

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"baton/contracts"
	"baton/pipeline"
	"baton/pipeline/ledger"
	"baton/stages"
)

// layer is one fix in a stage's recipe.
type layer struct {
	fix      pipeline.AppliedFix
	feedback json.RawMessage
	previous []contracts.Stored
}

// stageJob is a stage as a worker sees it.
type stageJob struct {
	def     *pipeline.Stage
	addr    pipeline.Address
	layers  []layer
	world   world
	summary *reportSummary   // for a stage that always runs
	senders []string         // the definitions of the gates that can send it back
	unfixed contracts.Digest // its origin before any fix
	request
}

type stageReply struct {
	outcome *outcome
	got     obtained
	retry   pipeline.Retry
	cache   pipeline.Cache
}

func (r *run) startStage(n *node) {
	r.inheritKeepers(n)
	o := n.hindrance(func(before *node) bool { return n.stage.Always && !before.outcome.planned() })
	if o == nil {
		o = r.afterRefusal(n)
	}
	if o == nil && n.stage.Irreversible {
		o = n.unsafeToCommit()
	}
	if o != nil {
		r.settle(n, o)
		return
	}
	r.attemptStage(n, 1)
}

func (r *run) stageJob(n *node) stageJob {
	job := stageJob{def: n.stage, addr: n.addr, layers: n.layers, world: r.worldOf(n), request: r.requestFor(n)}
	job.address, job.mendable, job.scratch, job.lasting = n.addr.String(), n.mendable(), n.scratch, anyHasFixes(n.keepers)
	if job.irreversible = n.stage.Irreversible; r.tracesOrigins {
		job.upstream, job.senders = upstreamOf(n.stage, job.world), definitionsOf(n.senders)
	}
	job.unheard = len(n.guardedBy) == 0 && n.round == nil
	if n.stage.Always {
		job.summary = summaryFor(n)
	}
	if n.outcome != nil {
		job.known, job.unfixed = n.outcome.attempt, n.outcome.origin.digest
	}
	if rd := n.round; rd != nil && rd.stage == n {
		job.why = rd.title()
	}
	return job
}

func (r *run) attemptStage(n *node, try int) {
	job := r.stageJob(n)
	job.try = try
	r.submit(n, n.stage.Claim, func(ctx context.Context) reply {
		done := r.runStage(ctx, job)
		return func() { r.stageDone(n, done) }
	})
}

func (r *run) stageDone(n *node, done stageReply) {
	attempt := done.outcome.attempt
	r.count(n, done.got)
	if n.scratch == "" {
		n.scratch = done.got.scratch
	}
	if attempt == nil {
		r.settle(n, done.outcome)
		return
	}
	if passingFault(attempt, done.retry) && (!n.stage.Irreversible || gaveUp(attempt)) {
		r.pause(n, done.retry.Backoff<<min(attempt.Try-1, maxDoublings), func() { r.attemptStage(n, attempt.Try+1) })
		return
	}
	if !done.cache.Enabled || done.cache.MaxAge > 0 || attempt.Ending != stages.Succeeded {
		n.perishable = append(n.perishable, attempt.ID)
	}
	r.settle(n, done.outcome)
}

// maxDoublings keeps a backoff from growing without end.
const maxDoublings = 6

func passingFault(attempt *ledger.Attempt, retry pipeline.Retry) bool {
	switch {
	case attempt.Try >= retry.Attempts || attempt.Stop != "":
		return false
	case len(retry.OnExit) > 0:
		return attempt.Ending == stages.Crashed && slices.Contains(retry.OnExit, attempt.ExitCode)
	}
	return attempt.Ending == stages.Crashed || attempt.Ending == stages.TimedOut
}

// count books an attempt to the run, and to the round that it was made for.
func (r *run) count(n *node, got obtained) {
	if got.attempt == nil {
		return
	}
	if got.made {
		n.attempted = true
		r.record.Counts.Attempts++
		r.record.Counts.Dollars += got.attempt.Dollars
		if wake := got.attempt.WakeIn; wake != nil && (r.wakeIn == nil || *wake < *r.wakeIn) {
			r.wakeIn = wake
		}
	}
	if rd := n.round; rd != nil && !rd.replay() && got.attempt.Round == rd.record.ID {
		rd.dollars += got.attempt.Dollars
		if got.attempt.Run != r.id {
			// The round was cut off after this attempt, and is being taken up again.
			rd.seconds += got.attempt.Seconds
		}
	}
}

func (w *worker) runStage(ctx context.Context, job stageJob) stageReply {
	wanted, err := job.world.evaluator.When(ctx, job.addr, job.world)
	if err != nil {
		return stageReply{outcome: w.setback(ctx, err, ledger.Failed)}
	}
	if !wanted {
		return stageReply{outcome: &outcome{status: ledger.Skipped, detail: "its condition is false"}}
	}
	task, draft, err := w.draftStage(ctx, job)
	if err != nil {
		return stageReply{outcome: w.setback(ctx, err, ledger.Failed)}
	}
	got, err := w.obtain(ctx, draft, job.request)
	if err != nil {
		return stageReply{outcome: w.setback(ctx, err, ledger.Failed)}
	}
	o := &outcome{key: draft.key, attempt: got.attempt, promised: task.Outputs, contents: got.contents, params: draft.params, drafts: draftsOf(job.def, job.world)}
	switch {
	case got.attempt == nil:
		o.status, o.detail = ledger.WouldRun, got.reason
	case got.attempt.Ending != stages.Succeeded:
		o.status, o.detail = ledger.Failed, got.attempt.Problem
	case got.attempt.Stop != "" && job.unheard:
		o.status, o.detail = ledger.Failed, "it asked to stop: "+got.attempt.Stop
	case got.attempt.Run == w.id:
		o.status, o.detail = ledger.Ran, got.attempt.Reason
	default:
		o.status, o.detail = ledger.Reused, got.reason
	}
	if w.tracesOrigins {
		o.origin = originOf(job, draft, got.attempt)
	}
	if o.hasResult() {
		// A batch keeps one of these for every instance until the run ends.
		slim := *got.attempt
		slim.Readings, slim.Params, slim.Fixes = nil, nil, nil
		o.attempt = &slim
	}
	return stageReply{outcome: o, got: got, retry: task.Retry, cache: task.Cache}
}

// draftStage resolves a stage with its fixes. The last feedback stays in force, since later fixes build on its result.
func (w *worker) draftStage(ctx context.Context, job stageJob) (*pipeline.StageTask, *draft, error) {
	var fixes []pipeline.AppliedFix
	var names []string
	var fed layer
	for _, l := range job.layers {
		fixes, names = append(fixes, l.fix), append(names, pipeline.FixAddress(l.fix.Gate, l.fix.Fix))
		if l.feedback != nil {
			fed = l
		}
	}
	task, err := job.world.evaluator.Stage(ctx, job.addr, fixes, job.world)
	if err != nil {
		return nil, nil, err
	}
	d, err := w.draft(ctx, job.address, &task.Task, job.world, briefing{feedback: fed.feedback, previous: fed.previous, summary: job.summary})
	if err != nil {
		return nil, nil, err
	}
	d.fixes, d.params = names, maskValues(w.Mask, task.Params)
	return task, d, nil
}

// setback is the outcome of work that err kept from being done. It has the given status unless err means something else.
func (w *worker) setback(ctx context.Context, err error, status ledger.StepStatus) *outcome {
	var skipped *pipeline.SkippedError
	switch {
	case errors.Is(context.Cause(ctx), errOutOfTime):
		return &outcome{status: status, detail: errOutOfTime.Error(), cutOff: true}
	case errors.Is(context.Cause(ctx), errModuleOutOfTime):
		return &outcome{status: status, detail: context.Cause(ctx).Error()}
	case ctx.Err() != nil:
		return &outcome{status: ledger.Cancelled}
	case errors.As(err, &skipped):
		return &outcome{status: ledger.Skipped, detail: skipped.Error()}
	}
	return &outcome{status: status, detail: w.Mask(err.Error())}
}

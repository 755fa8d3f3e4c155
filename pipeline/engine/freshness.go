package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"baton/contracts"
	"baton/contracts/store"
	"baton/pipeline/ledger"
	"baton/stages"
)

// request says on what terms an attempt is wanted.
type request struct {
	address string
	try     int
	why     string // set for the stage that a round sends back
	round   int64  // the round that it is for
	holder  int64  // the case that holds it
	forced  bool
	// known is the attempt that the node had before it was reopened.
	known *ledger.Attempt
	// mendable says that a fix may have answered its failure, which is then part of a case's history.
	mendable bool
	// unheard says that no gate is there to take up a reason to stop, which then fails the stage.
	unheard bool
	// lasting asks for a scratch folder that outlives the attempt, and scratch names it if there is one already.
	lasting      bool
	scratch      string
	onWorld      bool
	irreversible bool
	upstream     upstream    // set when the pipeline has an irreversible stage
	deed         ledger.Deed // set for an irreversible stage once its inputs are known
	// check is set for a check's command.
	check *checkTerms
}

const forcedReason = "it was forced"

type checkTerms struct {
	// judgesByExit says that a non-zero exit is a verdict, and as reusable as a pass.
	judgesByExit bool
}

// obtained is an attempt, made now or found. In a plan there may be only the reason to make one.
type obtained struct {
	attempt  *ledger.Attempt
	contents []contracts.Content
	made     bool
	reason   string
	scratch  string
}

func (r *run) requestFor(n *node) request {
	req := request{try: 1, forced: slices.ContainsFunc(r.Force, n.answersTo)}
	if rd := n.round; rd != nil {
		req.holder = rd.gate.kase.ID
		if !rd.replay() {
			req.round = rd.record.ID
		}
	}
	return req
}

// obtain reuses an attempt with the draft's key, or makes one.
func (w *worker) obtain(ctx context.Context, d *draft, req request) (obtained, error) {
	if req.irreversible {
		return w.obtainOnce(ctx, d, req)
	}
	if req.lasting && req.scratch == "" {
		req.scratch = d.key.String()
	}
	got, err := w.reuse(ctx, d, req)
	if err != nil || got.attempt != nil {
		return got, err
	}
	unlock, err := w.lock(ctx, contracts.Digest(d.key), req.address)
	if err != nil {
		return got, err
	}
	defer unlock()
	// Another run may have finished it between the first look and the lock.
	if got, err = w.reuse(ctx, d, req); err != nil || got.attempt != nil {
		return got, err
	}
	if got.reason, err = w.explain(d, req, got.reason); err != nil || w.dry {
		return got, err
	}
	return w.attempt(ctx, d, req, got.reason)
}

// reuse finds the attempt that makes a new one needless. Failing that, it says what is wrong with the one it found, if any.
func (w *worker) reuse(ctx context.Context, d *draft, req request) (got obtained, err error) {
	got.scratch = req.scratch
	switch {
	case req.try > 1:
		got.reason = fmt.Sprintf("try %d", req.try)
		return got, nil
	case req.onWorld:
		got.reason = "it concerns the outside world"
		return got, nil
	}
	attempt := req.known
	if attempt == nil || attempt.Key != d.key {
		if attempt, got.reason, err = w.freshAttempt(d, req); attempt == nil {
			return got, err
		}
	}
	got.contents = make([]contracts.Content, len(attempt.Outputs))
	for i, output := range attempt.Outputs {
		got.contents[i], err = w.store.Get(ctx, output.File(), output.Digest)
		if errors.Is(err, store.ErrLost) {
			got.reason = "its stored result is gone or was altered"
			return got, nil
		}
		if err != nil {
			return got, err
		}
	}
	got.attempt = attempt
	return got, nil
}

func (w *worker) freshAttempt(d *draft, req request) (*ledger.Attempt, string, error) {
	attempt, err := w.Ledger.LastAttempt(d.key)
	if errors.Is(err, ledger.ErrNotFound) {
		return nil, "", nil
	}
	if err != nil {
		return nil, "", err
	}
	failed := attempt.Ending != stages.Succeeded
	switch held := w.held[d.key]; {
	case attempt.Run == w.id:
		return attempt, "", nil
	case attempt.Stop != "" && req.unheard:
		return nil, "it asked to stop last time", nil
	case req.forced:
		return nil, forcedReason, nil
	case failed && !couldBeJudged(attempt, req), failed && req.check != nil && w.Retry:
		return nil, "it failed last time", nil
	case held != nil && (!d.cache.Enabled || held.ID == attempt.ID || failed):
		return held, "", nil
	case !d.cache.Enabled:
		return nil, uncachedReason(d), nil
	case d.cache.MaxAge > 0 && time.Since(attempt.StartedAt) > d.cache.MaxAge:
		return nil, fmt.Sprintf("its result is older than %s", d.cache.MaxAge), nil
	case !failed, req.check != nil && isVerdict(attempt):
		return attempt, "", nil
	case req.mendable:
		if overcome, err := w.Ledger.Overcome(attempt.ID); err != nil || overcome {
			return attempt, "", err
		}
	}
	return nil, "it failed last time", nil
}

// couldBeJudged reports whether a failed attempt may stand in a case's history. A broken check, or a source that changed, says nothing of a result.
func couldBeJudged(attempt *ledger.Attempt, req request) bool {
	if req.check == nil {
		return !sourceChanged(attempt)
	}
	return attempt.Ending == stages.TimedOut || (req.check.judgesByExit && isVerdict(attempt))
}

func sourceChanged(attempt *ledger.Attempt) bool {
	return slices.ContainsFunc(attempt.Breaches, func(b contracts.Breach) bool { return b.Kind == contracts.SourceChanged })
}

// isVerdict reports whether a check's command failed by its own decision, and not for want of a program or by a signal.
func isVerdict(attempt *ledger.Attempt) bool {
	return attempt.Ending == stages.Crashed && attempt.ExitCode < stages.ExitNotExecutable && !attempt.Unequipped
}

func uncachedReason(d *draft) string {
	if len(d.attempt.Inputs) == 0 {
		return "it has no input, so it is not cached"
	}
	return "it is not cached"
}

// explain says why an attempt is needed. stale is what was wrong with an attempt that has the same key.
func (w *worker) explain(d *draft, req request, stale string) (string, error) {
	if req.why != "" && req.try == 1 {
		return req.why, nil
	}
	if stale != "" {
		return stale, nil
	}
	earlier, err := w.Ledger.LastRecipe(w.Definition.Name, req.address, d.fixes)
	switch {
	case errors.Is(err, ledger.ErrNotFound) && len(d.fixes) > 0:
		return "it has not run with these fixes", nil
	case errors.Is(err, ledger.ErrNotFound):
		return "it has not run before", nil
	case err != nil:
		return "", err
	}
	return w.Mask(d.recipe.ChangesSince(earlier)), nil
}

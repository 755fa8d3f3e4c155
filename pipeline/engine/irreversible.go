package engine

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"baton/pipeline/ledger"
	"baton/stages"
)

// unsafeToCommit is the outcome of an irreversible stage whose inputs a gate could yet send back, or else nil.
func (n *node) unsafeToCommit() *outcome {
	for _, g := range n.keepers {
		// A gate that comes later judges this very stage, and validation has seen that it cannot send it back.
		if later := g.rounds.order > n.order; !later && !g.cleared() {
			return &outcome{status: ledger.Blocked, detail: g.address() + " has not passed, and could still send its inputs back"}
		}
	}
	return nil
}

// gaveUp reports whether an attempt is known to have ended without doing its deed: the command itself said that it failed.
func gaveUp(attempt *ledger.Attempt) bool {
	return attempt.Ending == stages.Crashed && attempt.ExitCode <= stages.ExitNotFound
}

// obtainOnce is obtain for an irreversible stage.
func (w *worker) obtainOnce(ctx context.Context, d *draft, req request) (obtained, error) {
	req.deed = w.deed(d, req.upstream)
	unlock, err := w.lock(ctx, req.deed.Inputs, req.address)
	if err != nil {
		return obtained{}, err
	}
	defer unlock()
	done, err := w.Ledger.Deed(req.deed.Inputs)
	if errors.Is(err, ledger.ErrNotFound) && !req.upstream.byHand() {
		done, err = w.Ledger.Deed(req.deed.Origin)
	}
	reason := "it has not been done for these inputs"
	switch {
	case errors.Is(err, ledger.ErrNotFound):
	case err != nil:
		return obtained{}, err
	case gaveUp(done):
		reason = "it failed last time"
	case req.forced && done.Run != w.id:
		reason = forcedReason
	default:
		return w.recall(ctx, d, done)
	}
	if w.dry {
		return obtained{reason: reason}, nil
	}
	return w.attempt(ctx, d, req, reason)
}

// recall gives the result of a deed that is not to be done again.
func (w *worker) recall(ctx context.Context, d *draft, done *ledger.Attempt) (obtained, error) {
	again := fmt.Sprintf("to do it again, run with --force '%s'", strings.ReplaceAll(d.attempt.Owner, "'", `'\''`))
	if done.Ending != stages.Succeeded {
		return obtained{}, fmt.Errorf("it is irreversible, and run %d began it for these inputs without seeing it end well; find out whether it took effect, and %s", done.Run, again)
	}
	got := obtained{attempt: done, reason: fmt.Sprintf("it is irreversible, and run %d did it for these inputs", done.Run)}
	lost := func(output string) error {
		return fmt.Errorf("%s, but its output %q is not in the store; %s", got.reason, output, again)
	}
	for _, promised := range d.attempt.Outputs {
		if _, ok := done.Output(promised.Name); !ok {
			return obtained{}, lost(promised.Name)
		}
	}
	for _, output := range done.Outputs {
		content, err := w.store.Get(ctx, output.File(), output.Digest)
		if err != nil {
			return obtained{}, lost(output.Name)
		}
		got.contents = append(got.contents, content)
	}
	if done.Key != d.key {
		w.notice(d.attempt.Owner, fmt.Sprintf("its command, settings or files differ, or its inputs were made again from the same sources, but %s; %s", got.reason, again))
	}
	return got, nil
}

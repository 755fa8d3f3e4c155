package engine

import (
	"context"

	"baton/pipeline/collect"
	"baton/pipeline/ledger"
)

// pinUse keeps all that the run goes on to use from collection.
func (r *run) pinUse() (err error) {
	if !r.dry {
		r.use, err = collect.Begin(r.Ledger, r.Definition, r.Targets)
	}
	return err
}

// endUse frees the run's pins, and collects if that is due. ended is nil for a run that could not begin.
func (r *run) endUse(ctx context.Context, ended *ledger.Run) {
	if r.use == nil {
		return
	}
	r.use.End(ended != nil && r.ctx.Err() == nil)
	if ended == nil || ended.Status == ledger.RunInterrupted {
		return
	}
	if err := r.use.Tidy(ctx, ended.ID); err != nil && ctx.Err() == nil {
		r.notice("", "old results could not be collected: "+err.Error())
	}
}

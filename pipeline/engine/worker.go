package engine

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"baton/contracts"
	"baton/contracts/store"
	"baton/gates"
	"baton/gates/measure"
	"baton/pipeline"
	"baton/pipeline/event"
	"baton/pipeline/ledger"
	"baton/stages/local"
)

// worker is what tasks share. It does not change once the run has begun, and all the run's I/O is in its methods.
type worker struct {
	Options
	// tracesOrigins is set when the pipeline has an irreversible stage.
	tracesOrigins bool
	dry           bool
	id            int64
	owner         ledger.CaseOwner
	store         *store.Store
	meter         *measure.Meter
	journal       *event.Queue
	logs          atomic.Int64
	// liveCases were open or waiting when the run began, and held are the attempts that they keep for it.
	liveCases []gates.Case
	held      map[contracts.Key]*ledger.Attempt
}

func newWorker(options Options, dry bool) *worker {
	var variables []string
	for _, name := range slices.Sorted(maps.Keys(options.Definition.Variables)) {
		variables = append(variables, name, options.Definition.Variables[name])
	}
	return &worker{
		Options:       options,
		tracesOrigins: slices.ContainsFunc(options.Definition.Stages, func(s *pipeline.Stage) bool { return s.Irreversible }),
		dry:           dry,
		owner:         ledger.CaseOwner{Pipeline: options.Definition.Name, Variables: contracts.DigestOfFields(variables...)},
		store:         options.Ledger.Store(),
		meter:         measure.NewMeter(options.Ledger.Store(), options.Ledger),
		held:          map[contracts.Key]*ledger.Attempt{},
	}
}

func (w *worker) begin(record *ledger.Run) (err error) {
	if w.liveCases, err = w.Ledger.LiveCases(w.owner); err != nil {
		return err
	}
	for _, kase := range w.liveCases {
		gate, _, _ := pipeline.CutAddress(kase.Gate) // one that does not parse matches no gate
		if !slices.ContainsFunc(w.Definition.Gates, func(g *pipeline.Gate) bool { return g.Addr == gate.Block() }) {
			continue
		}
		attempts, err := w.Ledger.Held(kase.ID)
		if err != nil {
			return err
		}
		for _, attempt := range attempts {
			if other := w.held[attempt.Key]; other == nil || other.ID < attempt.ID {
				w.held[attempt.Key] = &attempt
			}
		}
	}
	if w.dry {
		return nil
	}
	err = w.Ledger.StartRun(record)
	w.id = record.ID
	return err
}

func (w *worker) finish(record *ledger.Run, lapsed []int64, spentScratch []string) error {
	if w.dry {
		return nil
	}
	var errs []error
	for _, id := range lapsed {
		errs = append(errs, w.Ledger.Lapse(id))
	}
	for _, name := range spentScratch {
		_ = store.Remove(local.ScratchDir(w.store.Dir(), name)) // what stays behind only takes space
	}
	return errors.Join(append(errs, w.Ledger.EndRun(record))...)
}

func (w *worker) emit(e event.Event) {
	e.Time = time.Now()
	w.journal.Send(e)
}

func (w *worker) notice(address, text string) {
	w.emit(event.Event{Type: event.Notice, Address: address, Text: text})
}

// lock keeps other runs on this state folder from the same work. A plan does no work.
func (w *worker) lock(ctx context.Context, name contracts.Digest, address string) (unlock func(), err error) {
	if w.dry {
		return func() {}, nil
	}
	return w.store.Lock(ctx, name, func() { w.notice(address, "waiting for another run that is doing the same work") })
}

func (w *worker) tryLock(name contracts.Digest) (unlock func(), free bool, err error) {
	if w.dry {
		return func() {}, true, nil
	}
	return w.store.TryLock(name)
}

func maskValues(mask func(string) string, values map[string]string) map[string]string {
	masked := maps.Clone(values)
	for name, value := range masked {
		masked[name] = mask(value)
	}
	return masked
}

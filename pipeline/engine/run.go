package engine

import (
	"context"
	"errors"
	"fmt"
	"time"

	"baton/contracts"
	"baton/pipeline"
	"baton/pipeline/collect"
	"baton/pipeline/event"
	"baton/pipeline/ledger"
)

// run is the state that the loop owns. No worker touches it.
type run struct {
	*worker
	record ledger.Run
	viewer *event.Queue
	use    *collect.Run // nil in a plan

	ctx    context.Context
	cancel context.CancelCauseFunc
	clock  stopwatch
	tasks  scheduler

	nodes []*node // those that the targets need, each after all that it follows
	// instances has the node at which each stage or gate is settled.
	instances map[pipeline.Address]*node
	modules   map[string]*moduleRun
	evaluator pipeline.Evaluator
	expander  expander
	wakeIn    *float64
	gates     []*gateRun
	ready     []*node
	// later are the gates to enter again once nothing else is going on.
	later []*gateRun

	copies    map[pipeline.OutputRef]event.Copy
	copyPaths map[string]pipeline.OutputRef
	// metCases are the cases that this run took up.
	metCases map[int64]bool
	// declined are the questions that the person chose to leave for later.
	declined map[contracts.Digest]bool
}

// halt is a cause of cancellation that fails the run, as opposed to an interruption.
type halt string

func (h halt) Error() string { return string(h) }

// fatalError is a failure to keep the ledger, after which the run cannot go on.
type fatalError struct{ error }

func (e fatalError) Unwrap() error { return e.error }

// journalPause is too short to see, and long enough for many quick stages to share a transaction.
const journalPause = 20 * time.Millisecond

func newRun(options Options, dry bool) *run {
	r := &run{
		worker:    newWorker(options, dry),
		tasks:     newScheduler(options.Jobs, options.Definition.Pools),
		modules:   map[string]*moduleRun{},
		expander:  expander{final: map[pipeline.Address]*outcome{}},
		copies:    map[pipeline.OutputRef]event.Copy{},
		copyPaths: map[string]pipeline.OutputRef{},
		declined:  map[contracts.Digest]bool{},
		metCases:  map[int64]bool{},
		record:    ledger.Run{Pipeline: options.Definition.Name, Variables: maskValues(options.Mask, options.Definition.Variables)},
	}
	for _, target := range options.Targets {
		r.record.Targets = append(r.record.Targets, target.String())
	}
	r.viewer = event.NewQueue(0, func(events []event.Event) {
		if options.Watch != nil {
			options.Watch(events)
		}
	})
	r.journal = event.NewQueue(journalPause, r.saveSteps)
	return r
}

func (r *run) carryOut(ctx context.Context) (*event.Summary, error) {
	r.ctx, r.cancel = context.WithCancelCause(ctx)
	defer r.cancel(nil)
	defer close(r.tasks.idle)
	if err := r.pinUse(); err != nil {
		return nil, err
	}
	if err := r.begin(&r.record); err != nil {
		r.endUse(ctx, nil)
		return nil, err
	}
	r.emit(event.Event{Type: event.RunStarted, Run: new(r.record)})
	if budget := r.Definition.Budget.Time; budget > 0 {
		r.clock = stopwatch{left: budget, expire: func() { r.cancel(halt(fmt.Sprintf("the run's time budget of %s is spent", budget))) }}
	}
	r.clock.resume()
	r.expand()
	for r.loop(); r.ctx.Err() == nil && (r.settleStandIns() || r.reenter() || r.askAPerson()); {
		r.loop()
	}
	r.clock.pause()
	return r.end(ctx)
}

// loop applies replies until no task is left.
func (r *run) loop() {
	for {
		for len(r.ready) > 0 && r.ctx.Err() == nil {
			n := r.ready[0]
			r.ready = r.ready[1:]
			if n.phase == idle && n.pending == 0 && !n.awaitsCopies() {
				r.start(n)
			}
		}
		if r.ctx.Err() == nil {
			r.dispatch()
			r.expandIfDue()
			r.dispatch()
		}
		if r.tasks.running == 0 {
			return
		}
		r.apply(<-r.tasks.done)
	}
}

// saveSteps is the journal's consumer: it records the steps among the events, and only then passes them on.
func (r *run) saveSteps(events []event.Event) {
	var steps []ledger.Step
	for _, e := range events {
		if e.Step != nil {
			steps = append(steps, *e.Step)
		}
	}
	if len(steps) > 0 && !r.dry {
		r.abortOn(r.Ledger.SaveSteps(steps))
	}
	r.viewer.Send(events...)
}

// abortOn ends the run if err is an error, and reports whether it was.
func (r *run) abortOn(err error) bool {
	if err != nil {
		r.cancel(fatalError{err}) // no effect if the run has ended already, which is then what err is about
	}
	return err != nil
}

func (r *run) flush() {
	r.journal.Flush()
	r.viewer.Flush()
}

func (r *run) end(ctx context.Context) (*event.Summary, error) {
	var spentScratch []string
	for _, g := range r.gates {
		g.release()
	}
	for _, n := range r.nodes {
		if n.phase != settled {
			r.setOutcome(n, &outcome{status: ledger.Cancelled})
		}
		if n.scratch != "" && n.attempted && !n.inLiveCase() {
			spentScratch = append(spentScratch, n.scratch)
		}
	}
	r.journal.Flush()
	summary := r.summarise()
	err := r.finish(&summary.Run, r.lapsedCases(), spentScratch)
	if fatal := (fatalError{}); errors.As(context.Cause(r.ctx), &fatal) {
		err = fatal.error
	}
	r.endUse(ctx, &summary.Run)
	r.emit(event.Event{Type: event.RunEnded, Summary: summary})
	r.flush()
	return summary, err
}

// stopwatch counts down a time budget that stands still while a person is being asked.
type stopwatch struct {
	left   time.Duration
	expire func() // nil when there is no budget
	since  time.Time
	timer  *time.Timer
}

func (s *stopwatch) resume() {
	if s.expire != nil {
		s.since, s.timer = time.Now(), time.AfterFunc(s.left, s.expire)
	}
}

func (s *stopwatch) pause() {
	if s.expire != nil {
		s.timer.Stop()
		s.left -= time.Since(s.since)
	}
}

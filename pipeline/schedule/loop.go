package schedule

import (
	"context"
	"math/rand/v2"
	"time"

	"baton/contracts"
	"baton/pipeline"
	"baton/pipeline/event"
	"baton/pipeline/ledger"
)

const (
	// longestSleep is how soon an answer, an edit or a jump of the clock is noticed.
	longestSleep = time.Second
	// ReloadPause is how often a definition that does not load is tried again unedited: the fault may lie elsewhere.
	ReloadPause = 30 * time.Second
)

// Pipeline is what a loop runs. It reports its own faults to the user.
type Pipeline interface {
	// Load reads the definition afresh, for a run planned at the given time, and gives its schedule unless it is wrong.
	Load(planned time.Time) (s pipeline.Schedule, ok bool)
	// Edited cheaply reports whether the definition has changed since Load.
	Edited() bool
	// Run runs what Load last read. It fails once it has taken limit, unless that is zero.
	// A resumed run had been waiting for a person.
	Run(ctx context.Context, limit time.Duration, resumed bool) *event.Summary
	// Missed is told, once until the definition is mended, that a run is due and cannot start.
	Missed(ctx context.Context)
}

// Clock tells the time as a wall clock does, and sleeps.
type Clock interface {
	Now() time.Time
	Sleep(ctx context.Context, d time.Duration)
}

// SystemClock is the machine's clock.
type SystemClock struct{}

// Now leaves out the monotonic reading, which stands still while the machine is suspended.
func (SystemClock) Now() time.Time { return time.Now().Round(0) }

// Sleep returns early when ctx ends.
func (SystemClock) Sleep(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}

// Options is what a loop works with.
type Options struct {
	Pipeline Pipeline
	Schedule pipeline.Schedule // as it was last loaded
	Ledger   *ledger.Ledger
	// Name and Identity say which loop this is. Processes that agree on them take turns and share their progress.
	Name     string
	Identity contracts.Digest
	Clock    Clock
	Watch    func(Event)
}

// loop is the state of a running schedule.
type loop struct {
	Options
	plan     plan
	progress progress
	now      time.Time

	questions []contracts.Digest // those that the last run left open
	askers    []string           // their gates
	// goOn says that the run that waits has been answered, or may have been.
	goOn bool
	// failedAt is when the definition last did not load, and zero once it does. missed says that this has held up a run.
	failedAt  time.Time
	missed    bool
	announced time.Time
	saved     ledger.Loop
}

// Loop runs a schedule until it ends or ctx does. An error means that it could not begin.
func Loop(ctx context.Context, options Options) (Result, error) {
	l := &loop{Options: options}
	var err error
	if l.plan, err = newPlan(options.Schedule); err != nil {
		return Result{}, err
	}
	lock := contracts.DigestOfFields("loop", l.Name, l.Identity.String())
	unlock, err := l.Ledger.Store().Lock(ctx, lock, func() { l.tell(Event{Type: StandingBy}) })
	if err != nil {
		return Result{}, err
	}
	defer unlock()
	if l.saved, err = l.Ledger.Loop(l.Name, l.Identity); err != nil {
		return Result{}, err
	}
	l.now = l.Clock.Now()
	l.progress = l.plan.passTime(l.plan.start(l.saved, l.now), l.now, l.now)
	l.goOn = true

	var ending Ending
	for ending == "" {
		l.save()
		ending = l.step(ctx)
	}
	result := Result{Ending: ending, Runs: l.progress.runs, Last: l.progress.status}
	if l.plan.Until != nil {
		result.Until = l.plan.Until.String()
	}
	l.tell(Event{Type: Ended, Result: &result})
	return result, nil
}

// step makes one run, takes one short sleep, or ends the loop.
func (l *loop) step(ctx context.Context) Ending {
	if ctx.Err() != nil {
		return Interrupted
	}
	if l.Pipeline.Edited() || (l.broken() && l.now.Sub(l.failedAt).Abs() >= ReloadPause) {
		l.goOn = l.load(l.now) || l.goOn // the edit may have taken the question away
	}
	next := l.next()
	switch {
	case next.ending != "":
		return next.ending
	case next.due.IsZero():
		l.sleep(ctx, longestSleep)
	case next.due.After(l.now):
		if !next.due.Equal(l.announced) {
			l.announced = next.due
			l.tell(Event{Type: Sleeping, Planned: next.planned, Due: next.due})
		}
		l.sleep(ctx, min(next.due.Sub(l.now), longestSleep))
	case !l.run(ctx, next.planned):
		l.sleep(ctx, longestSleep)
	}
	return ""
}

// next keeps to the planned time of a run that waits: under another, its question could lapse.
// It has no due time when only an answer can bring a run.
func (l *loop) next() decision {
	if l.progress.Waiting.IsZero() {
		return l.plan.next(l.progress, l.now)
	}
	zone, due := l.plan.calendar.zone, l.now
	if !l.answered() {
		due = l.plan.again(l.progress)
	}
	return decision{planned: l.progress.Waiting.In(zone), due: due.In(zone)}
}

func (l *loop) broken() bool { return !l.failedAt.IsZero() }

// load reports whether the definition is good. While it is not, the last good schedule stays.
func (l *loop) load(planned time.Time) bool {
	l.failedAt = l.now
	schedule, ok := l.Pipeline.Load(planned)
	if !ok {
		return false
	}
	plan, err := newPlan(schedule)
	if err != nil {
		l.warn(err)
		return false
	}
	l.plan, l.progress = plan, plan.adopt(l.progress, l.now)
	l.failedAt, l.missed = time.Time{}, false
	return true
}

func (l *loop) answered() bool {
	if !l.goOn {
		open, err := l.Ledger.CountOpen(l.questions)
		l.warn(err)
		l.goOn = err == nil && open < len(l.questions)
	}
	return l.goOn
}

// run makes the run that is planned for a time, and reports false if the definition does not load.
func (l *loop) run(ctx context.Context, planned time.Time) bool {
	if l.broken() || !l.load(planned) {
		if !l.missed {
			l.missed = true
			l.Pipeline.Missed(ctx)
		}
		return false
	}
	resumed := !l.progress.Waiting.IsZero()
	if !resumed && !l.plan.next(l.progress, l.now).planned.Equal(planned) {
		return true // the schedule that was just loaded has other plans
	}
	var limit time.Duration
	if budget := l.plan.Budget.Time; budget > 0 {
		limit = max(budget-l.progress.spent, time.Nanosecond)
	}
	l.tell(Event{Type: Starting, Planned: planned, Resumed: resumed})
	l.progress.began = l.now
	summary := l.Pipeline.Run(ctx, limit, resumed)
	if summary.Status == ledger.RunInterrupted {
		return true // it stays a missed time, for the next process to catch up
	}
	l.noteQuestions(summary)
	l.progress = l.plan.record(l.progress, planned, summary, len(l.questions) > 0, rand.Float64())
	l.readClock() // after the record, so that a clock set back during the run moves that too
	l.progress.ended = l.now

	if len(l.questions) > 0 {
		l.save()
		l.tell(Event{Type: Asking, Planned: planned})
		l.sleep(ctx, longestSleep) // so that no state of the ledger can make the loop spin
	}
	return true
}

// noteQuestions keeps the earlier ones when a run failed before it came to them, and they are still open.
func (l *loop) noteQuestions(run *event.Summary) {
	if run.Status == ledger.RunFailed && len(run.Questions) == 0 && !l.answered() && fellShort(run.Steps, l.askers) {
		return
	}
	l.questions, l.askers, l.goOn = nil, nil, false
	for _, question := range run.Questions {
		l.questions, l.askers = append(l.questions, question.Key()), append(l.askers, question.Gate)
	}
}

func (l *loop) sleep(ctx context.Context, d time.Duration) {
	l.Clock.Sleep(ctx, d)
	spent := l.progress.spent
	l.readClock()
	if !l.progress.Waiting.IsZero() {
		l.progress.spent = spent // waiting for a person does not count
	}
}

func (l *loop) readClock() {
	before := l.now
	l.now = l.Clock.Now()
	l.progress = l.plan.passTime(l.progress, before, l.now)
}

// save goes on after a failure, since a full disk may be freed and the loop knows its own progress.
func (l *loop) save() {
	if l.progress.Loop != l.saved {
		l.saved = l.progress.Loop
		l.warn(l.Ledger.SaveLoop(l.Name, l.Identity, l.saved))
	}
}

func (l *loop) warn(err error) {
	if err != nil {
		l.tell(Event{Type: Trouble, Text: err.Error()})
	}
}

func (l *loop) tell(e Event) {
	e.Time = l.Clock.Now()
	l.Watch(e)
}

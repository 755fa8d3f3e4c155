// Package schedule runs a pipeline again and again: at the times of a cron text, at an interval, or at its own pace.
//
// What to do next is a pure function of the schedule, the loop's progress and the time, in plan.go.
// Loop asks it afresh after every short sleep, so no timer has to survive a suspended machine or a clock that is set.
package schedule

import (
	"cmp"
	"slices"
	"time"

	"baton/pipeline"
	"baton/pipeline/event"
	"baton/pipeline/ledger"
)

// The bounds of a pace that names none.
const (
	DefaultPaceMin = time.Minute
	DefaultPaceMax = time.Hour
)

const (
	longestJitter = 15 * time.Minute
	// grace is how late a run may start and not count as missed.
	grace = time.Minute
	// longestRewind is how far a clock may be set back and the times up to the old one still count as done.
	// More than that, and the old one was wrong.
	longestRewind = 24 * time.Hour
)

// plan is a schedule that has passed Check.
type plan struct {
	pipeline.Schedule
	calendar calendar
}

func newPlan(s pipeline.Schedule) (p plan, err error) {
	p.Schedule = s
	if p.calendar.zone, err = location(s); err == nil && s.Cron != "" {
		p.calendar, err = parseCron(s.Cron, p.calendar.zone)
	}
	return p, err
}

// timing names the planned times, so that those of one schedule are never caught up under another.
func (p plan) timing() string {
	switch {
	case p.Cron != "":
		return "cron " + p.Cron + " in " + cmp.Or(p.Timezone, "local time")
	case p.Paced != nil:
		return "paced"
	}
	return "every " + p.Every.String()
}

// progress is how far a loop has come.
type progress struct {
	ledger.Loop
	runs  int
	spent time.Duration
	// luck, from 0 up to 1, is the share of the jitter that the next run gets.
	luck float64

	// These are of the last run.
	began   time.Time
	ended   time.Time
	status  ledger.RunStatus
	wakeIn  *float64
	goalMet bool
}

// start is the progress of a loop that an earlier process left at saved. Only a cron text has times
// that can be missed between processes; the other schedules begin with a run.
func (p plan) start(saved ledger.Loop, now time.Time) progress {
	switch {
	case p.Cron != "" && saved.Timing == p.timing():
		return progress{Loop: saved}
	case !saved.Waiting.IsZero():
		return progress{Loop: ledger.Loop{Timing: p.timing(), Through: now, Waiting: saved.Waiting}}
	}
	return progress{Loop: ledger.Loop{Timing: p.timing(), Through: now.Add(-p.Every)}}
}

// adopt carries a loop's progress over to a schedule that may have been edited.
func (p plan) adopt(was progress, now time.Time) progress {
	if was.Timing != p.timing() {
		was.Timing = p.timing()
		if earliest := now.Add(-p.Every); p.Paced == nil && was.Through.Before(earliest) {
			was.Through = earliest
		}
	}
	return was
}

// passTime accounts for a stretch in which the clock went from before to now. A wait keeps its length when
// the clock is set back, while a cron text keeps to the clock and does not repeat what it has done.
func (p plan) passTime(was progress, before, now time.Time) progress {
	elapsed := now.Sub(before)
	if p.Cron != "" && was.Through.Sub(now) > longestRewind {
		was.Through, was.began, was.ended = now, now, now
	}
	switch {
	case elapsed < 0 && p.Cron == "":
		was.Through, was.began, was.ended = was.Through.Add(elapsed), was.began.Add(elapsed), was.ended.Add(elapsed)
	case elapsed > 0:
		was.spent += elapsed
	}
	return was
}

// record accounts for a run that has ended. One with an open question is not over, and counts when it is.
func (p plan) record(was progress, planned time.Time, run *event.Summary, waits bool, luck float64) progress {
	if planned.After(was.Through) {
		was.Through = planned
	}
	was.status, was.wakeIn, was.luck = run.Status, run.WakeIn, luck
	if waits {
		was.Waiting = planned
		return was
	}
	was.Waiting, was.goalMet = time.Time{}, p.Until != nil && passed(*p.Until, run.Steps)
	was.runs++
	return was
}

// passed reports whether the gate has passed: every instance that was not skipped, and at least one.
func passed(gate pipeline.Address, steps []ledger.Step) bool {
	found := false
	for _, step := range steps {
		instance, _, err := pipeline.CutAddress(step.Address)
		if err != nil || !gate.Covers(instance) || step.Status == ledger.Skipped {
			continue
		}
		if step.Status != ledger.Passed {
			return false
		}
		found = true
	}
	return found
}

// fellShort reports whether a run did not get as far as one of the gates. One that could not start has no steps.
func fellShort(steps []ledger.Step, gates []string) bool {
	unreached := map[string]bool{}
	for _, step := range steps {
		unreached[step.Address] = step.Status == ledger.Blocked || step.Status == ledger.Cancelled
	}
	return len(steps) == 0 || slices.ContainsFunc(gates, func(gate string) bool {
		instance, _, err := pipeline.CutAddress(gate)
		return unreached[gate] || err == nil && unreached[instance.Block().String()] // its keys may not be known
	})
}

// decision is what comes next: the end, or a run that is planned for one time and due at that or a little later.
type decision struct {
	ending       Ending
	planned, due time.Time
}

// next decides for a loop whose last run is over.
func (p plan) next(at progress, now time.Time) decision {
	budget := p.Budget.Time
	switch {
	case at.goalMet:
		return decision{ending: GoalMet}
	case p.Times > 0 && at.runs >= p.Times:
		return decision{ending: TimesDone}
	case p.Paced != nil && at.status == ledger.RunPassed && at.wakeIn == nil:
		return decision{ending: NoWakeIn}
	case budget > 0 && at.spent >= budget:
		return decision{ending: BudgetSpent}
	}
	planned := p.planned(at, now).In(p.calendar.zone)
	due := planned.Add(p.jitter(at))
	if budget > 0 && due.Sub(now) >= budget-at.spent {
		return decision{ending: BudgetSpent}
	}
	return decision{planned: planned, due: due}
}

// again is when a run that waits for a person is made again for the sake of new work, or zero if no time is to come.
// That uses up no planned time, so each is still there to be caught up under its own date.
func (p plan) again(at progress) time.Time {
	since := at.began
	switch {
	case p.Times > 0 && at.runs+1 >= p.Times, p.Budget.Time > 0 && at.spent >= p.Budget.Time:
		return time.Time{}
	case p.Paced != nil && at.wakeIn == nil && at.status != ledger.RunFailed:
		return time.Time{}
	case p.Paced != nil:
		return at.ended.Add(p.pace(at.wakeIn))
	case p.CatchUp == pipeline.CatchUpNone:
		since = at.ended
	}
	return p.after(at, latestOf(at.Through, since)).Add(p.jitter(at))
}

// jitter delays a run without moving the planned times, so an interval does not drift.
func (p plan) jitter(at progress) time.Duration {
	return time.Duration(at.luck * float64(min(p.Every/10, longestJitter)))
}

func (p plan) planned(at progress, now time.Time) time.Time {
	switch {
	case p.Paced != nil && at.runs == 0:
		return at.Through
	case p.Paced != nil:
		return at.ended.Add(p.pace(at.wakeIn))
	}
	first := p.after(at, at.Through)
	switch {
	case first.After(now), p.CatchUp == pipeline.CatchUpAll:
		return first
	case p.CatchUp == pipeline.CatchUpNone:
		return p.after(at, latestOf(at.Through, at.ended, now.Add(-grace-p.jitter(at))))
	}
	// Looking back ever further keeps a year of missed minutes from being walked through.
	for back := time.Millisecond; ; back *= 2 {
		if latest := p.after(at, latestOf(at.Through, now.Add(-back))); !latest.After(now) {
			for later := latest; !later.After(now); later = p.after(at, later) {
				latest = later
			}
			return latest
		}
	}
}

// after is the first planned time later than t, which is not before at.Through.
func (p plan) after(at progress, t time.Time) time.Time {
	if p.Cron != "" {
		return p.calendar.after(t)
	}
	return at.Through.Add(t.Sub(at.Through).Truncate(p.Every)).Add(p.Every)
}

// pace is the wait that a run asked for, in seconds, within the schedule's bounds.
func (p plan) pace(wakeIn *float64) time.Duration {
	switch {
	case wakeIn == nil || *wakeIn <= p.Paced.Min.Seconds():
		return p.Paced.Min
	case *wakeIn >= p.Paced.Max.Seconds():
		return p.Paced.Max
	}
	return time.Duration(*wakeIn * float64(time.Second))
}

func latestOf(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }

package term

import (
	"fmt"
	"time"

	"baton/pipeline/schedule"
)

// Loop prints what a loop does between its runs.
func (p *Printer) Loop(e schedule.Event) {
	switch e.Type {
	case schedule.StandingBy:
		p.Printf("%s\n", Yellow.Of("Another baton runs this schedule. This one takes over when it ends."))
	case schedule.Sleeping:
		p.Printf("%s\n", Dim.Of(fmt.Sprintf("Next run at %s, in %s.", zoned(e.Due), Seconds(max(e.Due.Sub(e.Time), 0).Seconds()))))
	case schedule.Starting:
		verb := "Starting"
		if e.Resumed {
			verb = "Going on with"
		}
		p.Printf("\n%s\n", Bold.Of(fmt.Sprintf("%s the run planned for %s", verb, zoned(e.Planned))))
	case schedule.Asking:
		p.Printf("%s\n", Yellow.Of("This run goes on as soon as it is answered. Until then, each time that comes due repeats it for what is new."))
	case schedule.Trouble:
		p.Printf("%s %s\n", Yellow.Of("warning:"), e.Text)
	case schedule.Ended:
		p.loopEnded(*e.Result)
	}
}

func (p *Printer) loopEnded(result schedule.Result) {
	reason := map[schedule.Ending]string{
		schedule.GoalMet:     result.Until + " passed",
		schedule.TimesDone:   "that is all its times",
		schedule.BudgetSpent: "its time budget leaves room for no more",
		schedule.NoWakeIn:    "the last run gave no wake_in",
		schedule.Interrupted: "it was interrupted",
	}[result.Ending]
	if result.Until != "" && result.Ending != schedule.GoalMet {
		reason += ", and " + result.Until + " has not passed"
	}
	style := Red
	switch {
	case result.Passed():
		style = Green
	case result.Ending == schedule.Interrupted:
		style = Yellow
	}
	p.Printf("%s %s\n", style.Of("The loop ended after "+Count(result.Runs, "run")+":"), reason)
}

// zoned writes a time in the schedule's zone, which need not be the user's.
func zoned(at time.Time) string { return at.Format(time.DateTime + " MST") }

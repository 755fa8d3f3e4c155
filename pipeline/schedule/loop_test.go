package schedule

import (
	"context"
	"testing"
	"time"

	"baton/pipeline"
	"baton/pipeline/event"
	"baton/pipeline/ledger"
)

const nightly = "0 2 * * *"

var pace = &pipeline.Paced{Min: time.Minute, Max: time.Hour}

func TestMissedNights(t *testing.T) {
	for catchUp, want := range map[pipeline.CatchUp][]string{
		pipeline.CatchUpLatest: {"04 02:00 @04 09:00", "05 02:00"},
		pipeline.CatchUpAll:    {"02 02:00 @04 09:00", "03 02:00 @04 09:00", "04 02:00 @04 09:00", "05 02:00"},
		pipeline.CatchUpNone:   {"05 02:00"},
	} {
		s := pipeline.Schedule{Cron: nightly, CatchUp: catchUp}
		t.Run(string(catchUp)+" after a sleeping laptop", func(t *testing.T) {
			r := newRig(t, "01 22:55", s)
			r.setClock("01 23:00", "04 09:00")
			r.setClock("04 09:05", "05 01:59")
			r.loop("05 02:01")
			r.want(want...)
		})
		t.Run(string(catchUp)+" after a restart", func(t *testing.T) {
			r := newRig(t, "01 22:55", s)
			r.loop("01 23:00")
			r.want() // a first start catches up nothing
			r.now = day("04 09:00")
			r.setClock("04 09:05", "05 01:59")
			r.loop("05 02:01")
			r.loop("05 02:05")
			r.want(want...)
		})
	}
}

func TestAYearOfMissedMinutes(t *testing.T) {
	p := mustPlan(t, pipeline.Schedule{Cron: "* * * * *", Timezone: "UTC"})
	now := day("01 12:00")
	if got := p.next(progress{Loop: ledger.Loop{Through: now.AddDate(-1, 0, 0)}}, now.Add(59*time.Second)); !got.planned.Equal(now) {
		t.Errorf("planned for %s", got.planned)
	}
}

func TestAnInterruptedRunIsCaughtUp(t *testing.T) {
	r := newRig(t, "01 01:00", pipeline.Schedule{Cron: nightly})
	r.behave = func(n int, run *event.Summary) {
		if n == 1 {
			r.stop()
			run.Status = ledger.RunInterrupted
		}
	}
	if result := r.loop("01 03:00"); result.Ending != Interrupted || result.Runs != 0 {
		t.Errorf("%+v", result)
	}
	r.now = day("01 08:00")
	r.loop("01 09:00")
	r.want("01 02:00", "01 02:00 @01 08:00")
}

func TestClockChangesRunOnceWithTheirDate(t *testing.T) {
	for from, want := range map[string]string{"2026-03-29T00:00:00+01:00": "2026-03-29T03:00:00+02:00", "2026-10-25T00:00:00+02:00": "2026-10-25T02:30:00+02:00"} {
		r := newRig(t, "01 00:00", pipeline.Schedule{Cron: "30 2 * * *", Timezone: "Europe/Berlin"})
		r.now = instant(from)
		r.cues = []cue{{r.now.Add(6 * time.Hour), func() { r.stop() }}}
		r.loop("01 00:00")
		if len(r.runs) != 1 || r.runs[0].planned.Format(time.RFC3339) != want || !r.runs[0].at.Equal(instant(want)) {
			t.Errorf("runs %v, want one at %s", r.runs, want)
		}
	}
}

func TestAClockThatIsSetBack(t *testing.T) {
	t.Run("repeats no time", func(t *testing.T) {
		r := newRig(t, "01 01:00", pipeline.Schedule{Cron: nightly})
		r.setClock("01 02:30", "01 01:30")
		r.loop("01 04:00")
		r.want("01 02:00")
	})
	t.Run("from far in the future stops nothing", func(t *testing.T) {
		r := newRig(t, "30 01:00", pipeline.Schedule{Cron: nightly, CatchUp: pipeline.CatchUpNone})
		r.setClock("30 02:30", "01 01:30")
		r.loop("01 04:00")
		r.want("30 02:00", "01 02:00")
	})
	t.Run("makes no wait longer", func(t *testing.T) {
		r := newRig(t, "01 12:00", pipeline.Schedule{Paced: pace})
		r.behave = func(_ int, run *event.Summary) { run.WakeIn = new(600.0) }
		r.setClock("01 12:05", "01 07:05")
		r.loop("01 07:15")
		r.want("01 12:00", "01 07:10")
	})
}

func TestARunLongerThanItsInterval(t *testing.T) {
	for catchUp, want := range map[pipeline.CatchUp][]string{
		pipeline.CatchUpLatest: {"01 00:10", "01 00:30 @01 00:35", "01 00:40"},
		pipeline.CatchUpAll:    {"01 00:10", "01 00:20 @01 00:35", "01 00:30 @01 00:35", "01 00:40"},
		pipeline.CatchUpNone:   {"01 00:10", "01 00:40"},
	} {
		r := newRig(t, "01 00:05", pipeline.Schedule{Cron: "*/10 * * * *", CatchUp: catchUp})
		r.behave = func(n int, _ *event.Summary) {
			if n == 1 {
				r.now = r.now.Add(25 * time.Minute)
			}
		}
		r.loop("01 00:45")
		r.want(want...)
	}
	r := newRig(t, "01 00:00", pipeline.Schedule{Every: 5 * time.Minute, Times: 3})
	r.behave = func(int, *event.Summary) { r.now = r.now.Add(12 * time.Minute) }
	r.loop("01 01:00")
	r.want("01 00:00", "01 00:10 @01 00:12", "01 00:20 @01 00:24")
}

func TestJitter(t *testing.T) {
	r := newRig(t, "01 00:00", pipeline.Schedule{Every: 100 * time.Second, Times: 100})
	r.loop("02 00:00")
	delays := map[time.Duration]bool{}
	for i, run := range r.runs {
		delay := run.at.Sub(run.planned)
		delays[delay] = true
		if !run.planned.Equal(day("01 00:00").Add(time.Duration(i)*100*time.Second)) || delay < 0 || delay >= 10*time.Second {
			t.Fatalf("run %d: %+v", i, run)
		}
	}
	if len(r.runs) != 100 || len(delays) < 90 || !r.runs[0].at.Equal(day("01 00:00")) {
		t.Errorf("%d runs with %d delays, the first at %s", len(r.runs), len(delays), r.runs[0].at)
	}
	if got := mustPlan(t, pipeline.Schedule{Every: 24 * time.Hour}).jitter(progress{luck: 1}); got != 15*time.Minute {
		t.Errorf("a day's jitter is up to %s", got)
	}
}

func TestPace(t *testing.T) {
	r := newRig(t, "01 00:00", pipeline.Schedule{Paced: pace})
	r.behave = func(n int, run *event.Summary) {
		run.WakeIn = []*float64{new(0.0), new(300.0), new(1e30), nil, new(120.0), nil}[n-1]
		if n == 4 || n == 5 {
			run.Status = ledger.RunFailed
		}
	}
	if result := r.loop("02 00:00"); result.Ending != NoWakeIn || !result.Passed() {
		t.Errorf("%+v", result)
	}
	r.want("01 00:00", "01 00:01", "01 00:06", "01 01:06", "01 01:07", "01 01:09")
}

func TestEndings(t *testing.T) {
	goal := new(pipeline.GateAddress("up"))
	for _, c := range []struct {
		name     string
		schedule pipeline.Schedule
		ending   Ending
		runs     int
		passed   bool
	}{
		{"until", pipeline.Schedule{Until: goal}, GoalMet, 3, true},
		{"until, on the last of its times", pipeline.Schedule{Until: goal, Times: 3}, GoalMet, 3, true},
		{"times, short of the goal", pipeline.Schedule{Until: goal, Times: 2}, TimesDone, 2, false},
		{"times", pipeline.Schedule{Times: 4}, TimesDone, 4, true},
		{"budget", pipeline.Schedule{Budget: pipeline.Budget{Time: 25 * time.Minute}}, BudgetSpent, 3, false},
	} {
		t.Run(c.name, func(t *testing.T) {
			c.schedule.Paced = pace
			r := newRig(t, "01 00:00", c.schedule)
			r.behave = func(n int, run *event.Summary) {
				run.WakeIn = new(600.0) // also once the goal is met
				run.Steps = [][]ledger.Step{
					{{Address: `gate.up["a"]`, Status: ledger.Skipped}, {Address: "gate.upload", Status: ledger.Passed}},
					{{Address: `gate.up["a"]`, Status: ledger.Passed}, {Address: `gate.up["b"]`, Status: ledger.Stopped}},
					{{Address: `gate.up["a"]`, Status: ledger.Passed}, {Address: `gate.up["b"]`, Status: ledger.Skipped}},
				}[min(n, 3)-1]
			}
			result := r.loop("02 00:00")
			if result.Ending != c.ending || result.Runs != c.runs || len(r.runs) != c.runs || result.Passed() != c.passed {
				t.Errorf("%+v after %d runs", result, len(r.runs))
			}
			last := r.runs[len(r.runs)-1]
			if !r.now.Equal(last.at) {
				t.Errorf("it slept until %s after its last run", r.now)
			}
			if c.ending == BudgetSpent && last.limit != 5*time.Minute {
				t.Errorf("the last run had %s", last.limit)
			}
		})
	}
}

func TestARunThatWaitsGoesOnWithItsDate(t *testing.T) {
	r := newRig(t, "01 01:59", pipeline.Schedule{Cron: "0 * * * *", Times: 2, Budget: pipeline.Budget{Time: time.Hour}})
	r.behave = func(_ int, run *event.Summary) { r.ask(run) }
	r.at("01 04:30", r.answer)
	if result := r.loop("01 06:00"); result.Ending != TimesDone {
		t.Errorf("%+v", result)
	}
	r.want("01 02:00", "01 02:00 @01 03:00", "01 02:00 @01 04:00", "01 02:00 @01 04:30", "01 04:00 @01 04:30")
	if seconds := int(r.now.Sub(day("01 01:59")).Seconds()); r.sleeps > seconds || r.loads != 5 {
		t.Errorf("%d sleeps and %d loads in %d seconds", r.sleeps, r.loads, seconds)
	}
}

func TestAQuestionDoesNotHoldTheSchedule(t *testing.T) {
	for catchUp, afterwards := range map[pipeline.CatchUp][]string{
		pipeline.CatchUpLatest: {"01 02:20 @01 02:25", "01 02:30"},
		pipeline.CatchUpAll:    {"01 02:10 @01 02:25", "01 02:20 @01 02:25", "01 02:30"},
		pipeline.CatchUpNone:   {"01 02:30"},
	} {
		r := newRig(t, "01 01:59", pipeline.Schedule{Cron: "*/10 * * * *", CatchUp: catchUp})
		r.behave = func(n int, run *event.Summary) {
			if n == 2 {
				run.Status, run.Steps = ledger.RunFailed, []ledger.Step{{Address: question.Gate, Status: ledger.Blocked}}
				return
			}
			r.ask(run)
		}
		r.at("01 02:25", r.answer)
		if result := r.loop("01 02:35"); result.Runs != 1+len(afterwards) {
			t.Errorf("%s: %+v", catchUp, result)
		}
		r.want(append([]string{"01 02:00", "01 02:00 @01 02:10", "01 02:00 @01 02:20", "01 02:00 @01 02:25"}, afterwards...)...)
	}
}

func TestAQuestionThatIsNoLongerAskedHoldsNoDate(t *testing.T) {
	r := newRig(t, "01 01:59", pipeline.Schedule{Cron: "*/10 * * * *"})
	r.behave = func(n int, run *event.Summary) {
		if n == 1 {
			r.ask(run)
			return
		}
		run.Status, run.Steps = ledger.RunFailed, []ledger.Step{{Address: question.Gate, Status: ledger.Stopped}}
	}
	r.loop("01 02:15")
	r.want("01 02:00", "01 02:00 @01 02:10", "01 02:10")
}

func TestWhenARunThatWaitsIsMadeAgain(t *testing.T) {
	for name, c := range map[string]struct {
		schedule pipeline.Schedule
		want     []string
	}{
		"every":             {pipeline.Schedule{Every: 5 * time.Minute}, []string{"01 02:00", "01 02:00 @01 02:05", "01 02:00 @01 02:10"}},
		"paced":             {pipeline.Schedule{Paced: pace}, []string{"01 02:00", "01 02:00 @01 02:07"}},
		"the last of times": {pipeline.Schedule{Every: 5 * time.Minute, Times: 1}, []string{"01 02:00"}},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, "01 02:00", c.schedule)
			r.behave = func(_ int, run *event.Summary) {
				run.WakeIn = new(420.0)
				r.ask(run)
			}
			r.loop("01 02:12")
			r.want(c.want...)
		})
	}
}

func TestARunWaitsAcrossARestart(t *testing.T) {
	for _, s := range []pipeline.Schedule{{Cron: nightly}, {Every: 24 * time.Hour}, {Paced: pace}} {
		r := newRig(t, "01 02:00", s)
		if s.Cron != "" {
			r.now = day("01 01:59")
		}
		r.behave = func(_ int, run *event.Summary) { r.ask(run) }
		r.loop("01 02:01")
		r.answer()
		r.now = day("02 01:00")
		r.loop("02 01:10")
		r.want("01 02:00", "01 02:00 @02 01:00")
	}
}

func TestAnEditTakesAQuestionAway(t *testing.T) {
	r := newRig(t, "01 00:00", pipeline.Schedule{Paced: pace})
	r.behave = func(_ int, run *event.Summary) { r.ask(run) }
	r.at("01 00:05", func() { r.edited, r.behave = true, func(int, *event.Summary) {} })
	r.loop("01 00:10")
	r.want("01 00:00", "01 00:00 @01 00:05")
}

func TestAnEditedSchedule(t *testing.T) {
	r := newRig(t, "01 01:00", pipeline.Schedule{Cron: nightly, CatchUp: pipeline.CatchUpAll})
	r.at("01 01:30", func() { r.schedule.Cron, r.edited = "20,40 1 * * *", true })
	r.at("01 03:00", func() { r.schedule.Times, r.edited = 1, true })
	if result := r.loop("01 04:00"); result.Ending != TimesDone {
		t.Errorf("%+v", result)
	}
	r.want("01 01:40")

	r = newRig(t, "01 01:00", pipeline.Schedule{Cron: nightly})
	r.at("01 01:30", func() { r.schedule.Cron = "0 3 * * *" }) // unnoticed until the run loads it
	r.loop("01 04:00")
	r.want("01 03:00")
}

func TestABrokenEditHoldsTheRunUntilItIsMended(t *testing.T) {
	r := newRig(t, "01 01:00", pipeline.Schedule{Cron: nightly})
	r.at("01 01:30", func() { r.broken, r.edited = true, true })
	r.at("01 05:00", func() { r.broken = false })
	r.loop("01 06:00")
	r.want("01 02:00 @01 05:00")
	if r.missed != 1 || r.loads > 500 {
		t.Errorf("told of %d missed runs, after %d loads", r.missed, r.loads)
	}
}

func TestASecondProcessStandsBy(t *testing.T) {
	first, second := newRig(t, "01 01:59", pipeline.Schedule{Cron: nightly}), newRig(t, "01 02:00", pipeline.Schedule{Cron: nightly, Times: 1})
	book, err := ledger.Open(first.book.Store().Dir())
	if err != nil {
		t.Fatal(err)
	}
	defer book.Close()
	second.book = book
	second.setClock("01 02:05", "02 01:59")
	standing, done := make(chan struct{}), make(chan error)
	options := second.options()
	options.Watch = func(e Event) {
		if e.Type == StandingBy {
			close(standing)
		}
	}
	first.behave = func(int, *event.Summary) {
		go func() {
			_, err := Loop(context.Background(), options)
			done <- err
		}()
		<-standing
	}
	first.loop("01 02:01")
	if err := <-done; err != nil {
		t.Fatal(err)
	}
	first.want("01 02:00")
	second.want("02 02:00")
}

package schedule

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"baton/pipeline"
	"baton/pipeline/event"
	"baton/pipeline/ledger"
)

// rig is a loop's clock and its pipeline. Time passes only in sleeps and runs.
type rig struct {
	*testing.T
	book *ledger.Ledger
	stop context.CancelFunc

	now    time.Time
	cues   []cue
	sleeps int

	schedule       pipeline.Schedule
	broken, edited bool
	planned        time.Time
	loads, missed  int

	// behave plays the nth run, from 1. It may move the clock.
	behave func(n int, run *event.Summary)
	runs   []started
}

type cue struct {
	at time.Time
	do func()
}

type started struct {
	planned, at time.Time
	limit       time.Duration
}

// day is a time in January 2026, written as "02 15:04".
func day(text string) time.Time {
	return instant("2026-01-" + strings.Replace(text, " ", "T", 1) + ":00Z")
}

func newRig(t *testing.T, now string, s pipeline.Schedule) *rig {
	book, err := ledger.Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { book.Close() })
	if s.Timezone == "" {
		s.Timezone = "UTC"
	}
	return &rig{T: t, book: book, now: day(now), schedule: s, behave: func(int, *event.Summary) {}}
}

// at does something in the first sleep that ends at or after a time. Cues fire in the order given.
func (r *rig) at(when string, do func()) { r.cues = append(r.cues, cue{day(when), do}) }

func (r *rig) setClock(when, to string) { r.at(when, func() { r.now = day(to) }) }

// loop runs as one process would, and is interrupted at the given time.
func (r *rig) loop(until string) Result {
	r.Helper()
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	r.stop = cancel
	r.at(until, cancel)
	result, err := Loop(ctx, r.options())
	if err != nil {
		r.Fatal(err)
	}
	r.cues = nil
	return result
}

func (r *rig) options() Options {
	return Options{Pipeline: r, Schedule: r.schedule, Ledger: r.book, Name: "p", Clock: r, Watch: func(e Event) {
		if e.Type == Trouble {
			r.Error(e.Text)
		}
	}}
}

// want lists the runs by planned time, each followed by "@" and its start where that is in a later minute.
func (r *rig) want(runs ...string) {
	r.Helper()
	var got []string
	for _, run := range r.runs {
		text, at := run.planned.UTC().Format("02 15:04"), run.at.UTC().Format("02 15:04")
		if at != text {
			text += " @" + at
		}
		got = append(got, text)
	}
	if !slices.Equal(got, runs) {
		r.Errorf("runs:\n got %q\nwant %q", got, runs)
	}
}

func (r *rig) Now() time.Time { return r.now }

func (r *rig) Sleep(_ context.Context, d time.Duration) {
	r.sleeps++
	r.now = r.now.Add(d)
	if len(r.cues) > 0 && !r.now.Before(r.cues[0].at) {
		next := r.cues[0]
		r.cues = r.cues[1:]
		next.do()
	}
}

func (r *rig) Load(planned time.Time) (pipeline.Schedule, bool) {
	r.planned, r.edited = planned, false
	r.loads++
	return r.schedule, !r.broken
}

func (r *rig) Edited() bool { return r.edited }

func (r *rig) Missed(context.Context) { r.missed++ }

func (r *rig) Run(_ context.Context, limit time.Duration, _ bool) *event.Summary {
	if r.runs = append(r.runs, started{r.planned, r.now, limit}); len(r.runs) > 1000 {
		r.Fatal("the loop spins")
	}
	run := &event.Summary{Run: ledger.Run{Status: ledger.RunPassed}}
	r.behave(len(r.runs), run)
	return run
}

var question = ledger.Question{Pipeline: "p", Gate: "gate.review", Text: "Ship it?"}

// ask leaves a run waiting, unless the question has its answer.
func (r *rig) ask(run *event.Summary) {
	if known, err := r.book.Question(question.Key()); err == nil && known.Answer != ledger.Unanswered {
		return
	}
	run.Status, run.Questions = ledger.RunWaiting, []ledger.Question{question}
	if err := r.book.Ask(1, run.Questions); err != nil {
		r.Fatal(err)
	}
}

func (r *rig) answer() {
	answered := question
	answered.Answer, answered.AskedAt = ledger.Approved, r.now
	if err := r.book.SaveAnswer(&answered); err != nil {
		r.Fatal(err)
	}
}

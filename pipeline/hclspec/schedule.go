package hclspec

import (
	"slices"
	"time"

	"github.com/zclconf/go-cty/cty"

	"baton/pipeline"
	"baton/pipeline/hclspec/expr"
	"baton/pipeline/hclspec/schema"
	"baton/pipeline/hclspec/suggest"
	"baton/pipeline/schedule"
)

type scheduleBlock struct {
	*body
	// The timezone is worked out ahead of the rest, since any local may need it for run.date.
	timezone      string
	zoning, zoned bool
}

func (l *loader) declareSchedule(blocks []*body) {
	for _, b := range blocks {
		if l.schedule != nil {
			l.errorf(b.at, "Duplicate schedule block", "A pipeline has at most one, and this one's is at %s. Merge the two.", sourceOf(l.schedule.at))
			continue
		}
		l.schedule = &scheduleBlock{body: b}
	}
}

// resolveZone puts the planned time into the schedule's timezone. It gives false while that is being worked out.
func (l *loader) resolveZone() bool {
	s := l.schedule
	if s == nil || s.zoning {
		return s == nil || s.zoned
	}
	s.zoning = true
	s.timezone, _ = l.settingsNamed(s.body, "timezone").text("timezone")
	if zone, err := time.LoadLocation(s.timezone); err == nil && s.timezone != "" { // decodeSchedule reports a wrong name
		l.scheduledAt = l.scheduledAt.In(zone)
	}
	s.zoned = true
	return true
}

func (l *loader) decodeSchedule() {
	if l.schedule == nil {
		return
	}
	b, s := l.schedule.body, l.settings(l.schedule.body)
	decl := &pipeline.Schedule{
		Source: sourceOf(b.at), Timezone: l.schedule.timezone, Every: s.duration("every", 0), Paced: s.paced(),
		CatchUp: pipeline.CatchUp(s.choice("catch_up", string(pipeline.CatchUpLatest), string(pipeline.CatchUpAll), string(pipeline.CatchUpNone))),
		Times:   s.count("times", 0), Budget: s.budget(),
	}
	decl.Cron, _ = s.text("cron")
	for _, until := range l.links(b, "until", pipeline.KindGate) {
		if decl.Until = &until.target.addr; until.repeated {
			l.errorf(until.Range(), "until takes one gate", "%s has many instances. Add a gate that comes after them all, and name that.", until.target.addr)
		}
	}
	l.requires(b, "cron", "catch_up")
	l.checkSchedule(b, *decl)
	l.def.Schedule = decl
}

func (l *loader) checkSchedule(b *body, decl pipeline.Schedule) {
	ways := 0
	for _, isSet := range []bool{decl.Cron != "", decl.Every > 0, decl.Paced != nil} {
		if isSet {
			ways++
		}
	}
	open := slices.ContainsFunc(b.compiled, func(a *attribute) bool { return !a.fixed.IsKnown() })
	switch {
	case ways > 1:
		l.errorf(b.at, "Conflicting attributes", "A schedule has one of cron, every and a paced block. Keep one.")
	case ways == 0 && !open:
		l.lacks(b, "Incomplete schedule", "Give it one of: cron, every, a paced block.")
	}
	if err := schedule.Check(pipeline.Schedule{Timezone: decl.Timezone}); err != nil {
		l.errorf(b.rangeOf("timezone"), "Invalid timezone", "%s.", err)
	}
	if err := schedule.Check(pipeline.Schedule{Cron: decl.Cron}); err != nil {
		l.errorf(b.rangeOf("cron"), "Invalid cron", "%s.", err)
	}
}

func (parent settings) paced() (paced *pipeline.Paced) {
	for _, s := range parent.blocksOf("paced") {
		paced = &pipeline.Paced{Min: s.duration("min", 0), Max: s.duration("max", 0)}
		// A default gives way to the bound that is written.
		if paced.Max == 0 {
			paced.Max = max(schedule.DefaultPaceMax, paced.Min)
		}
		if paced.Min == 0 {
			paced.Min = min(schedule.DefaultPaceMin, paced.Max)
		}
		if paced.Min > paced.Max {
			s.errorf("min", "No wait fits", "min (%s) must not be greater than max (%s). Swap them, or change one.", paced.Min, paced.Max)
		}
	}
	return paced
}

func (l *loader) checkRunRef(a *attribute, ref expr.Ref) bool {
	planned, facts := []string{"scheduled_at", "date"}, []string{"id", "status", "summary"}
	switch {
	case slices.Contains(planned, ref.Name):
		if l.module != nil || l.resolveZone() { // the pipeline's zone is known before any module is decoded
			return true
		}
		l.errorf(ref.Range, "The timezone depends on itself", "run.%s is told in the schedule's timezone, so the timezone cannot use it.", ref.Name)
	case !slices.Contains(facts, ref.Name):
		l.errorf(ref.Range, "Unknown name", "There are run.scheduled_at and run.date, and in a notify also run.id, run.status and run.summary.%s", suggest.Hint(ref.Name, "run.", slices.Concat(planned, facts)))
	case !a.sees.Has(schema.Facts):
		l.errorf(ref.Range, "run."+ref.Name+" cannot be used in "+a.name, "It is known once a run has ended, so only the message and command of a notify can read it.")
	default:
		return true
	}
	return false
}

func (ev *evaluation) runValue(name string) cty.Value {
	switch {
	case name == "scheduled_at" || name == "date":
		text := ev.scheduledAt.Format(time.RFC3339)
		if name == "date" {
			text = ev.scheduledAt.Format(time.DateOnly)
		}
		ev.note(sighting{answer: text})
		return cty.StringVal(text)
	case ev.facts == nil && name == "id":
		return cty.UnknownVal(cty.Number)
	case ev.facts == nil:
		return cty.UnknownVal(cty.String)
	case name == "id":
		return cty.NumberIntVal(ev.facts.ID)
	case name == "status":
		return cty.StringVal(ev.facts.Status)
	}
	return cty.StringVal(ev.facts.Summary)
}

package schedule

import (
	"errors"
	"fmt"
	"strings"
	"time"
	_ "time/tzdata" // containers often have no time zones of their own

	"github.com/robfig/cron/v3"

	"baton/pipeline"
)

const cronForm = `write minute, hour, day of the month, month and day of the week, as in "30 2 * * mon-fri"`

// longestGap is the most that lies between two dates of any cron text: from 29 February 2096 to the next.
const longestGap = 8 * 366 * 24 * time.Hour

// Check says what is wrong with a schedule's cron text or timezone, and how to mend it.
func Check(s pipeline.Schedule) error {
	_, err := location(s)
	if s.Cron != "" {
		_, cronErr := parseCron(s.Cron, time.UTC)
		err = errors.Join(cronErr, err)
	}
	return err
}

func location(s pipeline.Schedule) (*time.Location, error) {
	if s.Timezone == "" {
		return time.Local, nil
	}
	zone, err := time.LoadLocation(s.Timezone)
	if err != nil {
		return nil, fmt.Errorf(`there is no timezone %q; write an IANA name, such as "Europe/Berlin" or "UTC"`, s.Timezone)
	}
	return zone, nil
}

// calendar is a cron text in a timezone.
type calendar struct {
	fields *cron.SpecSchedule
	zone   *time.Location
}

func parseCron(text string, zone *time.Location) (calendar, error) {
	words := strings.Fields(text)
	switch {
	case strings.Contains(text, "TZ="):
		return calendar{}, fmt.Errorf("cron %q names a timezone; move that to the timezone attribute", text)
	case len(words) != 5:
		return calendar{}, fmt.Errorf("cron %q does not have five fields; %s", text, cronForm)
	}
	parsed, err := cron.NewParser(cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow).Parse(strings.Join(words, " "))
	if err != nil {
		reason, _, _ := strings.Cut(err.Error(), ": strconv.")
		return calendar{}, fmt.Errorf("cron %q cannot be read: %s; %s (Sunday is 0 or sun)", text, reason, cronForm)
	}
	c := calendar{fields: parsed.(*cron.SpecSchedule), zone: zone}
	if c.after(time.Unix(0, 0)).IsZero() {
		return calendar{}, fmt.Errorf("cron %q can never fire; name a time, and a day that one of its months has", text)
	}
	return c, nil
}

// after is the first planned time later than t, or zero if there is none. It walks the faces of the
// wall clock, held as times in UTC, so that each comes up exactly once whatever the clock does.
func (c calendar) after(t time.Time) time.Time {
	wanted := face(t.In(c.zone)).Truncate(time.Minute).Add(time.Minute)
	for end := wanted.Add(longestGap); wanted.Before(end); {
		step := time.Minute
		switch {
		case !c.hasDay(wanted):
			step = 24 * time.Hour
		case !has(c.fields.Hour, wanted.Hour()):
			step = time.Hour
		case has(c.fields.Minute, wanted.Minute()):
			if planned := firstReached(wanted, c.zone); planned.After(t) {
				return planned
			}
		}
		wanted = wanted.Truncate(step).Add(step)
	}
	return time.Time{}
}

// hasDay follows cron's rule: when both the day of the month and of the week are restricted, either will do.
func (c calendar) hasDay(day time.Time) bool {
	const star = 63 // the parser's bit for a field that is a plain *
	inMonth, inWeek := has(c.fields.Dom, day.Day()), has(c.fields.Dow, int(day.Weekday()))
	switch {
	case !has(c.fields.Month, int(day.Month())):
		return false
	case has(c.fields.Dom, star) || has(c.fields.Dow, star):
		return inMonth && inWeek
	}
	return inMonth || inWeek
}

func has(set uint64, n int) bool { return set&(1<<n) != 0 }

// face is what a wall clock shows at t.
func face(t time.Time) time.Time {
	_, offset := t.Zone()
	return t.UTC().Add(time.Duration(offset) * time.Second)
}

// firstReached is when the zone's clocks first show wanted, or jump past it.
// time.Date leaves open which instant it gives for a time that is skipped or repeated.
func firstReached(wanted time.Time, zone *time.Location) time.Time {
	for t := wanted.Add(-24 * time.Hour).In(zone); ; {
		reached := t.Add(max(wanted.Sub(face(t)), 0))
		_, change := t.ZoneBounds()
		if !change.After(t) || reached.Before(change) {
			return reached
		}
		t = change
	}
}

package schedule

import (
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	_ "baton/contracts/seeded"
	"baton/pipeline"
)

func TestCheck(t *testing.T) {
	for _, c := range []struct{ cron, zone, want string }{
		{"30 2 * * mon-fri", "Europe/Berlin", ""},
		{" 0  0 29 feb * ", "", ""},
		{"0 0 31 2 mon", "", ""}, // any Monday in February
		{"", "UTC", ""},
		{"0 0 30 2 *", "", "can never fire"},
		{", * * * *", "", "can never fire"},
		{"0 0 2 * * *", "", "five fields"},
		{"@daily", "", "five fields"},
		{"TZ=UTC", "", "timezone attribute"},
		{"61 * * * *", "", "above maximum (59)"},
		{"0 0 * * 7", "", "Sunday is 0"},
		{"0 0 * * *", "Berlin", `such as "Europe/Berlin"`},
	} {
		err := Check(pipeline.Schedule{Cron: c.cron, Timezone: c.zone})
		if (err == nil) != (c.want == "") || (err != nil && !strings.Contains(err.Error(), c.want)) {
			t.Errorf("%q in %q: got %v, want %q", c.cron, c.zone, err, c.want)
		}
	}
}

func TestPlannedTimes(t *testing.T) {
	for _, c := range []struct{ name, cron, zone, from, want string }{
		{"a skipped time", "30 2 * * *", "Europe/Berlin", "2026-03-28T12:00:00+01:00", "03-29 03:00+02:00, 03-30 02:30+02:00"},
		{"several skipped times", "0,30 2,3 * * *", "Europe/Berlin", "2026-03-28T12:00:00+01:00", "03-29 03:00+02:00, 03-29 03:30+02:00, 03-30 02:00+02:00"},
		{"a repeated time", "30 2 * * *", "Europe/Berlin", "2026-10-24T12:00:00+02:00", "10-25 02:30+02:00, 10-26 02:30+01:00"},
		{"a repeated time, west", "30 1 * * *", "America/New_York", "2026-10-31T12:00:00-04:00", "11-01 01:30-04:00, 11-02 01:30-05:00"},
		{"from inside the repeat", "30 2 * * *", "Europe/Berlin", "2026-10-25T02:10:00+01:00", "10-26 02:30+01:00"},
		{"half an hour skipped", "15 2 * * *", "Australia/Lord_Howe", "2026-10-03T12:00:00+10:30", "10-04 02:30+11:00, 10-05 02:15+11:00"},
		{"half an hour repeated", "45 1 * * *", "Australia/Lord_Howe", "2026-04-04T12:00:00+11:00", "04-05 01:45+11:00, 04-06 01:45+10:30"},
		{"no midnight", "0 0 * * *", "America/Santiago", "2026-09-05T12:00:00-04:00", "09-06 01:00-03:00, 09-07 00:00-03:00"},
		{"either kind of day", "0 9 13 * fri", "UTC", "2026-01-08T00:00:00Z", "01-09 09:00Z, 01-13 09:00Z, 01-16 09:00Z"},
		{"eight years on", "0 0 29 2 *", "Europe/Berlin", "2096-03-01T00:00:00Z", "02-29 00:00+01:00"},
	} {
		p, at := mustPlan(t, pipeline.Schedule{Cron: c.cron, Timezone: c.zone}), instant(c.from)
		var got []string
		for range strings.Count(c.want, ",") + 1 {
			at = p.calendar.after(at)
			got = append(got, at.Format("01-02 15:04Z07:00"))
		}
		if strings.Join(got, ", ") != c.want {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
}

func TestADailyTimeComesOnceEachDay(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		zone := rapid.SampledFrom([]string{"Europe/Berlin", "America/New_York", "Australia/Lord_Howe", "America/Havana", "Pacific/Chatham", "Africa/Casablanca"}).Draw(t, "zone")
		hour, minute := rapid.IntRange(0, 4).Draw(t, "hour"), rapid.IntRange(0, 59).Draw(t, "minute")
		p := mustPlan(t, pipeline.Schedule{Cron: time.Date(0, 1, 1, hour, minute, 0, 0, time.UTC).Format("4 15 * * *"), Timezone: zone})
		year := rapid.IntRange(2020, 2045).Draw(t, "year")
		at := time.Date(year-1, 12, 31, 12, 0, 0, 0, p.calendar.zone)
		for day := 1; day <= 367; day++ {
			at = p.calendar.after(at)
			wanted := time.Date(year, 1, day, hour, minute, 0, 0, time.UTC)
			if face(at).Before(wanted) || !face(at.Add(-time.Second)).Before(wanted) {
				t.Fatalf("%s is not when the clock reaches %s", at, wanted)
			}
		}
	})
}

func mustPlan(t interface{ Fatal(...any) }, s pipeline.Schedule) plan {
	p, err := newPlan(s)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func instant(text string) time.Time {
	t, err := time.Parse(time.RFC3339, text)
	if err != nil {
		panic(err)
	}
	return t
}

package hclspec_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"baton/pipeline"
	"baton/pipeline/hclspec"
)

func TestAScheduleGivesTheRunItsDate(t *testing.T) {
	def := load(t, hclspec.Options{ScheduledAt: time.Date(2031, 1, 31, 23, 30, 0, 0, time.UTC), Dir: project(t, `
locals {
  a_name = "report-${run.date}"
  zone   = "Asia/Tokyo"
}
schedule {
  cron     = "30 8 * * *"
  timezone = local.zone
  until    = gate.up
  times    = 3
  budget { time = "2h" }
}
stage "a" { run = ["x", local.a_name, run.scheduled_at] }
gate "up" {
  check "c" { run = "x" }
}`)})
	equal(t, def.Schedule, &pipeline.Schedule{
		Source: pipeline.Source{File: "baton.hcl", Line: 6}, Cron: "30 8 * * *", Timezone: "Asia/Tokyo", CatchUp: pipeline.CatchUpLatest,
		Until: new(pipeline.GateAddress("up")), Times: 3, Budget: pipeline.Budget{Time: 2 * time.Hour},
	})
	equal(t, resolve(t, def, "a", results(t)).Command.Argv, []string{"x", "report-2031-02-01", "2031-02-01T08:30:00+09:00"})
	equal(t, def.Keep, 14*24*time.Hour)
}

func TestPacedDefaultsGiveWay(t *testing.T) {
	for bounds, want := range map[string]pipeline.Paced{
		``:            {Min: time.Minute, Max: time.Hour},
		`max = "10s"`: {Min: 10 * time.Second, Max: 10 * time.Second},
		`min = "2h"`:  {Min: 2 * time.Hour, Max: 2 * time.Hour},
	} {
		equal(t, *loadText(t, "schedule {\npaced { "+bounds+" }\n}").Schedule.Paced, want)
	}
}

func TestNotify(t *testing.T) {
	def := loadText(t, `
notify { url_secret = "CHAT" }
notify {
  on      = ["passed"]
  message = "run ${run.id}: ${run.status}"
  run     = ["tell", run.summary]
}`)
	equal(t, def.Secrets, []string{"CHAT"})
	equal(t, def.Notifies[0].On, []string{"failed", "waiting"})
	facts := pipeline.RunFacts{ID: 7, Status: "passed", Summary: "all $(well)"}
	message, task, err := def.Notifies[0].Resolve(facts)
	if message != facts.Summary || task != nil || err != nil {
		t.Errorf("got %q, %v, %v", message, task, err)
	}
	if message, task, err = def.Notifies[1].Resolve(facts); err != nil {
		t.Fatal(err)
	}
	equal(t, append(task.Command.Argv, message), []string{"tell", "all $(well)", "run 7: passed"})
}

func TestDoAnswersTheChecksOnTheWorld(t *testing.T) {
	def := loadText(t, `
stage "a" {
  output "o" { file = "o" }
  run = "x"
}
gate "g" {
  guards = [stage.a]
  check "built" { run = "x ${stage.a.o}" }
  check "served" {
    run = "x ${stage.a.o}"
    pending {}
  }
  check "load" {
    run        = "x"
    fail_above = 1
  }
  fix "scale" {
    do      = ["scale", check.load.value]
    secrets = ["TOKEN"]
  }
}`)
	gate := def.Gates[0]
	equal(t, gate.Checks[1].Pending, &pipeline.Pending{Exit: []int{75}, Every: 10 * time.Second, Timeout: 10 * time.Minute})
	equal(t, gate.Fixes[0].On, []string{"served", "load"})
	equal(t, gate.Fixes[0].Stage, pipeline.Address{})
	task, err := def.Evaluator.Do(t.Context(), pipeline.AppliedFix{Gate: gate.Addr, Fix: "scale", Values: map[string]float64{"load": 2.5}}, results(t))
	if err != nil {
		t.Fatal(err)
	}
	equal(t, append(task.Command.Argv, task.Secrets...), []string{"scale", "2.5", "TOKEN"})
}

func TestFilesetLeavesOutYoungFiles(t *testing.T) {
	now := time.Date(2031, 1, 31, 0, 0, 0, 0, time.UTC)
	dir := project(t, `stage "a" { run = ["x", fileset("*.mp4", "5m")] }`, "old.mp4", "1", "new.mp4", "2")
	for name, age := range map[string]time.Duration{"old.mp4": 5 * time.Minute, "new.mp4": 4 * time.Minute} {
		if err := os.Chtimes(filepath.Join(dir, name), now, now.Add(-age)); err != nil {
			t.Fatal(err)
		}
	}
	equal(t, resolve(t, load(t, hclspec.Options{Dir: dir, Now: now}), "a", results(t)).Command.Argv, []string{"x", "old.mp4"})
}

package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"baton/contracts/store/storetest"
	"baton/pipeline/event"
)

// batch has a gate whose two fixes give the same bytes in either order. Its upload does not guard against a repeat.
const batch = `
pipeline "batch" {}
stage "cut" {
  for_each = fileset("inbox/*")
  input "clip" { path = each.key }
  params = { cap = 9, label = "" }
  output "clip" {
    file    = "cut.txt"
    publish = "out/${basename(each.key)}"
  }
  run = <<-SH
    read -r name size < ${input.clip}
    [[ $size ]] || { echo "$name is corrupt"; exit 1; }
    echo "$name${param.label} $((size < ${param.cap} ? size : ${param.cap}))" > ${output.clip}
  SH
}
gate "review" {
  for_each = stage.cut
  guards   = [stage.cut[each.key]]
  check "size" {
    value      = tonumber(split(" ", file(stage.cut[each.key].clip))[1])
    fail_above = 7
  }
  fix "relabel" { set = { label = "!" } }
  fix "shorten" { set = { cap = 7 } }
}
stage "upload" {
  for_each     = stage.cut
  irreversible = true
  input "clip" { from = stage.cut[each.key].clip }
  pass_env = ["PROJECT"]
  run      = <<-SH
    read -r line < ${input.clip}
    echo "$line" >> "$PROJECT/uploads.log"
    if [[ -e $PROJECT/cut-off/$${line% *} ]]; then kill -9 $PPID; fi
  SH
}
stage "report" {
  always = true
  after  = [stage.upload]
  output "json" {
    file    = "report.json"
    publish = "report.json"
  }
  run = "cp \"$BATON_SUMMARY\" ${output.json}"
}`

const batchSize = 200

func itemName(i int) string { return fmt.Sprintf("item%03d", i) }

// addItems fills the inbox. One item in 40 is corrupt, and one in 5 needs a fix.
func (p project) addItems(from, to int) (copies map[string]string, corrupt []string) {
	copies = map[string]string{}
	for i := from; i < to; i++ {
		name := itemName(i)
		if i%40 == 17 {
			p.write("inbox/"+name, name+"\n")
			corrupt = append(corrupt, "inbox/"+name)
			continue
		}
		p.write("inbox/"+name, fmt.Sprintf("%s %d\n", name, i%10))
		copies["out/"+name] = fmt.Sprintf("%s %d\n", name, min(i%10, 7))
	}
	return copies, corrupt
}

// reported maps the key of each failed step in the report to its reason and the end of its log.
func (p project) reported() map[string]string {
	p.t.Helper()
	var report struct {
		Steps []struct{ Key, Status, Reason, Tail string }
	}
	if err := json.Unmarshal([]byte(p.read("report.json")), &report); err != nil {
		p.t.Fatal(err)
	}
	failed := map[string]string{}
	for _, step := range report.Steps {
		if step.Status == "failed" {
			failed[step.Key] = step.Reason + ": " + step.Tail
		}
	}
	return failed
}

func (p project) sortedLines(name string) []string {
	p.t.Helper()
	return slices.Sorted(strings.Lines(p.read(name)))
}

// keysWorkedOn lists, sorted, the keys for which a run started a command.
func (p *process) keysWorkedOn() []string {
	p.t.Helper()
	quoted := regexp.MustCompile(`"(?:\\.|[^"\\])*"`)
	keys := map[string]bool{}
	for line := range strings.Lines(p.stdout.String()) {
		var e event.Event
		if err := json.Unmarshal([]byte(line), &e); err != nil {
			p.t.Fatal(err)
		}
		if key, err := strconv.Unquote(quoted.FindString(e.Address)); err == nil && e.Type == event.AttemptStarted {
			keys[key] = true
		}
	}
	return slices.Sorted(maps.Keys(keys))
}

// killUntilDone starts run after run and kills each after 1 to most events of work, until one ends by itself with status 1.
func (p project) killUntilDone(most int, args ...string) (kills int) {
	p.t.Helper()
	work := regexp.MustCompile(`^{"type":"(attempt_|round_|published)`)
	random := rand.New(rand.NewPCG(5, 2))
	for ; kills < 500; kills++ {
		victim := p.launch("bash", append([]string{"-c", `exec baton run --json "$@" >&9`, "bash"}, args...)...)
		for left := 1 + random.IntN(most); left > 0; {
			line, err := victim.pipe.ReadString('\n')
			if err != nil {
				break
			}
			if work.MatchString(line) {
				left--
			}
		}
		_ = victim.cmd.Process.Kill() // it may have ended
		victim.wantNoSurvivor()
		if victim.wait() != -1 {
			victim.wantStatus(1)
			return kills
		}
	}
	p.t.Fatalf("the batch is not done after %d kills", kills)
	return kills
}

func TestBatchOverTwoNights(t *testing.T) {
	t.Parallel()
	p := newProject(t, batch)
	copies, corrupt := p.addItems(0, batchSize)
	night := func(wantCopies int) *process {
		t.Helper()
		run := p.run(1)
		if got := p.published(); len(got) != wantCopies || !maps.Equal(got, copies) {
			t.Fatalf("published %q, want %d: %q", got, wantCopies, copies)
		}
		if got := p.sortedLines("uploads.log"); !slices.Equal(got, slices.Sorted(maps.Values(copies))) {
			t.Fatalf("want each copy uploaded once, got %q", got)
		}
		failed := p.reported()
		for _, key := range corrupt {
			if len(failed) != 5 || !strings.Contains(failed[key], strings.TrimPrefix(key, "inbox/")+" is corrupt") {
				t.Fatalf("the report has %q, want five with %s", failed, key)
			}
		}
		return run
	}
	night(195)

	added, _ := p.addItems(batchSize, batchSize+3)
	maps.Copy(copies, added)
	want := slices.Concat(corrupt, []string{"inbox/item200", "inbox/item201", "inbox/item202"})
	if got := night(198).keysWorkedOn(); !slices.Equal(got, want) {
		t.Errorf("the second night worked on %q, want %q", got, want)
	}
}

func TestBatchKilledAgainAndAgain(t *testing.T) {
	t.Parallel()
	p := newProject(t, batch)
	copies, corrupt := p.addItems(0, batchSize)
	// Whatever the random kills hit, some uploads are cut off just after they took effect.
	for i := 3; i < batchSize; i += 20 {
		p.write("cut-off/"+itemName(i), "")
	}
	kills := p.killUntilDone(40, "-j", "4")
	p.wantWholeLedger()
	if got := p.published(); kills < 20 || !maps.Equal(got, copies) {
		t.Fatalf("after %d kills, published %q, want %q", kills, got, copies)
	}

	uploads, failed := p.sortedLines("uploads.log"), p.reported()
	var force []string
	arrived := 0
	for path, text := range copies {
		key := "inbox/" + strings.TrimPrefix(path, "out/")
		cutOff := strings.Contains(failed[key], "--force")
		switch done := slices.Contains(uploads, text); {
		case done && cutOff:
			arrived++
		case cutOff:
			force = append(force, "--force", fmt.Sprintf("stage.upload[%q]", key))
		case !done:
			t.Errorf("%s is neither uploaded nor reported as cut off", key)
		}
	}
	t.Logf("%d kills cut off %d uploads that arrived and %d that did not", kills, arrived, len(force)/2)
	if arrived == 0 || len(failed) != len(corrupt)+arrived+len(force)/2 {
		t.Errorf("%d uploads were cut off after they arrived, and the report has %q", arrived, failed)
	}

	storetest.Must(t, os.RemoveAll(filepath.Join(p.dir, "cut-off")))
	p.run(1, force...)
	if got := p.sortedLines("uploads.log"); !slices.Equal(got, slices.Sorted(maps.Values(copies))) {
		t.Errorf("want each copy uploaded once, got %q", got)
	}
}

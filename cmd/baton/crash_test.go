package main

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"time"

	"baton/contracts/store/storetest"
)

// gated misses, comes nearer and then hits, with a stage between the fixed one and the gate.
// A command that finds baton gone stays for good, so only the watchdog can end it.
const gated = `
pipeline "p" {}
stage "source" {
  output "o" { file = "o.txt" }
  run = "echo source > ${output.o}"
}
stage "cut" {
  input "i" { from = stage.source.o }
  params = { n = 10 }
  output "o" {
    file    = "o.txt"
    publish = "out/cut.txt"
  }
  run = <<-SH
    cat ${input.i} > ${output.o}
    kill -0 $PPID 2> /dev/null || exec sleep 600
    echo ${param.n} >> ${output.o}
  SH
}
stage "render" {
  input "i" { from = stage.cut.o }
  output "o" { file = "o.txt" }
  run = "cp ${input.i} ${output.o}"
}
gate "g" {
  guards = [stage.render]
  check "small" {
    run        = "cat ${stage.render.o}"
    fail_above = 5
  }
  fix "worse" {
    stage = stage.cut
    set   = { n = 20 }
  }
  fix "nearer" {
    stage  = stage.cut
    set    = { n = param.n - 3 }
    repeat = 2
  }
}
stage "pack" {
  input "i" { from = stage.render.o }
  output "o" {
    dir     = "pack"
    publish = "out/pack"
  }
  run = <<-SH
    cp ${input.i} ${output.o}/a.txt
    kill -0 $PPID 2> /dev/null || exec sleep 600
    cp ${input.i} ${output.o}/b.txt
  SH
}`

// published maps each file under out/ to its text.
func (p project) published() map[string]string {
	p.t.Helper()
	files := map[string]string{}
	err := fs.WalkDir(os.DirFS(p.dir), "out", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[name] = p.read(name)
		}
		return err
	})
	if !errors.Is(err, fs.ErrNotExist) {
		storetest.Must(p.t, err)
	}
	return files
}

// history is what the ledger has learnt.
func (p project) history() string {
	p.t.Helper()
	return p.query(`SELECT
		(SELECT group_concat(number || ' ' || fix || ' ' || outcome, ', ') FROM rounds) || '; ' ||
		(SELECT group_concat(fix || ' ' || hit, ', ') FROM trials) || '; ' ||
		(SELECT group_concat(fix || ' ' || hits || '/' || tries, ', ') FROM hit_rates)`)
}

func TestKillAtAnyMomentThenRerun(t *testing.T) {
	const (
		kills       = 100
		fewestSpots = 12
		mostAtASpot = 15 // or start-up would take a third of them
	)
	// The length of a run is measured again as the test goes, since the machine's load changes.
	var want project
	undisturbed := func() time.Duration {
		want = newProject(t, gated)
		start := time.Now()
		want.run(0)
		return time.Since(start)
	}
	length := undisturbed()
	files, history := want.published(), want.history()
	if len(files) != 3 || files["out/cut.txt"] != "source\n4\n" || !strings.HasSuffix(history, "nearer 1/2, worse 0/1") {
		t.Fatalf("an undisturbed run gave %q and %s", files, history)
	}

	random := rand.New(rand.NewPCG(1, 9))
	spots := map[int]int{} // kills, by the number of events before them
	var killed []*process
	for draw := 0; len(killed) < kills; draw++ {
		if draw == 5*kills {
			t.Fatalf("only %d kills came before the end of the run", len(killed))
		}
		if draw%10 == 0 {
			length = undisturbed()
		}
		p, moment := newProject(t, gated), time.Duration(random.Float64()*float64(length))
		victim := p.start()
		timer := time.AfterFunc(moment, func() { _ = victim.cmd.Process.Kill() }) // it may have ended
		status := victim.wait()
		if timer.Stop(); status == 0 {
			continue
		}
		where := fmt.Sprintf("killed after %v of %v (exit status %d):\n%s", moment, length, status, victim.output())
		if status != -1 {
			t.Fatal(where)
		}
		spot := bytes.Count(victim.stdout.Bytes(), []byte("\n"))
		if spots[spot] == mostAtASpot {
			continue
		}
		killed = append(killed, victim)
		spots[spot]++
		for name, text := range p.published() {
			if !strings.HasPrefix(name, "out/.") && text != files[name] {
				t.Fatalf("%s holds %q when %s", name, text, where)
			}
		}

		rerun := p.run(0)
		if got := p.published(); !maps.Equal(got, files) || p.history() != history {
			t.Fatalf("the rerun gave %q and %s, want %s, when %s\nrerun:\n%s", got, p.history(), history, where, rerun.output())
		}
		p.wantWholeLedger()
	}
	for _, victim := range killed {
		victim.wantNoSurvivor()
	}
	t.Logf("a run takes %v; kills by the number of events before them: %v", length, spots)
	if len(spots) < fewestSpots {
		t.Errorf("the kills landed at only %d points", len(spots))
	}
}

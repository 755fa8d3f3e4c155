package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"baton/contracts/store/storetest"
)

// crowded keeps nothing that it does not have to. All its runs store the same shared result, again and again.
const crowded = `
pipeline "p" {
  keep     = "1ms"
  pass_env = ["PROJECT"]
}
variable "n" { default = "0" }
stage "shared" {
  output "o" { dir = "shared" }
  run = "mkdir -p ${output.o}; echo shared > ${output.o}/f"
}
stage "own" {
  input "i" { from = stage.shared.o }
  params = { good = "no" }
  output "o" {
    file    = "own.txt"
    publish = "out/${var.n}.txt"
  }
  run = <<-SH
    echo ${var.n} >> "$PROJECT/made"
    echo $(cat ${input.i}/f) ${var.n} ${param.good} > ${output.o}
  SH
}
gate "g" {
  guards = [stage.own]
  check "good" { run = "grep -q yes ${stage.own.o}" }
  check "person" { approve = "Good?" }
  fix "mend" {
    on  = [check.good]
    set = { good = "yes" }
  }
}`

func (p project) gc() *process {
	p.t.Helper()
	return p.launch("baton", "gc")
}

func TestSixteenRunsApproveAndGcAtOnce(t *testing.T) {
	t.Parallel()
	const runs = 16
	p := newProject(t, crowded)
	p.run(3)
	var runners, others sync.WaitGroup
	done := make(chan struct{})
	for _, args := range [][]string{{"gc"}, {"gc", "--json"}, {"gc", "--dry-run"}, {"approve", "--all"}} {
		others.Go(func() {
			for {
				if command := p.launch("baton", args...); command.wait() != 0 || strings.Contains(command.output(), "locked") {
					t.Errorf("%v: %s", args, command.output())
				}
				select {
				case <-done:
					return
				default:
				}
			}
		})
	}
	for n := range runs {
		runners.Go(func() {
			for status := 3; status == 3; {
				run := p.start("--var", fmt.Sprint("n=", n))
				if status = run.wait(); (status != 0 && status != 3) || strings.Contains(run.output(), "locked") || strings.Contains(run.output(), "collected:") {
					t.Errorf("run of %d: exit status %d\n%s", n, status, run.output())
				}
			}
		})
	}
	runners.Wait()
	close(done)
	others.Wait()

	for n := range runs {
		if got := p.read(fmt.Sprintf("out/%d.txt", n)); got != fmt.Sprintf("shared %d yes\n", n) {
			t.Errorf("%d published %q", n, got)
		}
		p.launch("baton", "why", fmt.Sprintf("out/%d.txt", n)).wantStatus(0)
	}
	if made := len(strings.Fields(p.read("made"))); made != 2*runs {
		t.Errorf("%d attempts were made where %d do", made, 2*runs)
	}
	if got := p.query("SELECT sum(tries) || '/' || sum(hits) FROM hit_rates"); got != "16/16" {
		t.Errorf("the tries and hits are %s", got)
	}
	p.gc().wantStatus(0)
	if left, _ := filepath.Glob(p.dir + "/.baton/*/*"); len(left) > 0 {
		t.Errorf("with nothing going on, gc left %v", left)
	}
	p.wantWholeLedger()
}

func TestGcLeavesALiveRunAloneAndClearsUpAfterADeadOne(t *testing.T) {
	t.Parallel()
	p := newProject(t, `
pipeline "p" { keep = "1ms" }
stage "early" {
  output "o" { file = "o" }
  run = "echo made; echo early > ${output.o}"
}
stage "late" {
  input "i" { from = stage.early.o }
  run = "cat ${input.i}; echo halted >&9; sleep 600"
}`)
	run := p.start()
	run.awaitCommand()
	during := p.gc().wantStatus(0).output()
	if work, _ := filepath.Glob(p.dir + "/.baton/work/*"); len(work) != 1 || !strings.Contains(during, "Freed no files") || !strings.Contains(during, "pinned") {
		t.Errorf("with the work folders %v:\n%s", work, during)
	}
	links, _ := filepath.Glob(p.dir + "/.baton/work/*/elsewhere")
	folder, err := filepath.EvalSymlinks(strings.Join(links, ""))
	storetest.Must(t, err)
	copied := project{t, t.TempDir()}
	p.launch("cp", "-RP", ".baton", "baton.hcl", copied.dir).wantStatus(0)
	copied.gc().wantStatus(0)
	if _, err := os.Stat(folder); err != nil {
		t.Errorf("gc in a copy of the project took the live run's folder: %v", err)
	}
	storetest.Must(t, run.cmd.Process.Kill())
	run.wantStatus(-1).wantNoSurvivor()
	p.gc().wantStatus(0)
	if _, err := os.Stat(folder); err == nil {
		t.Errorf("gc left %s", folder)
	}
	if left, _ := filepath.Glob(p.dir + "/.baton/*/*"); len(left) > 0 {
		t.Errorf("gc left %v", left)
	}
}

func TestKilledGcLeavesEverythingUsable(t *testing.T) {
	t.Parallel()
	const litter = 3000
	p := newProject(t, strings.Replace(crowded, `"1ms"`, `"1d"`, 1))
	p.run(3)
	for i := range litter {
		p.write(fmt.Sprintf(".baton/results/%040x-old/f", i), "old")
	}
	count := func() int {
		entries, err := os.ReadDir(p.dir + "/.baton/results")
		storetest.Must(t, err)
		return len(entries)
	}
	gc := p.gc()
	for deadline := time.Now().Add(patience); p.has(fmt.Sprintf(".baton/results/%040x-old", 0)); {
		if time.Now().After(deadline) {
			t.Fatal("gc deletes nothing")
		}
	}
	_ = gc.cmd.Process.Kill() // it may have ended
	gc.wait()
	p.launch("baton", "approve").wantStatus(0)
	if p.run(0); p.read("made") != "0\n0\n" || p.read("out/0.txt") != "shared 0 yes\n" {
		t.Errorf("it made %q and published %q", p.read("made"), p.read("out/0.txt"))
	}
	if p.gc().wantStatus(0); count() != 3 {
		t.Errorf("%d results are left", count())
	}
	p.wantWholeLedger()
}

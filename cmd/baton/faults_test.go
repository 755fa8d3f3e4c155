package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"baton/contracts/store/storetest"
)

// Faults that need no signal, limit or second process are scripts in testdata/faults.

// halting stops half-way through its output the first time, and exits 0 when it is told to end.
const halting = `
pipeline "p" { pass_env = ["PROJECT"] }
variable "timeout" { default = "10m" }
stage "write" {
  cache   = true
  timeout = var.timeout
  output "o" {
    file    = "o.txt"
    publish = "out.txt"
  }
  run = <<-SH
    trap 'exit 0' TERM INT
    echo first > ${output.o}
    if [ ! -e "$PROJECT/go-on" ]; then
      echo halted >&9
      sleep 600 & wait
    fi
    echo second >> ${output.o}
  SH
}`

func TestHalfWrittenOutputIsNeverDone(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		signal os.Signal
		status int
	}{"Ctrl-C": {syscall.SIGINT, 130}, "SIGTERM": {syscall.SIGTERM, 143}, "kill -9": {syscall.SIGKILL, -1}, "timeout": {nil, 1}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, halting)
			var first *process
			if c.signal == nil {
				first = p.start("--var", "timeout=500ms")
			} else {
				first = p.start()
				first.awaitCommand()
				storetest.Must(t, first.cmd.Process.Signal(c.signal))
			}
			first.wantStatus(c.status).wantNoSurvivor()
			if p.has("out.txt") {
				t.Errorf("published %q", p.read("out.txt"))
			}
			p.write("go-on", "")
			if p.run(0); p.read("out.txt") != "first\nsecond\n" {
				t.Errorf("the next run published %q", p.read("out.txt"))
			}
		})
	}
}

func TestLockOfADeadProcessNeedsNoUnlocking(t *testing.T) {
	t.Parallel()
	p := newProject(t, halting)
	holder := p.start()
	holder.awaitCommand()
	p.write("go-on", "")
	waiter := p.start()
	storetest.Must(t, holder.cmd.Process.Kill())
	holder.wantStatus(-1)
	waiter.wantStatus(0)
	p.run(0)
	if got := p.query("SELECT group_concat(status) FROM runs"); got != "crashed,passed,passed" || p.read("out.txt") != "first\nsecond\n" {
		t.Errorf("the runs are %s, and gave %q", got, p.read("out.txt"))
	}
}

func TestChildThatOutlivesItsParentIsEnded(t *testing.T) {
	t.Parallel()
	for name, child := range map[string]string{
		"holds the pipe open": "sleep 600 &",
		"ignores SIGTERM":     "trap '' TERM; sleep 600 > /dev/null 2>&1 &",
		"has its own group":   "set -m; (sleep 600 &)",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, fmt.Sprintf(`
pipeline "p" {}
stage "parent" { run = "%s\necho parent >&9" }
stage "next" {
  after = [stage.parent]
  run   = "echo next >&9"
}`, child))
			if said := p.run(0).wantNoSurvivor(); said != "parent\nnext\n" {
				t.Errorf("the commands said %q", said)
			}
		})
	}
}

// It is not parallel, because on Linux a child's peak starts from that of the test itself.
func TestHugeLogsKeepMemoryFlat(t *testing.T) {
	// peak runs the command as a failing check, whose output is also searched for findings.
	peak := func(t *testing.T, command string, size int64) int64 {
		p := newProject(t, fmt.Sprintf(`
pipeline "p" { env = { LC_ALL = "C" } }
stage "s" { run = "true" }
gate "g" {
  guards = [stage.s]
  check "loud" { run = "(%s || true) | head -c %d; exit 1" }
}`, command, size))
		run := p.run(1)
		info, err := os.Stat(filepath.Join(p.dir, ".baton", p.query("SELECT log FROM attempts WHERE address = 'gate.g.check.loud'")))
		if err != nil || info.Size() != size || len(run.summary().Handovers) != 1 || run.stdout.Len() > 4<<20 {
			t.Fatalf("the log is %v (%v), and the events take %d bytes", info, err, run.stdout.Len())
		}
		usage, _ := run.cmd.ProcessState.SysUsage().(*syscall.Rusage)
		if runtime.GOOS == "darwin" {
			return usage.Maxrss
		}
		return usage.Maxrss << 10
	}
	for name, c := range map[string]struct {
		command string
		size    int64
	}{
		"a 1 GiB log":              {"yes $(seq 100 160)", 1 << 30},
		"a 100 MB line":            {"tr '\\\\0' x < /dev/zero", 100e6},
		"bytes that are not UTF-8": {"yes $(printf '\\\\377\\\\376 \\\\300')", 1 << 20},
	} {
		t.Run(name, func(t *testing.T) {
			quiet, loud := peak(t, c.command, 100), peak(t, c.command, c.size)
			t.Logf("peak memory: %d MiB, against %d MiB for 100 bytes", loud>>20, quiet>>20)
			if loud-quiet > 80<<20 { // garbage between collections, which the race detector triples
				t.Error("memory grows with the log")
			}
		})
	}
}

func TestOddNamesWorkAsData(t *testing.T) {
	t.Parallel()
	names := []string{"two words", `it's "so"`, "a;touch ran", "$(touch ran)", "`touch ran`", "[a]{b,c}*", "-n", "字幕", "cafe\u0301"}
	p := newProject(t, `
pipeline "p" {}
variable "file" {}
stage "copy" {
  input "one" { path = var.file }
  input "all" { glob = "*.dat" }
  output "o" {
    file    = "o.txt"
    publish = "out/${stem(var.file)}"
  }
  run = "cat ${input.one} ${input.all} > ${output.o}; printf %s \"${var.file}\" >&9; [ ! -e ran ]"
}`)
	for i, name := range names {
		p.write(name+".dat", strconv.Itoa(i))
	}
	for i, name := range names {
		said := p.run(0, "--var", "file="+name+".dat").wantNoSurvivor()
		composed := strings.ReplaceAll(name, "e\u0301", "é") // HCL composes accents, but a word that names a file is spelled as on disk
		if got := p.read("out/" + composed); got[:1] != strconv.Itoa(i) || len(got) != 1+len(names) || said != name+".dat" {
			t.Errorf("%q arrived as %q and gave %q", name, said, got)
		}
	}
}

func TestSeveralRunsUseOneLedger(t *testing.T) {
	t.Parallel()
	p := newProject(t, `
pipeline "p" {}
variable "clip" {}
stage "shared" {
  cache = true
  output "o" { file = "o.txt" }
  run = "echo shared > ${output.o}"
}
stage "make" {
  input "i" { from = stage.shared.o }
  params = { n = 1 }
  output "o" {
    file    = "o.txt"
    publish = "out/${var.clip}"
  }
  run = "echo $(cat ${input.i}) ${var.clip} ${param.n} > ${output.o}"
}
gate "g" {
  guards = [stage.make]
  check "n" {
    run        = "cut -d' ' -f3 ${stage.make.o}"
    fail_below = 4
  }
  fix "step" {
    set    = { n = param.n + 1 }
    repeat = 3
  }
}`)
	// Two runs on each clip, and all of them the first in this folder.
	const clips = 6
	var runs []*process
	for i := range 2 * clips {
		runs = append(runs, p.start("--var", fmt.Sprint("clip=", i/2)))
	}
	for i, run := range runs {
		run.wantStatus(0)
		if got := p.read(fmt.Sprint("out/", i/2)); got != fmt.Sprintf("shared %d 4\n", i/2) {
			t.Errorf("clip %d gave %q", i/2, got)
		}
	}
	for query, want := range map[string]int{
		"SELECT count(*) FROM runs WHERE status = 'passed'":            2 * clips,
		"SELECT count(*) FROM attempts WHERE address = 'stage.shared'": 1,
		"SELECT count(*) FROM attempts WHERE address = 'stage.make'":   4 * clips,
		"SELECT count(*) FROM trials":                                  3 * clips,
		"SELECT sum(tries) FROM hit_rates":                             3 * clips,
		"SELECT sum(hits) FROM hit_rates":                              clips,
	} {
		if got := p.query(query); got != strconv.Itoa(want) {
			t.Errorf("%s gives %s, want %d", query, got, want)
		}
	}
	p.wantWholeLedger()
}

// smallDisk moves the project to a 4 MiB file system, where that can be mounted. Elsewhere
// a limit on the size of files stands in. It returns what starts a run that is short of space.
func smallDisk(p *project) (start func(args ...string) *process, enlarge func()) {
	dir := p.t.TempDir()
	if exec.Command("mount", "-t", "tmpfs", "-o", "size=4m", "tmpfs", dir).Run() != nil {
		p.t.Log("no tmpfs can be mounted, so the size of files is limited")
		return func(args ...string) *process {
			return p.launch("bash", append([]string{"-c", `ulimit -f 4096; exec baton run --json "$@"`, "bash"}, args...)...)
		}, func() {}
	}
	p.t.Cleanup(func() { storetest.Must(p.t, exec.Command("umount", "-l", dir).Run()) })
	project, temporary := filepath.Join(dir, "project"), filepath.Join(dir, "tmp") // attempts lie in the second
	storetest.Must(p.t, os.CopyFS(project, os.DirFS(p.dir)))
	storetest.Must(p.t, os.Mkdir(temporary, 0o777))
	p.dir = project
	return func(args ...string) *process {
		return p.launch("env", append([]string{"TMPDIR=" + temporary, "baton", "run", "--json"}, args...)...)
	}, func() { storetest.Must(p.t, exec.Command("mount", "-o", "remount,size=64m", dir).Run()) }
}

func TestDiskFills(t *testing.T) {
	t.Parallel()
	large := storetest.Write(t, t.TempDir(), "large", strings.Repeat("x", 8<<20))
	for name, stage := range map[string]string{
		"with an input":  fmt.Sprintf("input \"i\" { path = %q }\nrun = \"wc -c < ${input.i} > ${output.o}\"", large),
		"with an output": `run = "trap '' XFSZ; head -c 8000000 /dev/zero > ${output.o}"`,
		"with a log":     `run = "head -c 8000000 /dev/zero; echo done > ${output.o}"`,
		// Each failed try adds its note to the ledger.
		"with the ledger": `run = "echo done > ${output.o}; [ ! -e $PROJECT/roomy ] || exit 0; printf 'note=%0500000d' 1 > $BATON_TELL; exit 1"
retry {
  attempts = 12
  backoff  = "1ms"
}`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, `
pipeline "p" {
  env      = { LC_ALL = "C" }
  pass_env = ["PROJECT"]
}
stage "earlier" {
  cache = true
  output "o" {
    file    = "o.txt"
    publish = "earlier.txt"
  }
  run = "echo kept > ${output.o}"
}
stage "large" {
  output "o" {
    file    = "o.txt"
    publish = "large.txt"
  }
`+stage+"\n}")
			startCramped, enlarge := smallDisk(&p)
			p.run(0, "earlier")
			full := startCramped().wantStatus(1)
			if !regexp.MustCompile(`(?i)is full|no space left|file too large`).MatchString(full.output()) || p.has("large.txt") {
				t.Errorf("the error does not name the cause, or a part was published:\n%s", full.output())
			}
			enlarge()
			p.write("roomy", "")
			storetest.Must(t, os.Remove(filepath.Join(p.dir, "earlier.txt")))
			if counts := p.run(0).summary().Counts; counts.Reused != 1 || p.read("earlier.txt") != "kept\n" || !p.has("large.txt") {
				t.Errorf("with space again: %+v", counts)
			}
			p.wantWholeLedger()
		})
	}
}

package local_test

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"golang.org/x/sys/unix"

	"baton/contracts"
	"baton/stages"
)

const mapper = `#include <fcntl.h>
#include <sys/mman.h>
int main(int argc, char **argv) { return *(char *)mmap(0, 1, PROT_READ, MAP_PRIVATE, open(argv[1], O_RDONLY), 0) != 'n'; }`

// layouts gives an input in each way that one can be laid in, by the path of its file.
func layouts(f *fixture) map[string][]stages.Input {
	f.write("small/a", "needle\n")
	f.write("small/b", "x")
	f.writeLarge("large/a")
	all := map[string][]stages.Input{
		"in/copy": f.input("small/a", "in/copy"), "in/copies/a": f.input("small", "in/copies"),
		"in/link": f.input("large/a", "in/link"), "in/links/a": f.input("large", "in/links"),
	}
	var mount unix.Statfs_t
	must(f.t, unix.Statfs(f.ProjectDir, &mount))
	if mount.Flags&unix.ST_NOATIME != 0 {
		delete(all, "in/link") // its readers are not observed there
	}
	return all
}

func on(file, script string, inputs []stages.Input) stages.Attempt {
	return stages.Attempt{Command: shell(script), Env: map[string]string{"F": file}, Inputs: inputs}
}

func wantRead(f *fixture, scripts ...string) {
	for file, inputs := range layouts(f) {
		for _, script := range scripts {
			if got := f.succeed(on(file, script, inputs)).Readings["text"]; got != contracts.Read {
				f.t.Errorf("%s on %s: %s", script, file, got)
			}
		}
	}
}

func TestReadersAreNotAccused(t *testing.T) {
	f := setUp(t)
	if out, err := exec.Command("cc", "-o", f.ProjectDir+"/map", f.write("map.c", mapper)).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	wantRead(f, "cat $F >/dev/null", "cp $F x", "read x <$F", `(sh -c 'head -c 1 $F' & wait)`, f.ProjectDir+"/map $F",
		`head -c 1 "$(realpath $F)"`, "ln -s $F x; head -c 1 x")
}

func TestPythonAndFFmpegAreNotAccused(t *testing.T) {
	for _, program := range []string{"python3", "ffmpeg"} {
		if _, err := exec.LookPath(program); err != nil {
			t.Skipf("needs the Debian package %s", program)
		}
	}
	wantRead(setUp(t), `python3 -Sc 'import sys; open(sys.argv[1], "rb").read(1)' $F`, "ffmpeg -v error -f u8 -i $F -t 0.01 -f null -")
}

func TestUnopenedInputIsABreach(t *testing.T) {
	f := setUp(t)
	for file, inputs := range layouts(f) {
		origin := inputs[0].Members[0].Origin
		for _, script := range []string{"true", "ls -lR in; test -s $F", "cat " + f.ProjectDir + "/{small,large}/a >/dev/null"} {
			result := f.wantBreach(on(file, script, inputs), contracts.InputUnopened, "stage.edit", `"text"`, origin, "must_read = false")
			if result.Readings["text"] != contracts.Unread {
				t.Errorf("%s on %s: %v", script, file, result.Readings)
			}
		}
		if result := f.run(on(file, "exit 1", inputs)); len(result.Breaches) > 0 {
			t.Errorf("a crashed command was judged: %+v", result)
		}
	}
}

func TestOtherNamesAreNotAccused(t *testing.T) {
	f := setUp(t)
	f.write("d/a", "x")
	f.write("d/b", "x")
	for file, inputs := range map[string][]stages.Input{"in/a": f.input("d/a", "in/a"), "in/d/a": f.input("d", "in/d")} {
		for _, script := range []string{"ln $F out", "ln -s $F out", "ln $F x; cat x >out; rm x", "mv $F x; cat x >out; mv x $F"} {
			attempt := on(file, script, inputs)
			attempt.Outputs = []stages.Output{{Name: "out", At: "out"}}
			if result := f.succeed(attempt); read(t, result.Outputs["out"].Path) != "x" {
				t.Errorf("%s: wrong output", script)
			}
		}
	}
}

func TestReadRules(t *testing.T) {
	f := setUp(t)
	f.write("a", "x")
	f.write("b", "x")
	attempt := func(rule stages.ReadRule, script string) stages.Attempt {
		return on("", script, []stages.Input{{Name: "all", Read: rule, Members: []stages.File{f.file("a", "in/all/0"), f.file("b", "in/all/1")}}})
	}
	f.wantBreach(attempt(stages.ReadEach, "cat in/all/0"), contracts.InputUnopened, "1 of the 2", "b (laid in as in/all/1)")
	f.wantBreach(attempt(stages.ReadAny, "ls in/all"), contracts.InputUnopened)
	for _, test := range []struct {
		rule   stages.ReadRule
		script string
		want   contracts.Reading
	}{
		{stages.ReadEach, "cat in/all/*", contracts.Read},
		{stages.ReadAny, "cat in/all/1", contracts.Read},
		{stages.ReadWaived, "true", contracts.Unread},
		{stages.ReadExpression, "true", contracts.Read},
	} {
		if got := f.succeed(attempt(test.rule, test.script)).Readings["all"]; got != test.want {
			t.Errorf("%+v: got %s", test, got)
		}
	}
}

func TestAttemptsThatShareALargeFileAreToldApart(t *testing.T) {
	f := setUp(t)
	for file, inputs := range layouts(f) {
		// Each waits until all have started, and again until all have read.
		meet := t.TempDir()
		barrier := func(name string, i int) string {
			return fmt.Sprintf("touch %[1]s/%[2]s%[3]d; until [ -e %[1]s/%[2]s0 -a -e %[1]s/%[2]s1 -a -e %[1]s/%[2]s2 ]; do sleep 0.01; done; ", meet, name, i)
		}
		var attempts sync.WaitGroup
		for i, script := range []string{"head -c 1 $F; ", "head -c 1 $F; ", ""} {
			attempts.Go(func() {
				result := f.run(on(file, barrier("start", i)+script+barrier("end", i), inputs))
				if reads := script != ""; reads != (result.Readings["text"] == contracts.Read) || reads && result.Ending != stages.Succeeded {
					t.Errorf("%q on %s: %+v", script, file, result)
				}
			})
		}
		attempts.Wait()
	}
	if !f.cache.Knows(f.ProjectDir + "/large/a") {
		t.Error("the large file would be read again")
	}
}

func TestFullDiskIsAnError(t *testing.T) {
	f := setUp(t)
	f.succeed(stages.Attempt{Command: shell("true")})
	must(t, os.Symlink("/dev/full", f.Store.Dir()+"/log"))
	_, err := f.Run(t.Context(), stages.Attempt{Command: shell("echo words; echo >out"), Log: "log", Outputs: []stages.Output{{Name: "out", At: "out"}}})
	if stored, _ := os.ReadDir(f.Store.Dir() + "/results"); err == nil || !strings.Contains(err.Error(), "is full") || len(stored) > 0 {
		t.Errorf("got %v, stored %v", err, stored)
	}
}

package findings

import (
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"baton/contracts"
)

type finding = contracts.Finding

func said(messages ...string) (found []finding) {
	for _, message := range messages {
		found = append(found, finding{Message: message})
	}
	return found
}

func wantFindings(t *testing.T, got, want []finding) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got  %#v\nwant %#v", got, want)
	}
}

// savedForms gives text as editors and shells may save it.
func savedForms(text string) []string {
	utf16 := []byte{0xFF, 0xFE}
	for _, r := range text {
		utf16 = append(utf16, byte(r), byte(r>>8))
	}
	return []string{text, "\uFEFF" + text, strings.ReplaceAll(text, "\n", "\r\n"), "\n" + text + "\n\n", string(utf16)}
}

var logs = map[string]struct {
	text string
	want []finding
}{
	"empty": {" \n\n", nil},
	"compiler": {
		"building\n\x1b[01m\x1b[K./a.c:3:9:\x1b[m\x1b[K error: no x\n    3 | x;\nmy 字幕.srt:12: too fast\nMakefile:2: *** stop\n",
		[]finding{
			{File: "a.c", Line: 3, Message: "error: no x"},
			{File: "my 字幕.srt", Line: 12, Message: "too fast"},
			{File: "Makefile", Line: 2, Message: "*** stop"},
		},
	},
	"tsc": {
		"app/(shop)/a.ts(2,5): error TS2322: Wrong type.\n  Not a string.\nb.ts:7:1 - error TS2304: No name.\nFound 2 errors.",
		[]finding{
			{File: "app/(shop)/a.ts", Line: 2, Kind: "TS2322", Message: "Wrong type.\nNot a string."},
			{File: "b.ts", Line: 7, Kind: "TS2304", Message: "No name."},
		},
	},
	"go test": {
		"--- FAIL: TestA (0.01s)\n    a_test.go:9: \n        got 1\n        want 2\n    a_test.go:12: again\nFAIL\n",
		[]finding{{File: "a_test.go", Line: 9, Message: "got 1\nwant 2"}, {File: "a_test.go", Line: 12, Message: "again"}},
	},
	"pytest": {
		"____ test_a ____\n>       assert n == 2\nE       assert 1 == 2\n\ntest_a.py:4: AssertionError\n",
		[]finding{{File: "test_a.py", Line: 4, Kind: "AssertionError", Message: "assert 1 == 2"}},
	},
	"pytest, short style": {
		"___ a ___\na.py:1: in test_a\n    load()\nb.py:2: in load\nE   KeyError: 1\n___ c ___\nc.py:3: in <module>\nE   ImportError",
		[]finding{{File: "b.py", Line: 2, Message: "KeyError: 1"}, {File: "c.py", Line: 3, Message: "ImportError"}},
	},
	"not places": {
		"12:30:45: late\nlocalhost:8080: refused\ndial tcp 127.0.0.1:80: refused\nhttp://a.test:80: no\ntook 1:20: slow",
		said("12:30:45: late", "localhost:8080: refused", "dial tcp 127.0.0.1:80: refused", "http://a.test:80: no", "took 1:20: slow"),
	},
	"warnings alone do not explain a failure": {
		"a.py:1: DeprecationWarning: old\nout of memory\n",
		[]finding{{File: "a.py", Line: 1, Message: "DeprecationWarning: old"}, {Message: "out of memory"}},
	},
	"timings go, measured times stay": {
		"2031-02-03T04:05:06.7Z start\n[aac @ 0x55d0c1a2b3c0] bad\n--- FAIL: TestA (0.31s)\nFAIL\tm/p\t0.4s\n" +
			"=== 2 failed, 1 passed in 0.12s ===\nTime:        1.2 s\nthe cut is too long (34.57s)",
		said("start", "[aac] bad", "--- FAIL: TestA", "FAIL\tm/p", "2 failed, 1 passed", "the cut is too long (34.57s)"),
	},
	"links and control characters": {"\x1b]8;;file:///a\x1b\\see\x1b]8;;\a\x1b(B this\x00\a\x1b", said("see this")},
}

func TestFromOutput(t *testing.T) {
	for name, log := range logs {
		t.Run(name, func(t *testing.T) {
			for _, text := range savedForms(log.text) {
				wantFindings(t, FromOutput(iotest.OneByteReader(strings.NewReader(text))), log.want)
			}
		})
	}
}

func TestOnlyTheLastLinesAreKept(t *testing.T) {
	var lines []string
	for i := range 3 * tailLines {
		lines = append(lines, fmt.Sprint("step ", i))
	}
	wantFindings(t, FromOutput(strings.NewReader(strings.Join(lines, "\n\n"))), said(lines[2*tailLines:]...))
}

func TestErrorAfterProgressBarIsSeen(t *testing.T) {
	found := FromOutput(strings.NewReader(strings.Repeat("frame=1\r", 50_000) + "disk full \xff\n"))
	wantFindings(t, found[len(found)-1:], said("disk full \uFFFD"))
}

func TestFailedReadIsTold(t *testing.T) {
	found := FromOutput(io.MultiReader(strings.NewReader("first\n"), iotest.ErrReader(errors.New("bad disk"))))
	wantFindings(t, found, said("first", "the rest of the output could not be read: bad disk"))
}

func TestFindingsPastTheLimitAreCounted(t *testing.T) {
	var log strings.Builder
	for i := range 500 {
		fmt.Fprintf(&log, "a.c:%d: warning: unused\n", i+1)
	}
	found := FromOutput(strings.NewReader(log.String() + "b.c:1: error: the cause\n"))
	if len(found) != Limit+1 || Count(found) != 501 || Count(found[:7]) != 7 {
		t.Fatalf("%d findings stand for %d", len(found), Count(found))
	}
	wantFindings(t, found[Limit-2:], []finding{
		{File: "a.c", Line: Limit - 1, Message: "warning: unused"},
		{File: "b.c", Line: 1, Message: "error: the cause"},
		{Kind: omittedKind, Message: "and 301 more", Actual: "301"},
	})
}

func TestRelativeMakesRoundsComparable(t *testing.T) {
	found := FromOutput(strings.NewReader("/w/7/src/a.py:3: cannot open /w/7/in/x\n/w/70/b.py:1: elsewhere\n"))
	wantFindings(t, Relative(found, "/w/7"), []finding{
		{File: "src/a.py", Line: 3, Message: "cannot open in/x"},
		{File: "/w/70/b.py", Line: 1, Message: "elsewhere"},
	})
}

var floods = map[string]string{
	"plain lines":   "step 17 of the build went as planned: 12 files\n",
	"findings":      "\x1b[1msrc/a.go:12:3:\x1b[0m something is wrong here\n",
	"continuations": "a.ts(1,1): error TS1: x\n" + strings.Repeat("  and more of it\n", 1000),
	"one line":      "字",
}

// flood is a log of the given size that takes a megabyte to hold.
func flood(text string, megabytes int) io.Reader {
	block := strings.Repeat(text, 1<<20/len(text))
	blocks := make([]io.Reader, megabytes)
	for i := range blocks {
		blocks[i] = strings.NewReader(block)
	}
	return io.MultiReader(blocks...)
}

func TestMemoryDoesNotGrowWithTheLog(t *testing.T) {
	allocated := func(log io.Reader) uint64 {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		found := FromOutput(log)
		runtime.ReadMemStats(&after)
		checkBounds(t, found)
		return after.TotalAlloc - before.TotalAlloc
	}
	for _, name := range []string{"plain lines", "findings", "one line"} {
		if got := allocated(flood(floods[name], 16)); got > 8<<20 {
			t.Errorf("%s: %d bytes allocated for a log of 16 MiB", name, got)
		}
	}
	checkBounds(t, FromOutput(flood(floods["continuations"], 1)))
}

func BenchmarkFromOutput(b *testing.B) {
	for name, text := range floods {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(1 << 30)
			b.ReportAllocs()
			for b.Loop() {
				FromOutput(flood(text, 1<<10))
			}
		})
	}
}

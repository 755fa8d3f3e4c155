package main

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"baton/contracts/store/storetest"
)

// newNightly is a private copy of examples/nightly, with the relay beside it and nothing that a run by hand left there.
func newNightly(t *testing.T) project {
	t.Helper()
	for need, debian := range map[string]string{"ffmpeg": "ffmpeg", "jq": "jq", "pocketsphinx_batch": "pocketsphinx and pocketsphinx-en-us"} {
		if _, err := exec.LookPath(need); err != nil {
			t.Skipf("needs Debian's %s", debian)
		}
	}
	if _, err := os.Stat("/usr/share/pocketsphinx/test/data/librivox"); err != nil {
		t.Skip("needs Debian's pocketsphinx-testdata")
	}
	root := t.TempDir()
	for _, pattern := range []string{"*.hcl", "glossary.txt", "broll/index.txt", "demo/*.sh", "scripts/*.*", "scripts/lib/*"} {
		for _, example := range []string{"nightly", "video-relay"} {
			paths, err := filepath.Glob(filepath.Join("../../examples", example, pattern))
			storetest.Must(t, err)
			for _, path := range paths {
				storetest.Write(t, root, strings.TrimPrefix(path, "../../examples/"), storetest.Read(t, path))
			}
		}
	}
	return project{t, filepath.Join(root, "nightly")}
}

func (p project) shell(script string) { p.t.Helper(); p.launch("bash", "-ec", script).wantStatus(0) }

func (p project) wantReport(parts ...string) {
	p.t.Helper()
	report := p.read("out/report.txt")
	for _, part := range parts {
		if !strings.Contains(report, part) {
			p.t.Fatalf("no %q in the report:\n%s", part, report)
		}
	}
}

// wantUploadedOnce checks that the site has the published videos of these recordings, and was sent nothing else.
func (p project) wantUploadedOnce(recordings ...string) {
	p.t.Helper()
	var want []string
	for _, name := range recordings {
		want = append(want, name+".mp4\n")
		if p.read("demo/site/"+name+".mp4") != p.read("out/videos/"+name+".mp4") {
			p.t.Errorf("the site has another video of %s", name)
		}
	}
	if got := p.sortedLines("demo/uploads.log"); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		p.t.Errorf("uploaded %q, want %q", got, want)
	}
}

const quotedName = `it's "take" 004 $(final).MP4`

func TestNightlyOverTwoNights(t *testing.T) {
	t.Parallel()
	p := newNightly(t)
	p.run(0)
	p.wantReport("the inbox has no recordings")

	good := []string{"talk 000.mov", "talk 000.mp4", "访谈 003.mp4"}
	bad := map[string]string{
		"bad 005 broken off.mp4": "The recording is damaged", "bad 006 mute.mp4": "The recording has no sound track",
		"bad 007 empty.mp4": "The recording is damaged", "bad 008 silent.mp4": "The recording's sound track is silent",
		"bad 009 web page.mp4": "The recording is damaged or is not a video",
	}
	p.shell("bash demo/fill-inbox.sh 5; bash demo/fill-inbox.sh 5 5; touch inbox/IMG_0002.MOV inbox/it*")
	p.write("inbox/._talk 000.mp4", "a Mac's metadata")
	p.write("inbox/notes\n\x1b[2J.txt", "no recording")
	p.run(1)
	p.wantReport("3 published, 5 failed, 2 left", "arriving (2)\n  IMG_0002.MOV\n  "+quotedName+"\n", "(1)\n  notes\ufffd\ufffd[2J.txt\n")
	for name, reason := range bad {
		p.wantReport("  " + name + "\n      " + reason)
	}
	p.wantUploadedOnce(good...)
	if files := p.published(); len(files) != 2*len(good)+1 || files["out/videos/talk 000.mov.mp4"] == files["out/videos/talk 000.mp4.mp4"] {
		t.Errorf("want a video and subtitles of each good recording, and the report; got %q", slices.Collect(maps.Keys(files)))
	}
	if told := p.read("demo/notifications.log"); !strings.Contains(told, "run 1 passed") || !strings.Contains(told, "has no sound track") {
		t.Errorf("the notifications say:\n%s", told)
	}

	p.shell("touch -t 202001010000 inbox/*; bash demo/fill-inbox.sh 1")
	added := []string{"IMG_0002.MOV", quotedName, "IMG_0012.MOV"}
	want := slices.Sorted(slices.Values(slices.AppendSeq(slices.Clone(added), maps.Keys(bad))))
	if got := p.run(1).keysWorkedOn(); !slices.Equal(got, want) {
		t.Errorf("the second night worked on %q, want %q", got, want)
	}
	p.wantReport("6 published, 5 failed, 0 left")
	p.wantUploadedOnce(slices.Concat(good, added)...)
	if said := p.launch("baton", "audit").wantStatus(0).output(); !strings.Contains(said, "no warnings") {
		t.Error(said)
	}
}

func TestNightlyReportsLimitsThatWereCrossed(t *testing.T) {
	t.Parallel()
	p := newNightly(t)
	p.shell("bash demo/fill-inbox.sh 2; rm inbox/*.mp4")
	p.run(1, "--var", "budget=1ms")
	p.wantReport("0 published, 1 failed", "time budget")

	p.write("baton.hcl", strings.Replace(p.read("baton.hcl"), "vars = {", "vars = {\nspeech_kept = { warn = 3, fail = 2 }", 1))
	p.run(1)
	p.wantReport("talk 000.mov\n      speech_kept: ", " is below the limit of 2\n      (review: ")
}

func TestNightlyKilledAgainAndAgain(t *testing.T) {
	t.Parallel()
	calm, p := newNightly(t), newNightly(t)
	good := []string{"talk 000.mov", "访谈 003.mp4", quotedName}
	calm.shell("bash demo/fill-inbox.sh 5; rm inbox/IMG* inbox/talk*.mp4; bash demo/fill-inbox.sh 1 1")
	calm.shell("cp -Rp inbox '" + p.dir + "'")
	calm.run(1, "--var", "order=written")

	// Whatever the random kills hit, one upload is cut off before it arrives and one after.
	upload := p.read("demo/upload.sh")
	p.write("demo/upload.sh", "[[ $2 != it* ]] || { kill -9 $PPID; exit; }\n"+upload+"[[ $2 != talk* ]] || kill -9 $PPID\n")
	if kills := p.killUntilDone(16, "--var", "order=written"); kills < 4 {
		t.Fatalf("only %d kills", kills)
	}
	p.wantWholeLedger()
	p.wantReport("talk 000.mov\n      The upload was cut off", quotedName+"\n      The upload was cut off")
	if p.has("demo/site/" + quotedName + ".mp4") {
		t.Error("an upload that was cut off was repeated unasked")
	}

	p.write("demo/upload.sh", upload)
	for _, command := range regexp.MustCompile(`baton run --force .*`).FindAllString(p.read("out/report.txt"), -1) {
		p.launch("bash", "-c", command+" --var order=written").wantStatus(1)
	}
	got, want := p.published(), calm.published()
	for _, files := range []map[string]string{got, want} {
		_, files["out/report.txt"], _ = strings.Cut(files["out/report.txt"], ":") // midnight may have passed
	}
	if len(want) != 2*len(good)+1 || !maps.Equal(got, want) {
		t.Errorf("the published files differ from an undisturbed run's: %q\n%s", slices.Collect(maps.Keys(got)), got["out/report.txt"])
	}
	for _, name := range good {
		if p.read("demo/site/"+name+".mp4") != want["out/videos/"+name+".mp4"] {
			t.Errorf("the site has another video of %s", name)
		}
	}
	if log := p.sortedLines("demo/uploads.log"); len(slices.Compact(slices.Clone(log))) != len(log) {
		t.Errorf("an upload was done twice: %q", log)
	}
}

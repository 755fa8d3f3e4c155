package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"baton/pipeline/event"
)

// relay is a private copy of examples/video-relay.
type relay struct {
	*testing.T
	dir string
}

func newRelay(t *testing.T) relay {
	t.Parallel()
	for program, debian := range map[string]string{"ffmpeg": "ffmpeg", "pocketsphinx_batch": "pocketsphinx and pocketsphinx-en-us"} {
		if _, err := exec.LookPath(program); err != nil {
			t.Skipf("needs Debian's %s", debian)
		}
	}
	r := relay{t, t.TempDir()}
	example := "../../examples/video-relay"
	for _, folder := range []string{"scripts", "broll"} {
		r.must(os.CopyFS(filepath.Join(r.dir, folder), os.DirFS(filepath.Join(example, folder))))
	}
	for _, name := range []string{"baton.hcl", "variables.baton.hcl", "glossary.txt"} {
		text, err := os.ReadFile(filepath.Join(example, name))
		r.must(err)
		r.write(name, string(text))
	}
	// Stands in for whisper.cpp, so that a test can choose what is heard: the "model" is the transcript.
	r.write(".venv/bin/whisper-cli", "#!/bin/sh\nfor speech; do :; done\ncksum \"$speech\" && cp \"$2\" heard.vtt\n")
	return r
}

func (r relay) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r relay) write(name, text string) {
	r.must(os.MkdirAll(filepath.Dir(filepath.Join(r.dir, name)), 0o755))
	r.must(os.WriteFile(filepath.Join(r.dir, name), []byte(text), 0o755))
}

func (r relay) read(name string) string {
	r.Helper()
	text, err := os.ReadFile(filepath.Join(r.dir, name))
	r.must(err)
	return string(text)
}

// rewrite replaces the first old that follows after.
func (r relay) rewrite(name, after, old, with string) {
	r.Helper()
	head, tail, _ := strings.Cut(r.read(name), after)
	if !strings.Contains(tail, old) {
		r.Fatalf("%s has no %q after %q", name, old, after)
	}
	r.write(name, head+after+strings.Replace(tail, old, with, 1))
}

func (r relay) exec(status int, program string, args ...string) (stdout, stderr string) {
	r.Helper()
	var out, errs bytes.Buffer
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = r.dir, &out, &errs
	cmd.Env = append(os.Environ(), "GORACE=atexit_sleep_ms=0")
	if err := cmd.Run(); cmd.ProcessState.ExitCode() != status {
		r.Fatalf("%s %q: %v, want exit status %d\n%s%s", program, args, err, status, &errs, out.Bytes()[max(0, out.Len()-3000):])
	}
	return out.String(), errs.String()
}

// ffmpeg takes arguments that have no spaces as one string.
func (r relay) ffmpeg(args string) string {
	r.Helper()
	out, _ := r.exec(0, "ffmpeg", strings.Fields("-v error -y "+args)...)
	return out
}

// passes runs the relay, and returns the stages that ran and the fixes that were tried.
func (r relay) passes(args ...string) (ran, fixes []string) {
	r.Helper()
	out, _ := r.exec(0, "baton", append([]string{"run", "--json"}, args...)...)
	for line := range strings.Lines(out) {
		var e struct {
			Type    event.Type
			Address string
			Round   struct{ Fix string }
		}
		r.must(json.Unmarshal([]byte(line), &e))
		if e.Type == event.AttemptStarted {
			ran = append(ran, strings.TrimPrefix(e.Address, "stage."))
		}
		if e.Type == event.RoundStarted {
			fixes = append(fixes, e.Round.Fix)
		}
	}
	return ran, fixes
}

// stops runs the relay, which must end with this status, say each of these things and publish no video.
func (r relay) stops(status int, args []string, says ...string) {
	r.Helper()
	out, errs := r.exec(status, "baton", append([]string{"run"}, args...)...)
	r.has(out+errs, says...)
	if videos, _ := filepath.Glob(filepath.Join(r.dir, "out/*.mp4")); len(videos) > 0 {
		r.Errorf("published %v", videos)
	}
}

func (r relay) has(text string, parts ...string) {
	r.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			r.Fatalf("no %q in:\n%s", part, text)
		}
	}
}

type relayCue struct {
	start float64
	text  string
}

func (r relay) cues(name string) (cues []relayCue, all string) {
	for _, m := range regexp.MustCompile(`(?s)(\d+):(\d+):([\d.]+) --> \S+\n(.*?)\n(?:\n|$)`).FindAllStringSubmatch(r.read(name), -1) {
		start, err := time.ParseDuration(m[1] + "h" + m[2] + "m" + m[3] + "s")
		r.must(err)
		text := strings.ReplaceAll(m[4], "\n", " ")
		cues, all = append(cues, relayCue{start.Seconds(), text}), all+text+" "
	}
	return cues, all
}

// scripted makes a clip with a beep and a flash for each of the tokens, which are then "heard", and returns the
// arguments to run it. The flash of token i has the brightness flashLevel(i).
func (r relay) scripted(size string, period float64, tokens ...string) []string {
	heard := "WEBVTT\n\n"
	at := func(s float64) string {
		return time.UnixMilli(int64(math.Round(s * 1000))).UTC().Format("15:04:05.000")
	}
	for i, token := range tokens {
		heard += fmt.Sprintf("%s --> %s\n%s\n\n", at(float64(i)*period+0.4), at(float64(i+1)*period), token)
	}
	r.write("heard.txt", heard)
	r.ffmpeg(fmt.Sprintf(`-f lavfi -i color=s=2x2:r=25:d=%[1]g,geq='if(gte(mod(T+0.001,%[2]g),0.4),60+20*mod(floor((T+0.001)/%[2]g),8),16)':128:128,scale=%[3]s,setsar=1
		-f lavfi -i aevalsrc='0.2*sin(2000*t)*gte(mod(t,%[2]g),0.4)':s=8000:d=%[1]g -preset ultrafast -pix_fmt yuv420p clip.mp4`,
		float64(len(tokens))*period, period, size))
	return []string{"--var", "video=clip.mp4", "--var", "model=heard.txt"}
}

func flashLevel(i int) float64 { return float64(60 + 20*(i%8)) }

func relayWords(text string) []string {
	return strings.Split(" "+strings.ReplaceAll(text, " ", "\n "), "\n")
}

func TestVideoSample(t *testing.T) {
	r := newRelay(t)
	ran, fixes := r.passes()
	want := slices.Concat([]string{"sample", "prepare", "transcribe", "proofread", "hook", "edit"},
		slices.Repeat([]string{"edit"}, len(fixes)), []string{"camera", "broll", "animate"})
	if len(fixes) < 2 || !slices.Equal(ran, want) {
		t.Fatalf("ran %v with fixes %v; want a miss and then a hit, each rerunning only the cut", ran, fixes)
	}
	_, text := r.cues("out/sample.vtt")
	r.has(text, "Now Claude does", "some B-roll")
	if !strings.HasPrefix(text, "Here is the best part") || strings.Count(text, "I used to spend") != 1 {
		t.Errorf("want the hook first and no false start: %s", text)
	}
	r.ffmpeg("-xerror -i out/sample.mp4 -f null -")

	if ran, _ := r.passes(); len(ran) > 0 {
		t.Errorf("a second run ran %v", ran)
	}

	sample, _ := r.exec(0, "baton", "path", "sample.video")
	r.exec(0, "ffmpeg", "-i", strings.TrimSpace(sample), "-vf", "scale=160:90", "-c:a", "copy", "next.mp4")
	if _, next := r.passes("gate.review", "--var", "video=next.mp4"); len(next) == 0 || next[0] != fixes[len(fixes)-1] {
		t.Errorf("the first clip took %v, and the next %v", fixes, next)
	}
}

func TestVideoFromCameras(t *testing.T) {
	const speech = "/usr/share/pocketsphinx/test/data/librivox/sense_and_sensibility_01_austen_64kb-0880.wav"
	for _, c := range []struct{ name, picture, encode, remux, size string }{
		{`-it's a "portrait" $(clip).mp4`, "90x160", "-pix_fmt yuv420p", "", "90,160"},
		{"turned.mp4", "160x90", "-pix_fmt yuv420p", "-metadata:s:v rotate=90", "90,160"},
		{"odd.mkv", "161x91", "-pix_fmt yuv444p", "", "160,90"},
		{"variable.mp4", "160x90", "-pix_fmt yuv420p -vf select='lt(t,1)+not(mod(n,4))' -vsync vfr", "", "160,90"},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := newRelay(t)
			if _, err := os.Stat(speech); err != nil {
				t.Skip("needs Debian's pocketsphinx-testdata")
			}
			made := "made" + filepath.Ext(c.name)
			r.ffmpeg("-f lavfi -i testsrc=d=3:s=" + c.picture + " -i " + speech + " -c:v libx264 " + c.encode + " first.mov")
			r.ffmpeg("-i first.mov -c copy " + c.remux + " " + made)
			r.must(os.Rename(filepath.Join(r.dir, made), filepath.Join(r.dir, c.name)))
			r.passes("--var", "video="+c.name)

			out := "out/" + strings.TrimSuffix(c.name, filepath.Ext(c.name))
			_, text := r.cues(out + ".vtt")
			r.has(text, "young man")
			size, _ := r.exec(0, "ffprobe", "-select_streams", "v", "-show_entries", "stream=width,height:stream_side_data=rotation", "-of", "csv=p=0", out+".mp4")
			if strings.TrimSpace(size) != c.size {
				t.Errorf("the picture is %q, want %s and upright", size, c.size)
			}
		})
	}
}

func TestVideoRefusals(t *testing.T) {
	r := newRelay(t)
	const picture = "-f lavfi -i testsrc2=d=6:s=64x36 "
	r.ffmpeg(picture + "mute.mp4")
	r.ffmpeg(picture + "-f lavfi -i anullsrc=d=6 silent.mp4")
	r.ffmpeg(picture + "-f lavfi -i anoisesrc=d=6:c=brown:seed=1 -movflags +faststart noise.mp4")
	r.ffmpeg("-f lavfi -i sine=d=1 sound.m4a")
	whole := r.read("noise.mp4")
	r.write("half.mp4", whole[:len(whole)/2])
	r.write("junk.mp4", whole[len(whole)/2:])
	for name, says := range map[string]string{
		"mute.mp4": "has no sound track", "silent.mp4": "sound track is silent", "noise.mp4": "No speech was recognised",
		"sound.m4a": "has no picture", "half.mp4": "is damaged", "junk.mp4": "is damaged",
	} {
		r.stops(1, []string{"--var", "video=" + name}, says)
	}
}

func TestVideoStaysInSyncOverHundredsOfCuts(t *testing.T) {
	r := newRelay(t)
	const count, hook = 250, 123
	var tokens []string
	for i := range count {
		tokens = append(tokens, fmt.Sprintf(" %d.", i))
	}
	r.passes(append(r.scripted("64x36", 0.6, tokens...), "--var", `hook_phrases=["123"]`, "--var", "pad=0.07", "--var", "tempo=1.3")...)

	// One value for each 10 ms: the brightness of a corner, and the level of the sound.
	light := r.ffmpeg("-i out/clip.mp4 -vf crop=2:2:0:0,extractplanes=y,scale=1:1,fps=100 -f rawvideo -")
	sound := r.ffmpeg("-i out/clip.mp4 -af aresample=4000,aeval='abs(val(0))*3',aresample=100 -ac 1 -f u8 -")
	onsets := func(values string, level byte) (at []int) {
		for i := range len(values) {
			if values[i] > level && (i == 0 || values[i-1] <= level) {
				at = append(at, i)
			}
		}
		return at
	}
	flashes, beeps := onsets(light, 40), onsets(sound, 155)
	if len(flashes) != count || len(beeps) != count || len(light) > count*30 {
		t.Fatalf("%d flashes and %d beeps in %d centiseconds, want %d with the pauses cut", len(flashes), len(beeps), len(light), count)
	}
	cues, _ := r.cues("out/clip.vtt")
	shown := 0
	for _, cue := range cues {
		first, _, _ := strings.Cut(cue.text, ".")
		word, err := strconv.Atoi(first)
		r.must(err)
		flash, beep := float64(flashes[shown])/100, float64(beeps[shown])/100
		if math.Abs(cue.start-flash) > 0.07 || math.Abs(cue.start-beep) > 0.07 || math.Abs(float64(light[flashes[shown]+6])-flashLevel(word)) > 8 {
			t.Fatalf("%q shows at %.2f; its beep is at %.2f, its flash at %.2f with brightness %d", cue.text, cue.start, beep, flash, light[flashes[shown]+6])
		}
		shown += strings.Count(cue.text, ".")
	}
	if shown != count || !strings.HasPrefix(cues[0].text, strconv.Itoa(hook)+".") {
		t.Errorf("%d words are shown, starting with %q", shown, cues[0].text)
	}
}

func TestVideoGlossaryStaysText(t *testing.T) {
	r := newRelay(t)
	const code = `{\alpha&HFF&}\N`
	r.write("glossary.txt", "\ufeffCLOUD = "+code+"\r\n\r\nc.t = wrong\r\n.* = wrong\r\nc++ = <b>&\\1%{n}:'$x'\r\n")
	r.passes(r.scripted("320x180", 1.6, relayWords("cloud cat c++")...)...)
	_, text := r.cues("out/clip.vtt")
	r.has(text, `{\alpha&amp;HFF&amp;}\N cat &lt;b&gt;&amp;\1%{n}:'$x'`)

	// Obeyed as ASS, the first cue would be invisible. Burnt in as text, it is white on the flash.
	frame := r.ffmpeg("-ss 0.5 -i out/clip.mp4 -frames:v 1 -vf crop=320:60:0:115 -pix_fmt gray -f rawvideo -")
	if white := len(slices.DeleteFunc([]byte(frame), func(b byte) bool { return b < 200 })); white < 60 {
		t.Errorf("the first subtitle has %d white pixels", white)
	}

	r.must(os.RemoveAll(filepath.Join(r.dir, "out")))
	args := []string{"--var", "video=clip.mp4", "--var", "model=heard.txt"}
	r.write("glossary.txt", "# names\r\ncloud Claude\r\n")
	r.stops(1, args, "Line 2 of the glossary")
	r.write("glossary.txt", "\xff\xfea\x00=\x00b\x00")
	r.stops(1, args, "not UTF-8")
}

func TestVideoWhisperTokensAndChinese(t *testing.T) {
	r := newRelay(t)
	r.write("glossary.txt", "低落 = B-roll\ncloud = Claude\n")
	tokens := []string{" [", "BLANK", "_AUDIO]", "我用", " cl", "oud", "加上低", "落"[:2], "落"[2:], "，", "很好", "。"}
	args := append(r.scripted("64x36", 0.6, tokens...), "--var", "language=zh", "--var", "speech_kept={warn=0,fail=0}", "gate.review")
	out, errs := r.exec(0, "baton", append([]string{"run"}, args...)...)
	r.has(out+errs, "8.5")
	if _, text := r.cues("out/clip.vtt"); strings.ReplaceAll(text, " ", "") != "我用Claude加上B-roll，很好。" {
		t.Errorf("the subtitles say %q", text)
	}
}

func TestVideoKeepsSoundsThatTheRecogniserMissed(t *testing.T) {
	r := newRelay(t)
	if _, fixes := r.passes(append(r.scripted("64x36", 1.4, " one", "", " three"), "gate.review")...); !slices.Contains(fixes, "keep_sounds") {
		t.Errorf("a third of the sound had no word, and the fixes were %v", fixes)
	}
}

func TestVideoApproval(t *testing.T) {
	r := newRelay(t)
	args := append(r.scripted("64x36", 0.8, relayWords("ask claude today")...), "--var", "approve=true")
	r.stops(3, args, "Are these the words")
	r.exec(0, "baton", "approve", "--all")
	r.passes(args...)
	r.has(r.read("out/clip.vtt"), "Claude")
}

func TestVideoThatBreaksOffIsNotPublished(t *testing.T) {
	r := newRelay(t)
	r.rewrite("scripts/animate.sh", "ff -i", "-vf", "-t 1 -vf")
	r.stops(1, r.scripted("64x36", 0.8, relayWords("ask claude again today")...), "gate.delivery", "above the limit of 0.1")
}

func TestVideoAccident(t *testing.T) {
	const edit = `stage "edit"`
	for name, replay := range map[string]func(relay, []string){
		"the editor takes the draft": func(r relay, args []string) {
			r.rewrite("baton.hcl", edit, "stage.proofread.words", "stage.transcribe.words")
			r.stops(2, args, "stage.edit", "stage.proofread", "supersede")
		},
		"it never opens the proofread words": func(r relay, args []string) {
			r.rewrite("scripts/edit.sh", "subtitles=$6", "\n", "\nwords=scripts/lib/heard.vtt\n")
			r.stops(1, args, "stage.edit", "stage.proofread", "never opened")
		},
		"it opens them and ignores them": func(r relay, args []string) {
			r.rewrite("scripts/edit.sh", "subtitles=$6", "\n", "\ncat $words >/dev/null; words=scripts/lib/heard.vtt\n")
			r.stops(1, args, "stage.edit", "stage.proofread", `"cloud"`, `"Claude"`, `"key role"`, `"B-roll"`)
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRelay(t)
			r.write("glossary.txt", "cloud = Claude\nkey role = B-roll\n")
			args := r.scripted("64x36", 0.6, relayWords("today I asked cloud to add some key role to my video")...)
			r.write("scripts/lib/heard.vtt", r.read("heard.txt")) // what a second recognition would give
			replay(r, args)
		})
	}
}

package ffmpeg

import (
	"context"
	"errors"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

const (
	picture = "-f lavfi -i testsrc=s=64x48:r=25:d=4 "
	tone    = "-f lavfi -i aevalsrc=0.5*sin(2*PI*1000*t):s=48000:d=4 "
)

// record makes a file with ffmpeg. IN in args stands for from.
func record(t *testing.T, name, args string, from ...string) string {
	t.Helper()
	if _, err := exec.LookPath("ffmpeg"); err != nil {
		t.Skip("needs the Debian package ffmpeg")
	}
	path, words := filepath.Join(t.TempDir(), name), strings.Fields("-v error "+args)
	for i, word := range words {
		if word == "IN" {
			words[i] = from[0]
		}
	}
	if out, err := exec.Command("ffmpeg", append(words, path)...).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return path
}

// rewrite saves a changed copy of a file beside it.
func rewrite(t *testing.T, path, name string, change func([]byte) []byte) string {
	t.Helper()
	data, err := os.ReadFile(path)
	copied := filepath.Join(filepath.Dir(path), name)
	if err == nil {
		err = os.WriteFile(copied, change(data), 0o644)
	}
	if err != nil {
		t.Fatal(err)
	}
	return copied
}

func media(t *testing.T, path string) Media {
	t.Helper()
	m, err := MeasureMedia(t.Context(), path)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestMedia(t *testing.T) {
	video := Media{Duration: 4, Width: 64, Height: 48, FPS: 25, HasVideo: true}
	both, short := video, video
	both.HasAudio = true
	short.HasAudio, short.Duration = true, 1
	for name, tc := range map[string]struct {
		args string
		want Media
	}{
		"plain.mp4":        {picture + tone, both},
		"no duration.mkv":  {picture + "-live 1", video},
		"late clock.ts":    {picture, video},
		"bare.h264":        {picture, video},
		"picture ends.mp4": {picture + tone + "-vf trim=end=1", short},
		"cover art.flac":   {tone + "-f lavfi -i color=s=16x16:d=0.04 -map 0 -map 1 -c:v png -disposition:v attached_pic", Media{Duration: 4, HasAudio: true}},
		"still.png":        {picture + "-frames:v 1", Media{Width: 64, Height: 48, HasVideo: true}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if got := media(t, record(t, name, tc.args)); got != tc.want {
				t.Errorf("got %+v, want %+v", got, tc.want)
			}
		})
	}
}

func TestHeaderThatPromisesMore(t *testing.T) {
	for name, args := range map[string]string{
		"a.mp4": picture + "-c:v mjpeg -movflags +faststart", "a.mkv": picture + "-c:v mjpeg", "a.wav": tone, "a.mp3": tone,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			half := rewrite(t, record(t, name, args), "half"+name, func(data []byte) []byte { return data[:len(data)/2] })
			if got := media(t, half).Duration; math.Abs(got-2) > 0.3 {
				t.Errorf("half of 4 s lasts %v s", got)
			}
		})
	}
}

func TestJoinedAndTrimmedWithoutEncoding(t *testing.T) {
	t.Parallel()
	twice := rewrite(t, record(t, "a.ts", picture), "twice.ts", func(data []byte) []byte { return append(data, data...) })
	if got := media(t, twice).Duration; got != 8 {
		t.Errorf("twice 4 s lasts %v s", got)
	}
	if got := media(t, record(t, "b.mp4", "-ss 1 -i IN -c copy", record(t, "a.mp4", picture))).Duration; got != 3 {
		t.Errorf("4 s less 1 s lasts %v s", got)
	}
}

func TestRotation(t *testing.T) {
	t.Parallel()
	// The track's matrix is written directly, since ffmpeg's option for it differs between versions.
	turned := rewrite(t, record(t, "a.mp4", picture), "turned.mp4", func(data []byte) []byte {
		matrix := data[strings.LastIndex(string(data), "tkhd")+44:]
		copy(matrix, "\x00\x00\x00\x00\x00\x01\x00\x00\x00\x00\x00\x00\xff\xff\x00\x00\x00\x00\x00\x00")
		return data
	})
	if got := media(t, turned); got.Width != 48 || got.Height != 64 {
		t.Errorf("got %+v", got)
	}
}

func TestNamesStayData(t *testing.T) {
	same := func(data []byte) []byte { return data }
	sound, still := record(t, "a.wav", tone), record(t, "a.png", picture+"-frames:v 1")
	if got := media(t, rewrite(t, still, "b%d.png", same)); got.Width != 64 {
		t.Errorf("got %+v", got)
	}
	t.Chdir(filepath.Dir(sound))
	for _, name := range []string{"-y.wav", "concat:a.wav|a.wav", `it's "50%d" $(x); 声.wav`} {
		rewrite(t, sound, name, same)
		if got, err := MeasureEnergy(t.Context(), name); err != nil || math.Abs(got-0.5) > 1e-3 {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
	}
}

func TestWhatIsNoRecording(t *testing.T) {
	t.Parallel()
	sound := record(t, "a.wav", tone)
	for name, tc := range map[string][2]string{
		"list.wav":  {"ffconcat version 1.0\nfile a.wav\n", "a list of other files"},
		"notes.txt": {strings.Repeat("words\n", 500), "neither sound nor picture"},
		"junk.mp4":  {"junk", "Invalid data"},
	} {
		path := rewrite(t, sound, name, func([]byte) []byte { return []byte(tc[0]) })
		if _, err := MeasureMedia(t.Context(), path); err == nil || !strings.Contains(err.Error(), tc[1]) || strings.Contains(err.Error(), path) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestEnergy(t *testing.T) {
	for name, tc := range map[string]struct {
		args string
		want float64
	}{
		"mono":                 {"", 0.5},
		"8 kHz":                {"-ar 8000", 0.5},
		"the same on two":      {"-af pan=stereo|c0=c0|c1=c0", 0.5},
		"opposite phases":      {"-af pan=stereo|c0=c0|c1=-1*c0", 0.5},
		"followed by silence":  {"-af apad=pad_dur=3", 0.5},
		"a quarter of the cut": {"-t 1", 0.125},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if got, err := MeasureEnergy(t.Context(), record(t, "a.wav", tone+tc.args)); err != nil || math.Abs(got-tc.want) > 1e-3 {
				t.Errorf("got %v, %v; want %v", got, err, tc.want)
			}
		})
	}
}

func TestLoudness(t *testing.T) {
	t.Parallel()
	// By ITU-R BS.1770, a full-scale 1 kHz sine on one channel is -3 LUFS.
	for filter, want := range map[string]Loudness{"anull": {LUFS: -9, TruePeak: -6}, "volume=0": {LUFS: -70, TruePeak: silentPeak}} {
		if got, err := MeasureLoudness(t.Context(), record(t, "a.wav", tone+"-af "+filter)); err != nil || got != want {
			t.Errorf("%s: got %+v, %v", filter, got, err)
		}
	}
}

func TestSoundThatChangesFormat(t *testing.T) {
	t.Parallel()
	second, err := os.ReadFile(record(t, "b.aac", tone+"-ar 22050"))
	if err != nil {
		t.Fatal(err)
	}
	joined := rewrite(t, record(t, "a.aac", tone), "joined.aac", func(data []byte) []byte { return append(data, second...) })
	if got, err := MeasureEnergy(t.Context(), joined); err != nil || math.Abs(got-1) > 0.05 {
		t.Errorf("got %v, %v", got, err)
	}
	if got, err := MeasureLoudness(t.Context(), joined); err == nil {
		t.Errorf("got %+v, which can be of one part only", got)
	}
}

func TestNoSound(t *testing.T) {
	t.Parallel()
	for _, path := range []string{record(t, "a.mp4", picture), record(t, "a.wav", tone+"-t 0")} {
		_, energyErr := MeasureEnergy(t.Context(), path)
		_, loudnessErr := MeasureLoudness(t.Context(), path)
		if !errors.Is(energyErr, errNoSound) || !errors.Is(loudnessErr, errNoSound) {
			t.Errorf("%s: got %v and %v", path, energyErr, loudnessErr)
		}
	}
}

func TestCancelEndsTheTool(t *testing.T) {
	t.Parallel()
	endless := []string{"-stream_loop", "-1", "-i", record(t, "a.wav", tone), "-f", "u8", "pipe:1"}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := run(ctx, "ffmpeg", "", endless, func(r io.Reader) error {
		_, err := r.Read(make([]byte, 1))
		cancel()
		return err
	})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

package ffmpeg

import (
	"bufio"
	"cmp"
	"context"
	"io"
	"math"
	"strconv"
	"strings"
)

// Media is the result of the measure media.
type Media struct {
	Duration float64 `json:"duration" cty:"duration"` // seconds of picture, or of sound when there is no picture
	Width    int     `json:"width" cty:"width"`
	Height   int     `json:"height" cty:"height"`
	FPS      float64 `json:"fps" cty:"fps"`
	HasAudio bool    `json:"has_audio" cty:"has_audio"`
	HasVideo bool    `json:"has_video" cty:"has_video"`
}

// MeasureMedia times the packets that are in the file, since a header may promise more or say nothing.
func MeasureMedia(ctx context.Context, path string) (Media, error) {
	h, err := readHeader(ctx, path)
	if err != nil {
		return Media{}, err
	}
	video, audio := h.main("video"), h.main("audio")
	timelines, err := readTimelines(ctx, path, h)
	if err != nil {
		return Media{}, err
	}
	timed := timelines[cmp.Or(video, audio).Index]
	media := Media{
		Duration: math.Round(timed.duration()*1e6) / 1e6,
		HasAudio: audio != nil && timelines[audio.Index].packets > 0,
		HasVideo: video != nil && timed.packets > 0,
	}
	if !media.HasVideo {
		return media, nil
	}
	media.Width, media.Height = video.displayed()
	if h.isImage() && timed.packets == 1 {
		media.Duration = 0
	}
	if media.Duration > 0 {
		// The stated rate is exact where timestamps are rounded, but is believed only if the frames bear it out.
		media.FPS = fraction(video.FrameRate)
		if math.Abs(media.FPS*media.Duration-float64(timed.packets)) > 1 {
			media.FPS = float64(timed.packets) / media.Duration
		}
	}
	return media, nil
}

func readTimelines(ctx context.Context, path string, h header) (map[int]*timeline, error) {
	timelines := map[int]*timeline{}
	for _, s := range h.Streams {
		timelines[s.Index] = &timeline{tick: fraction(s.TimeBase)}
	}
	args := []string{"-of", "csv=p=0", "-show_entries", "packet=stream_index,pts,dts,duration,flags"}
	return timelines, probe(ctx, path, args, func(r io.Reader) error {
		lines := bufio.NewScanner(r)
		for lines.Scan() {
			fields := strings.Split(lines.Text(), ",")
			index, err := strconv.Atoi(fields[0])
			// D marks what an edit list hides, such as the frames before a cut made without encoding.
			if err == nil && len(fields) >= 5 && timelines[index] != nil && !strings.Contains(fields[4], "D") {
				timelines[index].add(fields[1], fields[2], fields[3])
			}
		}
		return lines.Err()
	})
}

// timeline adds up how long a stream's packets last.
type timeline struct {
	tick       float64 // seconds
	packets    int
	earlier    float64 // the length of the pieces before the clock last started again
	start, end float64 // of the present piece
	last       float64
}

// maxReordering is the most, in seconds, that a frame is taken to be shown before one stored ahead of it.
const maxReordering = 1

func (t *timeline) add(pts, dts, duration string) {
	length, _ := t.seconds(duration)
	shown, timed := t.seconds(pts)
	decoded, ordered := t.seconds(dts)
	switch {
	case !timed && ordered:
		shown = decoded
	case !timed: // a bare stream
		shown = t.end
	}
	// Recordings that were joined byte for byte each bring their own clock.
	if t.packets == 0 || ordered && decoded < t.last-maxReordering {
		t.earlier, t.start, t.end, t.last = t.duration(), shown, shown, math.Inf(-1)
	}
	if ordered {
		t.last = decoded
	}
	t.start, t.end = min(t.start, shown), max(t.end, shown+length)
	t.packets++
}

func (t *timeline) seconds(ticks string) (float64, bool) {
	n, err := strconv.ParseInt(ticks, 10, 64)
	return float64(n) * t.tick, err == nil
}

func (t *timeline) duration() float64 { return t.earlier + t.end - t.start }

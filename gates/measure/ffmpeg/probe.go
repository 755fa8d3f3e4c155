package ffmpeg

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
)

// header is what a file says of itself.
type header struct {
	Streams []stream `json:"streams"`
	Format  struct {
		Name string `json:"format_name"`
	} `json:"format"`
}

type stream struct {
	Index       int    `json:"index"`
	Type        string `json:"codec_type"`
	Width       int    `json:"width"`
	Height      int    `json:"height"`
	FrameRate   string `json:"avg_frame_rate"`
	TimeBase    string `json:"time_base"`
	SampleRate  int    `json:"sample_rate,string"`
	Channels    int    `json:"channels"`
	Disposition struct {
		Default     int `json:"default"`
		AttachedPic int `json:"attached_pic"`
	} `json:"disposition"`
	SideData []struct {
		Rotation float64 `json:"rotation"`
	} `json:"side_data_list"`
}

func probe(ctx context.Context, path string, args []string, consume func(io.Reader) error) error {
	args = append([]string{"-v", "error"}, args...)
	if strings.Contains(path, "%") {
		args = append(args, "-pattern_type", "none") // or "a%d.png" would stand for a1.png, a2.png, ...
	}
	_, err := run(ctx, "ffprobe", path, append(args, input(path)...), consume)
	return err
}

func readHeader(ctx context.Context, path string) (header, error) {
	var h header
	args := []string{"-of", "json", "-show_streams", "-show_entries", "format=format_name"}
	if err := probe(ctx, path, args, func(r io.Reader) error { return json.NewDecoder(r).Decode(&h) }); err != nil {
		return h, err
	}
	switch {
	case slices.Contains([]string{"concat", "hls", "dash", "imf"}, h.Format.Name):
		return h, errors.New("is a list of other files, whose changes would go unnoticed; measure the recording itself")
	case h.Format.Name == "tty" || h.main("video") == nil && h.main("audio") == nil: // tty plays any .txt as a video
		return h, errors.New("holds neither sound nor picture")
	}
	return h, nil
}

// main returns the stream of a kind that a player would choose, or nil. Cover art is not video.
func (h header) main(kind string) *stream {
	var chosen *stream
	for i, s := range h.Streams {
		if s.Type == kind && s.Disposition.AttachedPic == 0 && (chosen == nil || s.Disposition.Default > chosen.Disposition.Default) {
			chosen = &h.Streams[i]
		}
	}
	return chosen
}

func (h header) isImage() bool {
	return h.Format.Name == "image2" || strings.HasSuffix(h.Format.Name, "_pipe")
}

// displayed is the size of the picture once it is turned as the file asks.
func (s stream) displayed() (width, height int) {
	for _, data := range s.SideData {
		if int(math.Round(data.Rotation/90))%2 != 0 {
			return s.Height, s.Width
		}
	}
	return s.Width, s.Height
}

// fraction reads "30000/1001". It is zero for ffprobe's "0/0", which means unknown.
func fraction(text string) float64 {
	above, below, _ := strings.Cut(text, "/")
	numerator, _ := strconv.ParseFloat(above, 64)
	denominator, _ := strconv.ParseFloat(below, 64)
	if denominator == 0 {
		return 0
	}
	return numerator / denominator
}

package ffmpeg

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Loudness is the result of the measure loudness, after EBU R 128.
type Loudness struct {
	LUFS     float64 `json:"lufs" cty:"lufs"`
	TruePeak float64 `json:"true_peak" cty:"true_peak"` // dBTP
	Range    float64 `json:"range" cty:"range"`         // LU
}

// silentPeak stands for minus infinity. It is the level of the smallest 24-bit step.
const silentPeak = -144

var errNoSound = errors.New("has no sound to measure; use a recording with an audio track, or ask media(...).has_audio first")

func findAudio(ctx context.Context, path string) (*stream, error) {
	h, err := readHeader(ctx, path)
	if err != nil {
		return nil, err
	}
	audio := h.main("audio")
	if audio == nil || audio.SampleRate == 0 || audio.Channels == 0 {
		return nil, errNoSound
	}
	return audio, nil
}

func decode(ctx context.Context, path string, audio *stream, before, after []string, consume func(io.Reader) error) (string, error) {
	args := slices.Concat([]string{"-nostdin", "-nostats"}, before, input(path), []string{"-map", "0:" + strconv.Itoa(audio.Index)}, after, []string{"pipe:1"})
	return run(ctx, "ffmpeg", path, args, consume)
}

// MeasureEnergy integrates the squared samples over time, as the mean of the channels.
// A second of a full-scale sine gives 0.5.
func MeasureEnergy(ctx context.Context, path string) (float64, error) {
	audio, err := findAudio(ctx, path)
	if err != nil {
		return 0, err
	}
	// Stating the file's own rate and channels changes nothing, unless the stream changes them on the way.
	output := []string{"-ar", strconv.Itoa(audio.SampleRate), "-ac", strconv.Itoa(audio.Channels), "-f", "f32le"}
	var sum float64
	_, err = decode(ctx, path, audio, []string{"-v", "error"}, output, func(r io.Reader) (err error) {
		sum, err = sumSquares(r)
		return err
	})
	return sum / float64(audio.SampleRate*audio.Channels), err
}

func sumSquares(r io.Reader) (float64, error) {
	buf := make([]byte, 64<<10)
	for sum, size := 0.0, 0; ; {
		n, err := io.ReadFull(r, buf)
		size += n
		for samples := buf[:n]; len(samples) >= 4; samples = samples[4:] {
			sample := float64(math.Float32frombits(binary.LittleEndian.Uint32(samples)))
			sum += sample * sample
		}
		switch {
		case math.IsNaN(sum) || math.IsInf(sum, 0):
			return 0, errors.New("holds samples that are not numbers")
		case size == 0:
			return 0, errNoSound
		case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
			return sum, nil
		case err != nil:
			return 0, err
		}
	}
}

// MeasureLoudness runs ffmpeg's ebur128 filter.
func MeasureLoudness(ctx context.Context, path string) (Loudness, error) {
	audio, err := findAudio(ctx, path)
	if err != nil {
		return Loudness{}, err
	}
	// A filter that started again at a change of format would sum up only the last part.
	options := []string{"-v", "level+info", "-reinit_filter", "0"}
	output := []string{"-af", "ebur128=peak=true:framelog=verbose", "-f", "u8"}
	log, err := decode(ctx, path, audio, options, output, func(r io.Reader) error {
		if n, err := io.Copy(io.Discard, r); err != nil || n > 0 {
			return err
		}
		return errNoSound
	})
	if err != nil && strings.Contains(err.Error(), "Failed to inject frame") {
		return Loudness{}, errors.New("its sound changes sample rate or channels part-way; encode it again as one stream")
	} else if err != nil {
		return Loudness{}, err
	}
	return parseSummary(log)
}

func parseSummary(log string) (Loudness, error) {
	words := strings.Fields(log[max(0, strings.LastIndex(log, "Summary:")):])
	var loudness Loudness
	for label, figure := range map[string]*float64{"I:": &loudness.LUFS, "LRA:": &loudness.Range, "Peak:": &loudness.TruePeak} {
		i := slices.Index(words, label)
		if i < 0 || i+1 == len(words) {
			return Loudness{}, &ToolError{"ffmpeg", fmt.Errorf("its loudness summary lacks %q", label)}
		}
		value, err := strconv.ParseFloat(words[i+1], 64)
		if err != nil || math.IsNaN(value) || math.IsInf(value, 1) {
			return Loudness{}, errors.New("holds samples that are not numbers")
		}
		*figure = max(value, silentPeak)
	}
	return loudness, nil
}

package measure

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"

	"baton/contracts"
	"baton/gates/measure/ffmpeg"
)

// Measure describes a function that checks can call.
type Measure struct {
	Name   string
	Params []string // each is a file
	Doc    string
	Result any // the zero value of the result's type
}

// ToolError says that ffmpeg or ffprobe is missing or cannot run. It is no fault of the file.
type ToolError = ffmpeg.ToolError

// definition is a measure and the way to take it.
type definition struct {
	Measure
	version int      // raised whenever the same files would give another result
	tools   []string // the programs that it runs
	costly  []string // fields that cause work only when the caller mentions them
	labeled bool     // whether the result names its files
	take    func(ctx context.Context, files []File, wanted []string) (any, error)
}

// All lists the measures.
func All() []Measure {
	var all []Measure
	for _, def := range definitions() {
		all = append(all, def.Measure)
	}
	return all
}

func definitions() []definition {
	file := []string{"file"}
	return []definition{
		{
			Measure: Measure{"media", file, "The duration, width, height, fps, has_audio and has_video of a recording.", ffmpeg.Media{}},
			version: 1, tools: []string{"ffprobe"}, take: ofRecording(ffmpeg.MeasureMedia),
		},
		{
			Measure: Measure{"loudness", file, "The lufs, true_peak and range of a recording's sound, after EBU R 128.", ffmpeg.Loudness{}},
			version: 1, tools: []string{"ffmpeg", "ffprobe"}, take: ofRecording(ffmpeg.MeasureLoudness),
		},
		{
			Measure: Measure{"energy", file, "The sound's squared samples summed over time. energy(cut) / energy(raw) is the share of speech kept.", float64(0)},
			version: 1, tools: []string{"ffmpeg", "ffprobe"}, take: ofRecording(ffmpeg.MeasureEnergy),
		},
		{
			Measure: Measure{"subtitles", file, "The cues, max_cps, mean_cps, overlaps and longest_line of an SRT, WebVTT or ASS file.", Subtitles{}},
			version: 1, costly: []string{"cues"}, take: ofText(measureSubtitles),
		},
		{
			Measure: Measure{"table", file, "The rows, null_rate, duplicate_rate and outlier_rate of a CSV or TSV file, and the same under columns.", Table{}},
			version: 1, costly: []string{"duplicate_rate", "outlier_rate", "columns"}, take: ofText(measureTable),
		},
		{
			Measure: Measure{"lost_edits", []string{"before", "after", "final"}, "A finding for each correction from before to after whose passage stands uncorrected in final.", []contracts.Finding(nil)},
			version: 1, labeled: true, take: measureLostEdits,
		},
	}
}

// wanted picks the costly fields that a caller who mentions these fields needs. Nil stands for all.
func (d definition) wanted(fields []string) []string {
	return slices.DeleteFunc(slices.Clone(d.costly), func(field string) bool {
		return fields != nil && !slices.Contains(fields, field)
	})
}

func ofRecording[T any](take func(context.Context, string) (T, error)) func(context.Context, []File, []string) (any, error) {
	return func(ctx context.Context, files []File, _ []string) (any, error) {
		result, err := take(ctx, files[0].Path)
		return result, files[0].blame(err)
	}
}

func ofText[T any](take func(io.Reader, []string) (T, error)) func(context.Context, []File, []string) (any, error) {
	return func(ctx context.Context, files []File, wanted []string) (any, error) {
		return read(ctx, files[0], func(r io.Reader) (T, error) { return take(r, wanted) })
	}
}

// read gives parse the file's bytes until ctx ends.
func read[T any](ctx context.Context, file File, parse func(io.Reader) (T, error)) (result T, err error) {
	f, err := os.Open(file.Path)
	if err != nil {
		return result, file.blame(err)
	}
	defer f.Close()
	defer context.AfterFunc(ctx, func() { f.Close() })()
	result, err = parse(f)
	if ctx.Err() != nil {
		return result, ctx.Err()
	}
	return result, file.blame(err)
}

// blame names the file in err as the user knows it, and not by where it is stored.
func (f File) blame(err error) error {
	if _, tool := errors.AsType[*ToolError](err); tool || err == nil {
		return err
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fmt.Errorf("%s: %w", f.Label, err)
}

package measure

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"baton/contracts"
	"baton/contracts/textfile"
	"baton/gates/measure/edits"
	"baton/gates/measure/subtitle"
)

// maxTranscript is some hundred hours of speech.
const maxTranscript = 16 << 20

// leadingTimes matches the "[00:00:01.000 --> 00:00:03.000]" that recognisers put before a line of plain text.
var leadingTimes = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\s*\[\d+:\d[\d:.,\s\->]*\]`) })

func measureLostEdits(ctx context.Context, files []File, _ []string) (any, error) {
	var texts [3][]textfile.Line
	for i, file := range files {
		var err error
		texts[i], err = read(ctx, file, func(r io.Reader) ([]textfile.Line, error) { return readTranscript(r, file.Path) })
		if err != nil {
			return nil, err
		}
	}
	losses, err := edits.Lost(ctx, texts[0], texts[1], texts[2])
	findings := []contracts.Finding{}
	for _, loss := range losses {
		findings = append(findings, contracts.Finding{
			Message: describeLoss(loss, files[1].Label, files[2].Label),
			File:    files[2].Label, Line: loss.Line, Kind: "lost_edit", Expected: loss.Expected, Actual: loss.Actual,
		})
	}
	return findings, err
}

// describeLoss quotes the passage from the corrected text, so that a finding stays the same when a round moves the cuts.
func describeLoss(loss edits.Loss, after, final string) string {
	expected, actual := textfile.Quote(loss.Expected), textfile.Quote(loss.Actual)
	switch {
	case loss.Actual == "":
		return fmt.Sprintf("%s lacks %s, which %s put in: %q", final, expected, after, loss.Passage)
	case loss.Expected == "":
		return fmt.Sprintf("%s still has %s, which %s took out: %q", final, actual, after, loss.Passage)
	}
	return fmt.Sprintf("%s says %s where %s corrected it to %s: %q", final, actual, after, expected, loss.Passage)
}

// readTranscript returns the lines of a text, or the lines that subtitles show.
func readTranscript(r io.Reader, name string) ([]textfile.Line, error) {
	data, err := io.ReadAll(io.LimitReader(r, maxTranscript+1))
	if err != nil {
		return nil, err
	}
	if len(data) > maxTranscript {
		return nil, fmt.Errorf("is past the limit of %d MiB for lost_edits, which takes text or subtitles", maxTranscript>>20)
	}
	var lines []textfile.Line
	err = subtitle.Read(bytes.NewReader(data), func(cue subtitle.Cue) error {
		lines = append(lines, cue.Text...)
		return nil
	})
	namedAsSubtitles := slices.Contains([]string{".srt", ".vtt", ".ass", ".ssa"}, strings.ToLower(filepath.Ext(name)))
	if !errors.Is(err, subtitle.ErrUnknownFormat) || namedAsSubtitles {
		return lines, err
	}
	for line, err := range textfile.Lines(bytes.NewReader(data)) {
		if err != nil {
			return nil, err
		}
		line.Text = line.Text[len(leadingTimes().FindString(line.Text)):]
		lines = append(lines, line)
	}
	return lines, nil
}

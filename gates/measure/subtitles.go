package measure

import (
	"cmp"
	"errors"
	"io"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/rivo/uniseg"

	"baton/contracts/textfile"
	"baton/gates/measure/subtitle"
)

// Subtitles is the result of the measure subtitles.
type Subtitles struct {
	Cues        []Cue   `json:"cues,omitempty" cty:"cues"`
	MaxCPS      float64 `json:"max_cps" cty:"max_cps"`
	MeanCPS     float64 `json:"mean_cps" cty:"mean_cps"` // all characters over all the cues' time
	Overlaps    int     `json:"overlaps" cty:"overlaps"` // cues that start while another is shown
	LongestLine int     `json:"longest_line" cty:"longest_line"`
}

// Cue is one subtitle, with its times in seconds.
type Cue struct {
	Start float64 `json:"start" cty:"start"`
	End   float64 `json:"end" cty:"end"`
	Text  string  `json:"text" cty:"text"`
	CPS   float64 `json:"cps" cty:"cps"`
}

type interval struct{ start, end time.Duration }

func measureSubtitles(r io.Reader, wanted []string) (Subtitles, error) {
	var (
		result        Subtitles
		intervals     []interval
		allCharacters int
		allMillis     int64
	)
	err := subtitle.Read(r, func(cue subtitle.Cue) error {
		characters := 0
		var lines []string
		for _, line := range cue.Text {
			n := countCharacters(line.Text)
			characters += n
			result.LongestLine = max(result.LongestLine, n)
			lines = append(lines, line.Text)
		}
		text, millis := strings.Join(lines, "\n"), (cue.End - cue.Start).Milliseconds()
		switch {
		case characters == 0:
			return nil
		case millis == 0:
			return textfile.Errorf(cue.Line, "the cue %s has zero length, so nobody can read it; give it time or remove it", textfile.Quote(text))
		case millis < 0:
			return textfile.Errorf(cue.Line, "the cue %s ends before it starts", textfile.Quote(text))
		}
		cps := perSecond(characters, millis)
		result.MaxCPS = max(result.MaxCPS, cps)
		allCharacters, allMillis = allCharacters+characters, allMillis+millis
		intervals = append(intervals, interval{cue.Start, cue.End})
		if slices.Contains(wanted, "cues") {
			result.Cues = append(result.Cues, Cue{Start: seconds(cue.Start), End: seconds(cue.End), Text: text, CPS: cps})
		}
		return nil
	})
	if err != nil {
		return Subtitles{}, err
	}
	if len(intervals) == 0 {
		return Subtitles{}, errors.New("has no cue with text, so there is no reading speed to judge")
	}
	result.MeanCPS, result.Overlaps = perSecond(allCharacters, allMillis), countOverlaps(intervals)
	return result, nil
}

// perSecond and seconds round once only, so a figure that is exactly at a limit does not come out past it.
func perSecond(characters int, millis int64) float64 {
	return float64(characters) * 1000 / float64(millis)
}

func seconds(d time.Duration) float64 { return float64(d.Milliseconds()) / 1000 }

// countCharacters counts the graphemes that leave a mark.
func countCharacters(text string) int {
	visible := func(r rune) bool { return !unicode.IsSpace(r) && !unicode.In(r, unicode.Cf, unicode.Cc) }
	count, state := 0, -1
	for text != "" {
		var grapheme string
		grapheme, text, _, state = uniseg.FirstGraphemeClusterInString(text, state)
		if strings.ContainsFunc(grapheme, visible) {
			count++
		}
	}
	return count
}

func countOverlaps(intervals []interval) int {
	slices.SortFunc(intervals, func(a, b interval) int { return cmp.Compare(a.start, b.start) })
	count, shownUntil := 0, time.Duration(0)
	for _, each := range intervals {
		if each.start < shownUntil {
			count++
		}
		shownUntil = max(shownUntil, each.end)
	}
	return count
}

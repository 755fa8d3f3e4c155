// Package subtitle reads SRT, WebVTT and ASS files, keeping the line that each piece of text stands on.
package subtitle

import (
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"baton/contracts/textfile"
)

// Cue is text that is shown for a time.
type Cue struct {
	Line       int // of its times
	Start, End time.Duration
	Text       []textfile.Line // as shown: no markup and no blank lines
}

// ErrUnknownFormat says that a file does not start as subtitles do.
var ErrUnknownFormat = errors.New(`is not SRT, WebVTT or ASS: it starts with neither "WEBVTT", "[Script Info]" nor times like "00:00:01,000 --> 00:00:02,500"`)

// parser takes a file line by line.
type parser interface {
	line(textfile.Line) error
	end() error
}

// Read calls visit with each cue that has text, in the file's order. The content decides the format.
func Read(r io.Reader, visit func(Cue) error) error {
	emit := func(cue Cue) error {
		if len(cue.Text) == 0 {
			return nil
		}
		return visit(cue)
	}
	var p parser
	numbered := false // whether an SRT cue's number has been passed
	for line, err := range textfile.Lines(r) {
		if err != nil {
			return err
		}
		switch text := strings.TrimSpace(line.Text); {
		case p != nil:
		case text == "":
			continue
		case strings.HasPrefix(text, "WEBVTT"):
			p = &vttParser{emit: emit, skipping: true}
		case strings.EqualFold(text, "[Script Info]") || strings.EqualFold(text, "[Events]"):
			p = &assParser{emit: emit}
		case looksLikeTimes(text):
			p = &srtParser{emit: emit}
		case isNumber(text) && !numbered:
			numbered = true
			continue
		default:
			return ErrUnknownFormat
		}
		if err := p.line(line); err != nil {
			return err
		}
	}
	if p == nil {
		if numbered {
			return ErrUnknownFormat
		}
		return nil
	}
	return p.end()
}

// show adds text, in which markup has already become line breaks or nothing.
func (c *Cue) show(line int, text string) {
	for part := range strings.SplitSeq(text, "\n") {
		if part = strings.TrimSpace(part); part != "" {
			c.Text = append(c.Text, textfile.Line{Number: line, Text: part})
		}
	}
}

func isNumber(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }

// looksLikeTimes is generous, so that mistyped times are reported and not counted as text.
func looksLikeTimes(text string) bool {
	return strings.Contains(text, ":") && patterns().times.MatchString(text)
}

// parseTimes starts a cue from a line such as "00:00:01,000 --> 00:00:02,500 align:left".
func parseTimes(line textfile.Line) (Cue, error) {
	from, rest, _ := strings.Cut(line.Text, "-->")
	start, startOK := parseTime(from)
	end, endOK := parseTime(append(strings.Fields(rest), "")[0])
	if !startOK || !endOK {
		return Cue{}, textfile.Errorf(line.Number, `cannot read the times %s; write them like "00:00:01,000 --> 00:00:02,500"`, textfile.Quote(line.Text))
	}
	return Cue{Line: line.Number, Start: start, End: end}, nil
}

// parseTime reads [hours:]minutes:seconds[.fraction], with a point or a comma.
func parseTime(text string) (time.Duration, bool) {
	clock, fraction, hasFraction := strings.Cut(strings.Replace(strings.TrimSpace(text), ",", ".", 1), ".")
	parts := strings.Split(clock, ":")
	if len(parts) < 2 || len(parts) > 3 || hasFraction && !isNumber(fraction) ||
		slices.ContainsFunc(parts, func(part string) bool { return !isNumber(part) || len(part) > 4 }) {
		return 0, false
	}
	seconds := 0
	for _, part := range parts {
		n, _ := strconv.Atoi(part)
		seconds = seconds*60 + n
	}
	// "01,1000" is a rounding slip for "02,000" or a finer fraction: there is no telling which.
	if fraction == "1000" {
		return 0, false
	}
	milliseconds, _ := strconv.Atoi((fraction + "000")[:3])
	return time.Duration(seconds*1000+milliseconds) * time.Millisecond, true
}

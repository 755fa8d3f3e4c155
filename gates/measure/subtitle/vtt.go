package subtitle

import (
	"slices"
	"strings"

	"baton/contracts/textfile"
)

type vttParser struct {
	emit     func(Cue) error
	cue      Cue
	inCue    bool
	skipping bool          // in the header, a note, a style or a region
	name     textfile.Line // the first line of a block, which times must follow
}

func (p *vttParser) line(line textfile.Line) error {
	padding := line.Text != "" && line.Number == p.cue.Line+1
	line.Text = strings.TrimSpace(line.Text)
	switch {
	case looksLikeTimes(line.Text):
		err := p.emit(p.cue)
		if err == nil {
			p.cue, err = parseTimes(line)
		}
		p.inCue, p.skipping, p.name = true, false, textfile.Line{}
		return err
	case p.name.Number != 0:
		return p.strayText()
	case line.Text == "":
		// Automatic captions put a line that holds one space between a cue's times and its text.
		p.inCue, p.skipping = p.inCue && padding, false
	case p.inCue:
		p.cue.show(line.Number, stripTags(line.Text, patterns().vttMarkup))
	case p.skipping || slices.Contains([]string{"WEBVTT", "NOTE", "STYLE", "REGION"}, strings.Fields(line.Text)[0]):
		p.skipping = true
	default:
		p.name = line
	}
	return nil
}

func (p *vttParser) strayText() error {
	return textfile.Errorf(p.name.Number, "%s belongs to no cue; remove the blank line above it, or give it times", textfile.Quote(p.name.Text))
}

func (p *vttParser) end() error {
	if p.name.Number != 0 {
		return p.strayText()
	}
	return p.emit(p.cue)
}

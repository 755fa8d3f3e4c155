package subtitle

import (
	"strings"

	"baton/contracts/textfile"
)

// srtParser ends a cue at the next cue's times, since blank lines between cues go missing and turn up inside them.
type srtParser struct {
	emit       func(Cue) error
	cue        Cue
	afterBlank bool
	number     textfile.Line // digits that are the next cue's number if times follow, and otherwise text
	numberLone bool          // whether a blank line came before them
}

func (p *srtParser) line(line textfile.Line) error {
	line.Text = strings.TrimSpace(line.Text)
	afterBlank := p.afterBlank
	p.afterBlank = line.Text == ""
	switch {
	case line.Text == "":
		if !p.numberLone {
			p.showNumber()
		}
	case looksLikeTimes(line.Text):
		p.number, p.numberLone = textfile.Line{}, false
		err := p.emit(p.cue)
		if err == nil {
			p.cue, err = parseTimes(line)
		}
		return err
	case p.numberLone:
		return p.missingTimes()
	case isNumber(line.Text):
		p.showNumber()
		p.number, p.numberLone = line, afterBlank
	default:
		p.showNumber()
		p.cue.show(line.Number, expandEscapes(stripTags(line.Text, patterns().srtMarkup)))
	}
	return nil
}

func (p *srtParser) showNumber() {
	p.cue.show(p.number.Number, p.number.Text)
	p.number = textfile.Line{}
}

func (p *srtParser) missingTimes() error {
	return textfile.Errorf(p.number.Number, `cue %s has no times; the next line should be like "00:00:01,000 --> 00:00:02,500"`, p.number.Text)
}

func (p *srtParser) end() error {
	if p.numberLone {
		return p.missingTimes()
	}
	p.showNumber()
	return p.emit(p.cue)
}

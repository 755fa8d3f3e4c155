package subtitle

import (
	"slices"
	"strings"

	"baton/contracts/textfile"
)

type assParser struct {
	emit   func(Cue) error
	events bool     // whether this is the [Events] section
	format []string // the names of an event's fields
}

func (p *assParser) line(line textfile.Line) error {
	text := strings.TrimSpace(line.Text)
	if strings.HasPrefix(text, "[") && strings.HasSuffix(text, "]") {
		p.events = strings.EqualFold(text, "[Events]")
		return nil
	}
	kind, value, _ := strings.Cut(text, ":")
	switch kind = strings.ToLower(kind); {
	case kind == "dialogue":
		return p.dialogue(line.Number, value)
	case !p.events || text == "" || strings.HasPrefix(text, ";"):
	case kind == "format":
		p.format = strings.Split(strings.ToLower(strings.Join(strings.Fields(value), "")), ",")
		if !slices.Contains(p.format, "start") || !slices.Contains(p.format, "end") || p.format[len(p.format)-1] != "text" {
			return textfile.Errorf(line.Number, "the Format of events must name Start and End, and end with Text")
		}
	case !slices.Contains([]string{"comment", "picture", "sound", "movie", "command"}, kind):
		return textfile.Errorf(line.Number, `%s is not an event; inside a Dialogue line, write a line break as \N`, textfile.Quote(text))
	}
	return nil
}

func (p *assParser) dialogue(line int, value string) error {
	if p.format == nil {
		p.format = []string{"layer", "start", "end", "style", "name", "marginl", "marginr", "marginv", "effect", "text"}
	}
	fields := strings.SplitN(value, ",", len(p.format))
	if len(fields) < len(p.format) {
		return textfile.Errorf(line, "the Dialogue has %d fields where its Format has %d", len(fields), len(p.format))
	}
	from, to := fields[slices.Index(p.format, "start")], fields[slices.Index(p.format, "end")]
	start, startOK := parseTime(from)
	end, endOK := parseTime(to)
	if !startOK || !endOK {
		return textfile.Errorf(line, `cannot read the times %s and %s; write them like "0:00:01.50"`, textfile.Quote(from), textfile.Quote(to))
	}
	cue := Cue{Line: line, Start: start, End: end}
	cue.show(line, stripOverrides(fields[len(fields)-1]))
	return p.emit(cue)
}

func (p *assParser) end() error { return nil }

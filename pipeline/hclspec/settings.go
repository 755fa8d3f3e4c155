package hclspec

import (
	"slices"
	"strings"
	"time"

	"github.com/zclconf/go-cty/cty"

	"baton/pipeline"
	"baton/pipeline/hclspec/suggest"
	"baton/pipeline/hclspec/values"
)

// settings reads the attributes of a block that are known before it runs, as they are for an evaluation's instance.
// One that is null or unknown counts as not set.
type settings struct {
	ev *evaluation
	b  *body
}

func (ev *evaluation) settings(b *body) settings { return settings{ev, b} }

// settings compiles all the settings of a block, and of the single blocks within it.
func (l *loader) settings(b *body) settings {
	for _, spec := range b.spec.Attributes {
		if spec.IsSetting() {
			l.compileSetting(b, spec.Name)
		}
	}
	for _, nested := range b.blocks {
		if nested.spec.Single {
			b.varies = l.settings(nested).b.varies || b.varies
		}
	}
	return l.probe().settings(b)
}

// settingsNamed compiles one setting that is needed ahead of the others.
func (l *loader) settingsNamed(b *body, name string) settings {
	l.compileSetting(b, name)
	return l.probe().settings(b)
}

func (l *loader) compileSetting(b *body, name string) {
	if !b.has(name) || b.settings[name] != nil {
		return
	}
	a := l.attribute(b, name)
	if a.fixed = l.settle(a); b.settings == nil {
		b.settings = map[string]*attribute{}
	}
	b.settings[name], b.varies = a, b.varies || a.varies
}

func (s settings) value(name string) cty.Value {
	if a := s.b.settings[name]; a != nil && !a.varies {
		return a.fixed
	}
	return s.ev.value(s.b.settings[name])
}

func (s settings) errorf(name, summary, detail string, args ...any) {
	s.ev.errorf(s.b.rangeOf(name), summary, detail, args...)
}

func (s settings) blocksOf(kind string) (nested []settings) {
	for _, b := range s.b.blocksOf(kind) {
		nested = append(nested, s.ev.settings(b))
	}
	return nested
}

func (s settings) text(name string) (string, bool) {
	if v := s.value(name); isSet(v) {
		return v.AsString(), true
	}
	return "", false
}

// choice reads one of a few words. The first is the default.
func (s settings) choice(name string, words ...string) string {
	word, ok := s.text(name)
	if !ok {
		return words[0]
	}
	if last := len(words) - 1; !slices.Contains(words, word) {
		s.errorf(name, "Invalid "+name, `It is "%s" or %q.%s`, strings.Join(words[:last], `", "`), words[last], suggest.Hint(word, "", words))
	}
	return word
}

func (s settings) texts(name string) []string { return textsOf(s.value(name)) }

func (s settings) flag(name string, otherwise bool) bool {
	if v := s.value(name); isSet(v) {
		return v.True()
	}
	return otherwise
}

func (s settings) count(name string, otherwise int) int {
	if v := s.value(name); isSet(v) {
		return int(values.Int(v))
	}
	return otherwise
}

func (s settings) duration(name string, otherwise time.Duration) time.Duration {
	if v := s.value(name); isSet(v) {
		return time.Duration(values.Int(v))
	}
	return otherwise
}

// statuses reads a list of exit statuses, and gives advice on an empty one.
func (s settings) statuses(name, advice string) (statuses []int) {
	list := s.value(name)
	if !isSet(list) {
		return nil
	}
	for _, status := range list.AsValueSlice() {
		statuses = append(statuses, int(values.Int(status)))
	}
	if len(statuses) == 0 {
		s.errorf(name, "Empty "+name, "%s", advice)
	}
	return statuses
}

func (s settings) budget() (budget pipeline.Budget) {
	for _, nested := range s.blocksOf("budget") {
		if !nested.b.has("time") && !nested.b.faulty {
			nested.errorf("time", "Empty budget", `It bounds nothing. Write time = "30m" or the like, or remove it.`)
		}
		budget.Time, budget.Open = nested.duration("time", 0), !nested.value("time").IsKnown()
	}
	return budget
}

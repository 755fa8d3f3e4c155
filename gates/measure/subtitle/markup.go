package subtitle

import (
	"html"
	"regexp"
	"strings"
	"sync"
)

type patternSet struct{ times, lineBreak, srtMarkup, vttMarkup, entity, drawing *regexp.Regexp }

var patterns = sync.OnceValue(func() patternSet {
	const (
		ruby      = `<r[tp]\b[^<>]*>.*?(</r[tp]>|</ruby>)` // a reading aid above the text, not more text
		overrides = `\{\\[^{}]*\}`
		clock     = `-?\d+:\d+(:\d+)?([,.:]\d+)?`
	)
	return patternSet{
		times:     regexp.MustCompile(`^(` + clock + `\s*-->|[^\s\[]*\s*-->\s*` + clock + `|\d+:\d+:\d+[,.]\d+[\s\-–—>→]+\d+:\d+|\d+:\d+:\d+[,.]\d+[\s\-]*$)`),
		lineBreak: regexp.MustCompile(`(?i)<br\s*/?>`),
		// SRT has no escapes, so only known tags are markup: "a <b and c> d" is rare, "x < y" and "<laughs>" are not.
		srtMarkup: regexp.MustCompile(`(?i)` + ruby + `|` + overrides + `|<\d+:[\d:.,]+>|</?(i|b|u|s|c|v|em|strong|font|span|lang|ruby)([ .][^<>]*)?>`),
		vttMarkup: regexp.MustCompile(ruby + `|` + overrides + `|</?\w[^<>]*>`),
		entity:    regexp.MustCompile(`&#?\w+;`),
		drawing:   regexp.MustCompile(`\\p(\d+)`),
	}
})

// stripTags leaves what a player shows of a line of SRT or WebVTT.
func stripTags(text string, markup *regexp.Regexp) string {
	if strings.ContainsAny(text, "<{") {
		text = markup.ReplaceAllString(patterns().lineBreak.ReplaceAllString(text, "\n"), "")
	}
	if strings.Contains(text, "&") {
		text = patterns().entity.ReplaceAllStringFunc(text, html.UnescapeString)
	}
	return text
}

// stripOverrides leaves what a player shows of an ASS event.
func stripOverrides(text string) string {
	var shown strings.Builder
	drawing := false // from {\p1} to {\p0}, the text is the outline of a shape
	for text != "" {
		before, rest, _ := strings.Cut(text, "{")
		block, after, closed := strings.Cut(rest, "}")
		if !closed {
			before = text
		}
		if !drawing {
			shown.WriteString(before)
		}
		for _, match := range patterns().drawing.FindAllStringSubmatch(block, -1) {
			drawing = strings.Trim(match[1], "0") != ""
		}
		text = after
	}
	return strings.ReplaceAll(expandEscapes(shown.String()), `\n`, " ")
}

// expandEscapes handles ASS's line break and hard space, which players also honour in SRT.
func expandEscapes(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text, `\N`, "\n"), `\h`, " ")
}

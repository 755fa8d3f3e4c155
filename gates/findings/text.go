package findings

import (
	"bytes"
	"io"
	"regexp"
	"strings"
	"sync"
	"unicode"

	encoding "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	messageBytes = 2000
	fieldBytes   = 500
	ellipsis     = "…"
	escape       = '\x1b'
)

// decoded drops a byte-order mark, and reads UTF-16 when the mark says so.
func decoded(r io.Reader) io.Reader {
	return transform.NewReader(r, encoding.BOMOverride(transform.Nop))
}

// tidy makes text valid UTF-8 of at most limit bytes, with nothing in it that a terminal would act on.
func tidy(text string, limit int) string {
	text = strings.TrimSpace(strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, string(stripColour([]byte(text)))))
	if len(text) > limit {
		return strings.ToValidUTF8(text[:limit-len(ellipsis)], "") + ellipsis
	}
	return text
}

// stripColour removes terminal escape sequences in place: it runs on every line of a log, so it must not allocate.
func stripColour(text []byte) []byte {
	end := bytes.IndexByte(text, escape)
	if end < 0 {
		return text
	}
	for i := end; i < len(text); {
		if text[i] == escape {
			i += sequenceLength(text[i:])
			continue
		}
		text[end] = text[i]
		end, i = end+1, i+1
	}
	return text[:end]
}

// sequenceLength measures the ECMA-48 sequence that text starts with.
func sequenceLength(text []byte) int {
	i, lastParameter := 1, byte('/')
	switch {
	case len(text) > 1 && text[1] == ']': // a link or a title, up to a bell or to the sequence that ends it
		if end := bytes.IndexAny(text[1:], "\a\x1b\n"); end >= 0 {
			if text[1+end] == '\a' {
				end++
			}
			return 1 + end
		}
		return len(text)
	case len(text) > 1 && text[1] == '[':
		i, lastParameter = 2, '?'
	}
	for i < len(text) && text[i] >= ' ' && text[i] <= lastParameter {
		i++
	}
	if i < len(text) && text[i] > lastParameter && text[i] <= '~' {
		i++
	}
	return i
}

// volatile matches what differs between two runs of one failure; the groups are what stays.
// Durations go only where a test runner is known to print them: elsewhere "34.57s" may be the very finding.
var volatile = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)` + strings.Join([]string{
		`^\[?\d{4}[-/]\d\d[-/]\d\d[T ]\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d)?\]?:? +`, // a log's time stamp
		` (?:at|@) 0x[0-9a-f]{8,}([>\]])`,                                              // an address, from Python or ffmpeg
		`^(\s*--- (?:FAIL|PASS|SKIP): .*) \([\d.]+s\)$`,                                // go test
		`^((?:ok|FAIL)\s+\S+)\s+[\d.]+s$`,                                              // go test
		`^=* ?(\d+ (?:failed|passed|errors?)\b.*) in [\d.]+s(?: \([\d:]+\))?(?: =+)?$`, // pytest
		`^(Ran \d+ tests?) in [\d.]+s$`,                                                // unittest
		`^(test result: .*); finished in [\d.]+s$`,                                     // cargo
		`^(\s*[✓✔✕✖×] .*?) \(?[\d.]+ ?ms\)?$`,                                          // jest, vitest, node
		`^\s*(?:Time: {2,}|Start at {2}|Duration {2}|[#ℹ] duration_ms )\d.*$`,          // the same
	}, "|"))
})

// steady leaves out of text what would make the same finding look new in the next round.
func steady(text string) string {
	return volatile().ReplaceAllString(text, "$1$2$3$4$5$6$7")
}

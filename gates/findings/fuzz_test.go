package findings

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func checkBounds(t *testing.T, found []finding) {
	t.Helper()
	if len(found) > Limit+1 {
		t.Fatalf("%d findings", len(found))
	}
	for _, f := range found {
		if f.Message == "" || len(f.Message) > messageBytes || f.Line < 0 ||
			max(len(f.File), len(f.Kind), len(f.Expected), len(f.Actual)) > fieldBytes {
			t.Fatalf("out of bounds: %#v", f)
		}
		if text := f.Message + f.File + f.Kind + f.Expected + f.Actual; !utf8.ValidString(text) || strings.ContainsAny(text, "\x00\x1b\r\u009b") {
			t.Fatalf("not safe to print: %#v", f)
		}
	}
}

func FuzzFindings(f *testing.F) {
	for _, report := range reports {
		f.Add(report.text)
	}
	for _, log := range logs {
		f.Add(log.text)
	}
	f.Add(`{"version": "2.1.0", "runs": [{"originalUriBaseIds": {"A": {"uri": "a/", "uriBaseId": "A"}},
		"results": [{"locations": [{"physicalLocation": {"artifactLocation": {"uri": "b", "uriBaseId": "A"}}}]}]}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		checkBounds(t, FromOutput(strings.NewReader(text)))
		found, err := FromReport(strings.NewReader(text))
		if err != nil && found != nil {
			t.Fatalf("findings beside the error %v", err)
		}
		checkBounds(t, found)
	})
}

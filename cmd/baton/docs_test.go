package main

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/bmatcuk/doublestar/v4"

	"baton/contracts/store/storetest"
)

func TestSamplesInTheDocsAreValid(t *testing.T) {
	t.Parallel()
	pages, err := doublestar.Glob(os.DirFS("../.."), "{README.md,docs/*.md,examples/*/README.md}")
	storetest.Must(t, err)
	fenced := regexp.MustCompile("(?ms)^[ \t]*```hcl[ \t]*\n(.*?)^[ \t]*```")
	hasPipeline := regexp.MustCompile(`(?m)^\s*pipeline "`)
	samples := 0
	for _, page := range pages {
		text := storetest.Read(t, "../../"+page)
		for _, match := range fenced.FindAllStringSubmatchIndex(text, -1) {
			samples++
			sample, linesAbove := text[match[2]:match[3]], strings.Count(text[:match[2]], "\n")
			if !hasPipeline.MatchString(sample) {
				sample += "pipeline \"sample\" {}\n"
			}
			t.Run(fmt.Sprintf("%s:%d", page, linesAbove), func(t *testing.T) {
				// Blank lines make an error's line number that of the page.
				newProject(t, strings.Repeat("\n", linesAbove)+sample).launch("baton", "validate").wantStatus(0)
			})
		}
	}
	if samples == 0 {
		t.Fatal("no sample was found")
	}
}

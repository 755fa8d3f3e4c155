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
	whole := func(sample string) string {
		if hasPipeline.MatchString(sample) {
			return sample
		}
		return sample + "pipeline \"sample\" {}\n"
	}
	// A sample that begins with the path of its file is there for the page's others to use as a module.
	placed := regexp.MustCompile(`\A# (\S+/baton\.hcl)\n`)
	samples := 0
	for _, page := range pages {
		text := storetest.Read(t, "../../"+page)
		modules := map[string]string{}
		for _, match := range fenced.FindAllStringSubmatch(text, -1) {
			if path := placed.FindStringSubmatch(match[1]); path != nil {
				modules[path[1]] = whole(match[1])
			}
		}
		for _, match := range fenced.FindAllStringSubmatchIndex(text, -1) {
			samples++
			sample, linesAbove := text[match[2]:match[3]], strings.Count(text[:match[2]], "\n")
			sample = whole(sample)
			t.Run(fmt.Sprintf("%s:%d", page, linesAbove), func(t *testing.T) {
				// Blank lines make an error's line number that of the page.
				p := newProject(t, strings.Repeat("\n", linesAbove)+sample)
				for path, module := range modules {
					p.write(path, module)
				}
				p.launch("baton", "validate").wantStatus(0)
			})
		}
	}
	if samples == 0 {
		t.Fatal("no sample was found")
	}
}

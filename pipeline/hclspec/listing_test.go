package hclspec_test

import (
	"strings"
	"testing"

	"baton/pipeline/hclspec"
)

func TestFilesListedBeforeTheStageThatBringsThem(t *testing.T) {
	const fetch = `stage "fetch" {
  output "got" {
    dir     = "got"
    publish = "out/got"
  }
  run = "fetch ${output.got}"
}
`
	stage := func(name, forEach, after string) string {
		return `stage "` + name + `" {` + "\nfor_each = " + forEach + "\nafter = [" + after + "]\nrun = \"true\"\n}\n"
	}
	const inbox = `fileset("inbox/*")`
	module := header + `variable "files" {}` + "\n" + `stage "fetch" { run = "true" }` + "\n" + stage("w", "var.files", "stage.fetch")
	for name, c := range map[string]struct {
		text  string
		warns bool
	}{
		"directly":        {stage("w", inbox, "stage.fetch"), true},
		"through a local": {"locals { files = " + inbox + " }\n" + stage("w", "local.files", "stage.fetch"), true},
		"in a module":     {"module \"m\" {\nsource = \"m\"\nvars = { files = " + inbox + " }\n}", true},
		"as advised":      {stage("w", `fileset("${stage.fetch.got}/*")`, "stage.fetch"), false},
		"with no files":   {stage("w", `["a"]`, "stage.fetch"), false},
		"the same files":  {stage("v", inbox, "") + stage("w", inbox, "stage.v[each.key]"), false},
	} {
		def, report := hclspec.Load(hclspec.Options{Dir: project(t, fetch+c.text, "inbox/a", "a", "m/baton.hcl", module)})
		got := strings.Join(messages(report), "\n")
		if def == nil || c.warns != strings.Contains(got, `for_each = fileset("${stage.fetch.OUTPUT}/*")`) {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

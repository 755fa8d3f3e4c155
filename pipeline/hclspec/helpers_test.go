package hclspec_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"baton/gates/measure"
	"baton/pipeline"
	"baton/pipeline/hclspec"
)

const header = "pipeline \"test\" {}\n"

// project writes a definition, with a pipeline block if it has none, and files given as name and content in turn.
func project(t testing.TB, definition string, files ...string) string {
	t.Helper()
	if !strings.Contains(definition, `pipeline "`) {
		definition += "\n" + header
	}
	dir := t.TempDir()
	write(t, dir, append(files, "baton.hcl", definition)...)
	return dir
}

func write(t testing.TB, dir string, files ...string) {
	t.Helper()
	for i := 0; i < len(files); i += 2 {
		path := filepath.Join(dir, files[i])
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(files[i+1]), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

func load(t testing.TB, opts hclspec.Options) *pipeline.Definition {
	t.Helper()
	def, report := hclspec.Load(opts)
	if def == nil {
		t.Fatal(strings.Join(messages(report), "\n"))
	}
	return def
}

func loadText(t testing.TB, definition string, files ...string) *pipeline.Definition {
	t.Helper()
	return load(t, hclspec.Options{Dir: project(t, definition, files...)})
}

func messages(report hclspec.Report) []string {
	var texts []string
	for _, diag := range report.Diagnostics {
		place := ""
		if diag.Subject != nil {
			place = fmt.Sprintf("%s:%d: ", diag.Subject.Filename, diag.Subject.Start.Line)
		}
		texts = append(texts, place+diag.Summary+": "+diag.Detail)
	}
	return texts
}

// world holds results by the names of their outputs. Any other output counts as skipped.
type world struct {
	results map[string]string
	figures map[string]string // JSON, by measure; without one the real measure is taken
	fault   error

	mu    sync.Mutex
	asked []asked
}

type asked struct {
	Name   string
	Files  []measure.File
	Fields []string
}

// results stores contents under names that tell nothing of their kind, as the store does.
func results(t testing.TB, outputs ...string) *world {
	w, dir := &world{results: map[string]string{}}, t.TempDir()
	for i := 0; i < len(outputs); i += 2 {
		write(t, dir, fmt.Sprint(i), outputs[i+1])
		w.results[outputs[i]] = filepath.Join(dir, fmt.Sprint(i))
	}
	return w
}

func (w *world) Output(ref pipeline.OutputRef) (string, bool) {
	path, ok := w.results[ref.String()]
	return path, ok
}

func (w *world) Measure(_ context.Context, name string, files []measure.File, fields []string) (json.RawMessage, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.asked = append(w.asked, asked{name, files, fields})
	return json.RawMessage(w.figures[name]), w.fault
}

func resolve(t testing.TB, def *pipeline.Definition, stage string, w *world, fixes ...pipeline.AppliedFix) *pipeline.StageTask {
	t.Helper()
	task, err := def.Evaluator.Stage(t.Context(), pipeline.StageAddress(stage), fixes, w)
	if err != nil {
		t.Fatal(err)
	}
	return task
}

func observe(t testing.TB, def *pipeline.Definition, check, stdout string, w *world) *pipeline.Observation {
	t.Helper()
	observation, err := def.Evaluator.Observe(t.Context(), def.Gates[0].Addr, check, stdout, w)
	if err != nil {
		t.Fatal(err)
	}
	return observation
}

func ref(stage, output string) pipeline.OutputRef {
	return pipeline.OutputRef{Stage: pipeline.StageAddress(stage), Output: output}
}

func equal[T any](t testing.TB, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

func wantError(t testing.TB, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got error %v, want one with %q", err, part)
		}
	}
}

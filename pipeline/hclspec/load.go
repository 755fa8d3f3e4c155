// Package hclspec reads a pipeline's HCL files into a pipeline.Definition, and evaluates its expressions during a run.
//
// Loading evaluates every expression once. What only a run can tell stands in as an unknown value, so the code that
// checks a definition is the code that later runs it.
package hclspec

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/hcl/v2"

	"baton/pipeline"
	"baton/pipeline/hclspec/expr"
	"baton/pipeline/hclspec/suggest"
)

// Options say which pipeline to load, and with what values.
type Options struct {
	Dir      string
	StateDir string   // default: .baton in Dir
	Vars     []string // each NAME=VALUE
	VarFiles []string
	Environ  []string // each NAME=VALUE
	// AllowUnset leaves unknown what is not at hand: a variable with no value, a file or
	// an environment variable that an expression reads. Such a definition is for inspection, not for a run.
	AllowUnset bool
	// Now is the time from which the ages of files are told. Default: the present.
	Now time.Time
	// ScheduledAt is the run's planned time. Default: Now.
	ScheduledAt time.Time
}

// Report holds a load's errors and warnings, sorted by place, and the text of the files that they point into.
// File names are relative to the pipeline's folder. A diagnostic about the command line has no Subject.
type Report struct {
	Diagnostics hcl.Diagnostics
	Files       map[string]*hcl.File
}

// Load reads and validates a pipeline. The definition is nil when the report has errors.
func Load(opts Options) (*pipeline.Definition, Report) {
	l := newLoader(opts)
	if top := l.parseFiles(); top != nil {
		l.load(top, opts)
	}
	l.maskDiagnostics()
	report := Report{Diagnostics: tidy(l.diags), Files: l.files}
	if report.Diagnostics.HasErrors() {
		return nil, report
	}
	return l.def, report
}

// loader holds what is needed only while a definition is read.
type loader struct {
	*program
	def   *pipeline.Definition
	files map[string]*hcl.File
	diags hcl.Diagnostics

	schedule  *scheduleBlock // nil with none
	stageList []*stageBlock  // in written order
	gateList  []*gateBlock
	resolving []*local         // the locals that wait for the one being resolved
	refused   []expr.Ref       // the references that are wrong, or stand in something that is
	schemas   map[string]error // how each schema file loaded
}

func newLoader(opts Options) *loader {
	l := &loader{
		program: &program{
			allowUnset: opts.AllowUnset,
			environ:    map[string]string{},
			variables:  map[string]*variable{},
			locals:     map[string]*local{},
			literals:   map[string]bool{},
			stages:     map[string]*stageBlock{},
			gates:      map[string]*gateBlock{},
		},
		files:   map[string]*hcl.File{},
		schemas: map[string]error{},
	}
	l.now = cmp.Or(opts.Now, time.Now())
	l.scheduledAt = cmp.Or(opts.ScheduledAt, l.now).Local()
	l.dir = l.absolute(opts.Dir)
	l.stateDir = l.absolute(cmp.Or(opts.StateDir, filepath.Join(l.dir, ".baton")))
	for _, entry := range opts.Environ {
		name, value, _ := strings.Cut(entry, "=")
		l.environ[name] = value
	}
	l.def = &pipeline.Definition{Dir: l.dir, Variables: map[string]string{}, Evaluator: l.program}
	l.declared = l.def
	return l
}

func (l *loader) absolute(path string) string {
	absolute, err := filepath.Abs(path)
	if err != nil {
		l.commandLineError("Cannot find the folder", "%s: %s.", path, err)
	}
	return absolute
}

// load declares every name first, so that order in the files never matters.
func (l *loader) load(top *body, opts Options) {
	l.declareVariables(top.blocksOf("variable"))
	l.declareLocals(top.blocksOf("locals"))
	l.declareStages(top.blocksOf("stage"))
	l.declareGates(top.blocksOf("gate"))
	l.declareSchedule(top.blocksOf("schedule"))

	l.assignVariables(opts)
	l.resolveLocals()
	l.validateVariables()
	l.decodePipeline(top.blocksOf("pipeline"))
	for _, stage := range l.stageList {
		l.decodeOutputs(stage)
	}
	l.probeLocals()
	for _, stage := range l.stageList {
		l.decodeStage(stage)
	}
	for _, gate := range l.gateList {
		l.decodeGate(gate)
	}
	l.decodeSchedule()
	l.decodeNotifies(top.blocksOf("notify"))

	l.checkParams()
	l.order()
	l.checkIrreversible()
	l.checkHandoffs()
	l.checkPublishing()
	l.warnUnused()
	l.def.Secrets = slices.Compact(slices.Sorted(slices.Values(l.def.Secrets)))
	l.def.Hidden = slices.Compact(slices.Sorted(slices.Values(l.def.Hidden)))
}

func (l *loader) errorf(at hcl.Range, summary, detail string, args ...any) {
	l.diags = append(l.diags, expr.Errorf(at, summary, detail, args...)...)
}

func (l *loader) warnf(at hcl.Range, summary, detail string, args ...any) {
	l.errorf(at, summary, detail, args...)
	l.diags[len(l.diags)-1].Severity = hcl.DiagWarning
}

func (l *loader) commandLineError(summary, detail string, args ...any) {
	l.diags = append(l.diags, &hcl.Diagnostic{Severity: hcl.DiagError, Summary: summary, Detail: fmt.Sprintf(detail, args...)})
}

// maxHints keeps a generated file with an error in every block from taking quadratic time.
const maxHints = 100

// hint suggests one of a map's keys.
func hint[V any](l *loader, given, prefix string, names map[string]V) string {
	if len(l.diags) > maxHints {
		return ""
	}
	return suggest.Hint(given, prefix, slices.Collect(maps.Keys(names)))
}

// tidy sorts diagnostics by place and drops repeats, which come of evaluating one expression for several users.
func tidy(diags hcl.Diagnostics) hcl.Diagnostics {
	for _, diag := range diags {
		diag.Expression, diag.EvalContext = nil, nil // HCL's printer would show values from them, secrets too
	}
	compare := func(a, b *hcl.Diagnostic) int {
		at, other := cmp.Or(a.Subject, &hcl.Range{}), cmp.Or(b.Subject, &hcl.Range{})
		return cmp.Or(cmp.Compare(at.Filename, other.Filename), at.Start.Byte-other.Start.Byte,
			cmp.Compare(a.Summary, b.Summary), cmp.Compare(a.Detail, b.Detail))
	}
	slices.SortFunc(diags, compare)
	return slices.CompactFunc(diags, func(a, b *hcl.Diagnostic) bool { return compare(a, b) == 0 })
}

func sourceOf(at hcl.Range) pipeline.Source {
	return pipeline.Source{File: at.Filename, Line: at.Start.Line}
}

// distinct drops repeats and keeps the order.
func distinct[T comparable](list []T) []T {
	if len(list) < 2 {
		return list
	}
	seen := make(map[T]bool, len(list))
	return slices.DeleteFunc(slices.Clone(list), func(element T) bool {
		repeated := seen[element]
		seen[element] = true
		return repeated
	})
}

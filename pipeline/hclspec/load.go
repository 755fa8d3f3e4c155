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

	"baton/contracts"
	"baton/pipeline"
	"baton/pipeline/hclspec/expr"
	"baton/pipeline/hclspec/suggest"
	"baton/stages/script"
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
	if l.declare() {
		l.load(opts)
	}
	l.maskDiagnostics()
	report := Report{Diagnostics: tidy(l.diags), Files: l.files}
	if report.Diagnostics.HasErrors() {
		return nil, report
	}
	return l.def, report
}

// loading holds what is needed only while a definition is read.
type loading struct {
	templates map[contracts.Digest]*script.Template
	def       *pipeline.Definition
	files     map[string]*hcl.File
	diags     hcl.Diagnostics
	folders   []*loader // the pipeline's and each module block's, callers first
}

// loader reads one folder.
type loader struct {
	*loading
	*program
	contents  *body
	schedule  *scheduleBlock // nil with none
	resolving []*local       // the locals that wait for the one being resolved
	refused   []expr.Ref     // the references that are wrong, or stand in something that is
}

func newLoader(opts Options) *loader {
	shared := &setup{allowUnset: opts.AllowUnset, environ: map[string]string{}, now: cmp.Or(opts.Now, time.Now())}
	shared.scheduledAt = cmp.Or(opts.ScheduledAt, shared.now).Local()
	for _, entry := range opts.Environ {
		name, value, _ := strings.Cut(entry, "=")
		shared.environ[name] = value
	}
	l := (&loading{files: map[string]*hcl.File{}, templates: map[contracts.Digest]*script.Template{}}).newFolder(shared)
	l.top, l.dir = l.program, l.absolute(opts.Dir)
	l.stateDir = l.absolute(cmp.Or(opts.StateDir, filepath.Join(l.dir, ".baton")))
	l.def = &pipeline.Definition{Dir: l.dir, Variables: map[string]string{}, Repeated: map[pipeline.Address]bool{}}
	return l
}

func (all *loading) newFolder(shared *setup) *loader {
	l := &loader{loading: all, program: &program{
		setup:     shared,
		variables: map[string]*variable{},
		locals:    map[string]*local{},
		literals:  map[string]bool{},
		blocks:    map[pipeline.Kind]map[string]*repeater{pipeline.KindStage: {}, pipeline.KindGate: {}, pipeline.KindModule: {}},
	}}
	l.declared = &scope{program: l.program}
	all.folders = append(all.folders, l)
	return l
}

func (l *loader) absolute(path string) string {
	absolute, err := filepath.Abs(path)
	if err != nil {
		l.commandLineError("Cannot find the folder", "%s: %s.", path, err)
	}
	return absolute
}

// declare notes every name of the folder and its modules, so that order in the files never matters.
// It gives false when some file could not be parsed.
func (l *loader) declare() bool {
	if l.contents = l.parseFiles(); l.contents == nil {
		return false
	}
	l.declareVariables(l.contents.blocksOf("variable"))
	l.declareLocals(l.contents.blocksOf("locals"))
	l.declareStages(l.contents.blocksOf("stage"))
	l.declareGates(l.contents.blocksOf("gate"))
	l.declareSchedule(l.contents.blocksOf("schedule"))
	return l.declareModules(l.contents.blocksOf("module"))
}

// load takes each step in every folder before the next, since expressions reach across the bounds of modules.
func (l *loader) load(opts Options) {
	l.assignVariables(opts)
	for _, step := range []func(*loader){
		(*loader).decodeValues, (*loader).decodeOutputs, (*loader).probeLocals, (*loader).decodeStages, (*loader).decodeGates,
		(*loader).checkParams, (*loader).addInheritedReads,
	} {
		for _, folder := range l.folders {
			step(folder)
		}
	}
	l.decodeSchedule()
	l.decodeNotifies(l.contents.blocksOf("notify"))

	l.order()
	l.checkHandoffs()
	l.checkPublishing()
	l.expandAhead()
	l.warnUnused()
	l.warnEarlyListings()
	l.def.Pools = l.pools
	l.def.Secrets = slices.Compact(slices.Sorted(slices.Values(l.def.Secrets)))
	l.def.Hidden = slices.Compact(slices.Sorted(slices.Values(l.def.Hidden)))
}

// decodeValues works out what the folder's blocks can read, and hands its modules their variables.
func (l *loader) decodeValues() {
	l.resolveLocals()
	if l.module == nil {
		l.resolveZone()
	}
	l.decodeValidations()
	l.decodePipeline(l.contents.blocksOf("pipeline"))
	for _, block := range l.blockList {
		l.decodeRepetition(block)
	}
	for _, folder := range l.folders {
		if folder.module != nil && folder.declared.caller.program == l.program {
			l.decodeModule(folder)
		}
	}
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

package cli

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"baton/cmd/internal/term"
	"baton/contracts/store"
	"baton/pipeline"
	"baton/pipeline/engine"
	"baton/pipeline/event"
	"baton/pipeline/ledger"
)

// scheduled is a pipeline under a schedule. It implements schedule.Pipeline.
type scheduled struct {
	*app
	overrides
	flags   *runFlags
	targets []string
	ledger  *ledger.Ledger

	// These are from the last load that was good.
	project  *project
	options  engine.Options
	schedule pipeline.Schedule

	stamps  map[string]store.Stamp // of the definition's files, just before the last load
	folders []string               // of the modules that any load has met
	problem string                 // why that load failed
}

// begin loads the definition for the first time.
func (s *scheduled) begin() bool {
	_, ok := s.Load(time.Now())
	return ok
}

// Load says what is wrong with a definition once, however often it is loaded.
func (s *scheduled) Load(planned time.Time) (pipeline.Schedule, bool) {
	defer s.flush()
	edited, running, was := s.Edited(), s.project != nil, s.problem
	s.stamps, s.scheduledAt, s.problem = s.stampFiles(), planned, ""
	p, diagnostics, err := s.load(false)
	if err == nil {
		s.watchModules(p)
	}
	if err == nil && p.def != nil {
		err = s.adopt(p)
	}
	switch {
	case err != nil:
		s.problem = err.Error()
	case p.def == nil:
		first := diagnostics[slices.IndexFunc(diagnostics, func(d term.Diagnostic) bool { return d.Severity == term.Error })]
		s.problem = term.Join(": ", first.File, first.Summary, first.Detail)
	}
	if s.problem == was && (was != "" || !edited) {
		return s.schedule, s.problem == ""
	}
	switch {
	case err != nil:
		s.printError(err)
	case p.def == nil:
		_ = s.refuse(diagnostics)
	default:
		s.warnBriefly(diagnostics)
	}
	switch {
	case running && s.problem != "":
		s.warnf("the loop goes on, but no run starts until this is mended")
	case running && !s.json:
		s.err.Printf("%s\n", term.Dim.Of("The definition was read again."))
	}
	return s.schedule, s.problem == ""
}

func (s *scheduled) adopt(p *project) error {
	schedule, err := s.apply(p)
	if err != nil {
		return err
	}
	options, err := s.flags.options(p, s.targets)
	if err != nil {
		return err
	}
	if len(options.Targets) > 0 && schedule.Until != nil {
		options.Targets = append(options.Targets, *schedule.Until) // or the goal could never be met
	}
	p.place.RunArgs = s.runArgs(p, s.targets)
	s.project, s.options, s.schedule = p, options, schedule
	return nil
}

// watchModules stamps the folders that are new to it, so that meeting one does not count as an edit.
func (s *scheduled) watchModules(p *project) {
	for _, file := range p.files {
		if folder := filepath.Dir(store.Resolve(p.place.Dir, file)); folder != p.place.Dir && isDefinitionFile(filepath.Base(file)) && !slices.Contains(s.folders, folder) {
			s.folders = append(s.folders, folder)
			maps.Copy(s.stamps, stampsOf(definitionFiles(folder)))
		}
	}
}

// Edited looks only at definition files and variable files.
func (s *scheduled) Edited() bool { return s.stamps == nil || !maps.Equal(s.stamps, s.stampFiles()) }

func (s *scheduled) stampFiles() map[string]store.Stamp {
	paths := slices.Concat(s.varFiles, definitionFiles(filepath.Clean(s.dir)))
	for _, folder := range s.folders {
		paths = append(paths, definitionFiles(folder)...)
	}
	return stampsOf(paths)
}

func isDefinitionFile(name string) bool {
	return strings.HasSuffix(name, "baton.hcl") && !strings.HasPrefix(name, ".")
}

func definitionFiles(dir string) (paths []string) {
	entries, _ := os.ReadDir(dir) // a load says what is wrong with the folder
	for _, entry := range entries {
		if isDefinitionFile(entry.Name()) {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths
}

func stampsOf(paths []string) map[string]store.Stamp {
	stamps := map[string]store.Stamp{}
	for _, path := range paths {
		target, _ := filepath.EvalSymlinks(path)
		stamps[path], _ = store.StampOf(target) // a missing file has the zero stamp
	}
	return stamps
}

// Run counts a run whose ledger could not be kept as failed: the disk may have room again by the next.
func (s *scheduled) Run(ctx context.Context, limit time.Duration, resumed bool) *event.Summary {
	defer s.flush()
	options := s.options
	s.project.ledger, options.Ledger = s.ledger, s.ledger
	if budget := &options.Definition.Budget; limit > 0 && (budget.Time == 0 || limit < budget.Time) {
		budget.Time = max(limit.Round(time.Millisecond), time.Millisecond)
	}
	if resumed { // its first part has done these, and doing them again could void the answer
		options.Force, options.Retry, options.Note = nil, false, ""
	}
	summary, err := s.carryOut(ctx, s.project, options)
	if err != nil {
		s.printError(err)
	}
	return summary
}

// Missed notifies as the last good definition says, since nobody may be reading the log.
func (s *scheduled) Missed(ctx context.Context) {
	s.project.ledger = s.ledger
	s.notify(ctx, s.project, s.project.unstarted("the definition is wrong: "+s.problem))
}

// flush goes on whatever becomes of the streams, so that a reader who leaves does not end a loop.
func (s *scheduled) flush() { _, _ = s.err.Flush(), s.out.Flush() }

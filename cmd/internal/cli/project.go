package cli

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"baton/cmd/internal/term"
	"baton/contracts/store"
	"baton/pipeline"
	"baton/pipeline/hclspec"
	"baton/pipeline/ledger"
	"baton/stages/secrets"
)

// project is a loaded pipeline with its state folder.
type project struct {
	def      *pipeline.Definition // nil when the definition is wrong
	vault    *secrets.Vault
	stateDir string
	place    term.Place
	ledger   *ledger.Ledger
	files    []string // those that the load read, from the pipeline's folder
}

// purpose says what a command needs of a project.
type purpose struct {
	// evaluates is for a command that needs every variable, and that shows the definition's warnings.
	evaluates bool
	// writes is for a command that changes a state folder, and begins for one that also makes it.
	writes, begins bool
}

var (
	toRun     = purpose{evaluates: true, writes: true, begins: true}
	toPlan    = purpose{evaluates: true}
	toAnswer  = purpose{writes: true}
	toInspect = purpose{}
)

// withProject loads the pipeline, opens its ledger and calls do.
func (a *app) withProject(purpose purpose, do func(*project) error) error {
	p, diagnostics, err := a.load(!purpose.evaluates)
	if err != nil {
		return err
	}
	if p.def == nil {
		return a.refuse(diagnostics)
	}
	if purpose.evaluates {
		a.warnBriefly(diagnostics)
	}
	open := ledger.OpenReadOnly
	if _, err := os.Stat(p.stateDir); purpose.begins || (purpose.writes && err == nil) {
		open = ledger.Open
	}
	if p.ledger, err = open(p.stateDir); err != nil {
		return err
	}
	err = do(p)
	return cmp.Or(err, p.ledger.Close())
}

// load reads the definition and its secrets.
func (a *app) load(allowUnset bool) (*project, []term.Diagnostic, error) {
	p, err := a.locate()
	if err != nil {
		return nil, nil, err
	}
	options := hclspec.Options{
		Dir: p.place.Dir, StateDir: p.stateDir, Vars: a.vars, VarFiles: a.varFiles, Environ: os.Environ(), AllowUnset: allowUnset,
		ScheduledAt: a.scheduledAt,
	}
	var report hclspec.Report
	p.def, report = hclspec.Load(options)
	if a.settlePaths(p.place, report.Files) {
		p.def, report = hclspec.Load(options)
	}
	p.files = slices.Collect(maps.Keys(report.Files))
	vault := secrets.Options{Dir: p.place.Dir, Environ: options.Environ}
	if p.def != nil {
		vault.Secrets, vault.Hidden, vault.Patterns = p.def.Secrets, p.def.Hidden, p.def.Mask
	} else {
		vault.Hidden = writtenSecrets(a.vars, report.Files)
	}
	if p.vault, err = secrets.Open(vault); err != nil {
		return nil, nil, usageError(err.Error())
	}
	return p, p.diagnostics(report), nil
}

// locate finds the pipeline's folder and its state folder, both named from where the user stands.
func (a *app) locate() (*project, error) {
	here, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	p := &project{place: term.Place{Here: here, Dir: store.Resolve(here, a.dir)}}
	p.stateDir = store.Resolve(here, cmp.Or(a.state, os.Getenv("BATON_STATE"), filepath.Join(p.place.Dir, ".baton")))
	if a.dir != "" {
		p.place.Flags = append(p.place.Flags, "-C", a.dir)
	}
	if a.state != "" {
		p.place.Flags = append(p.place.Flags, "--state", a.state)
	}
	return p, nil
}

func (p *project) mask(text string) string { return p.vault.Masker().String(text) }

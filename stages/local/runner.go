// Package local carries out attempts on this machine, each in a folder of its own.
package local

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"sync"
	"syscall"

	"baton/contracts"
	"baton/contracts/readaudit"
	"baton/contracts/store"
	"baton/stages"
	"baton/stages/process"
	"baton/stages/secrets"
)

// Options say where attempts find what they need.
type Options struct {
	ProjectDir string   // absolute
	Tools      []string // folders, relative to ProjectDir or absolute; those that do not exist are passed over
	Store      *store.Store
	Vault      *secrets.Vault
}

// Runner is the stages.Runner for this machine.
type Runner struct {
	opts Options

	mu     sync.Mutex
	shared *shared // nil until the first attempt
}

// shared is what all of a runner's attempts use.
type shared struct {
	area       *workArea
	auditor    *readaudit.Auditor
	supervisor *process.Supervisor
	schemas    schemas
}

// New returns a runner that creates nothing and starts nothing until its first attempt.
func New(opts Options) *Runner { return &Runner{opts: opts} }

// Run carries out one attempt. Even with an error, the result's Told holds what the command spent.
func (r *Runner) Run(ctx context.Context, spec stages.Attempt) (stages.Result, error) {
	result, err := r.run(ctx, spec)
	switch {
	case err == nil:
		return result, nil
	case ctx.Err() != nil:
		err = context.Cause(ctx)
	case errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT):
		err = fmt.Errorf("the disk that holds %s is full; free some space and run again: %w", r.fullFolder(err), err)
	}
	return stages.Result{Told: result.Told, Duration: result.Duration}, err
}

// fullFolder names the folder that a write failed in, since attempts may lie on another disk than the state folder.
func (r *Runner) fullFolder(err error) string {
	r.mu.Lock()
	defer r.mu.Unlock()
	if failed, ok := errors.AsType[*fs.PathError](err); ok && r.shared != nil && store.Within(r.shared.area.Dir, failed.Path) {
		return filepath.Dir(r.shared.area.Dir)
	}
	return r.opts.Store.Dir()
}

func (r *Runner) run(ctx context.Context, spec stages.Attempt) (stages.Result, error) {
	env, err := r.opts.Vault.Environment(spec.Env, spec.PassEnv, spec.Secrets)
	if err != nil {
		return stages.Result{}, err
	}
	shared, err := r.open()
	if err != nil {
		return stages.Result{}, err
	}
	slot, err := shared.area.take()
	if err != nil {
		return stages.Result{}, err
	}
	a := &attempt{Attempt: spec, Options: r.opts, shared: shared, slot: slot, env: env, masker: r.opts.Vault.Masker().With(spec.Env)}
	if spec.Project != nil {
		a.ProjectDir, a.Tools = spec.Project.Dir, spec.Project.Tools
	}
	result, err := a.carryOut(ctx)
	a.takeDown(context.WithoutCancel(ctx))
	shared.area.give(slot, err == nil && result.Ending == stages.Succeeded)
	return result, err
}

func (r *Runner) open() (*shared, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.shared != nil {
		return r.shared, nil
	}
	area, err := openWorkArea(r.opts.Store, r.opts.ProjectDir)
	if err != nil {
		return nil, err
	}
	auditor := readaudit.New()
	supervisor, err := process.NewSupervisor(area.Dir, auditor.SlowToClose()...)
	if err != nil {
		auditor.Close()
		return nil, errors.Join(err, area.close())
	}
	r.shared = &shared{area: area, auditor: auditor, supervisor: supervisor}
	return r.shared, nil
}

// Close frees what the runner holds. No attempt may be running.
func (r *Runner) Close() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	shared := r.shared
	if shared == nil {
		return nil
	}
	r.shared = nil
	shared.auditor.Close() // first, while the watchdog still holds it open
	return errors.Join(shared.supervisor.Close(), shared.area.close())
}

// ScratchDir is the lasting folder that Attempt.Scratch names. Whoever chose the name removes it.
func ScratchDir(stateDir, name string) string {
	return filepath.Join(stateDir, "scratch", contracts.DigestOfFields(name).String()[:32])
}

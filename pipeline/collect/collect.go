// Package collect frees what a state folder no longer needs. docs/state.md gives the rules.
//
// A collection lists the folder, reads what runs have used, and reads the ledger, in that order, so that whatever it
// lists is either recorded or pinned. It makes a graph of what needs what and keeps all that a rule reaches. The rest
// goes in short batches, and before each one it keeps what runs have pinned meanwhile.
package collect

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"baton/contracts"
	"baton/contracts/store"
	"baton/pipeline"
	"baton/pipeline/ledger"
)

const (
	// pause is the least time between automatic collections, and hurry the same on a disk that is nearly full.
	pause = 15 * time.Minute
	hurry = time.Minute
	// stampName is the file whose time says when the last collection began.
	stampName = "collected"
)

// Options is what a collection works with.
type Options struct {
	Ledger *ledger.Ledger
	// Definition gives its pipeline's keep. Other pipelines have the keep that they last ran with.
	Definition *pipeline.Definition
	Now        time.Time
	Disk       store.Disk
	DryRun     bool
	// Waiting, if set, is called before a wait for another collection.
	Waiting func()

	// after is the run at whose end an automatic collection takes place.
	after *Run
}

func collectorLock() contracts.Digest { return contracts.DigestOfFields("collector") }

// Collect frees all that can go now. An error comes with a report if deleting had begun.
func Collect(ctx context.Context, options Options) (*Report, error) {
	if !options.DryRun {
		unlock, err := options.Ledger.Store().Lock(ctx, collectorLock(), options.Waiting)
		if err != nil {
			return nil, err
		}
		defer unlock()
	}
	p, err := newPlan(options)
	if err != nil {
		return nil, err
	}
	if !options.DryRun {
		err = p.sweep(ctx)
	}
	return p.report(), err
}

// Tidy collects once the run has ended, if that is due and no other process is at it. id is the run's number.
func (r *Run) Tidy(ctx context.Context, id int64) error {
	r.id = id
	st := r.ledger.Store()
	options := Options{Ledger: r.ledger, Definition: r.def, Now: time.Now(), after: r}
	last, err := os.Lstat(filepath.Join(st.Dir(), stampName))
	if errors.Is(err, fs.ErrNotExist) {
		return stamp(st) // the first run leaves nothing to collect
	}
	if err != nil {
		return err
	}
	if options.Disk, err = st.Disk(); err != nil {
		return err
	}
	wait := min(pause, r.def.Keep)
	if options.Disk.Free < reserve(options.Disk) {
		wait = min(wait, hurry)
	}
	// A stamp from the future is one from before the clock was put right.
	if options.Now.Sub(last.ModTime()).Abs() < wait {
		return nil
	}
	unlock, ok, err := st.TryLock(collectorLock())
	if !ok {
		return err
	}
	defer unlock()
	p, err := newPlan(options)
	if err != nil {
		return err
	}
	return p.sweep(ctx)
}

func stamp(st *store.Store) error {
	// An empty file needs no room, and truncating it sets its time.
	file, err := os.OpenFile(filepath.Join(st.Dir(), stampName), os.O_WRONLY|os.O_CREATE|os.O_TRUNC|syscall.O_NOFOLLOW, 0o600)
	if err != nil {
		return err
	}
	return file.Close()
}

package collect

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"baton/contracts/store"
	"baton/pipeline/ledger"
)

// Runs wait for a batch, so these bound it to a few milliseconds.
const (
	filesInBatch = 200
	rowsInBatch  = 1000
	runsInBatch  = 10
	// quickToDelete is the size up to which a file is deleted inside a batch.
	quickToDelete = 1 << 20
)

// sweep deletes what is not kept. Whatever refers to something goes before it, so a kill at any point leaves no loose end.
func (p *plan) sweep(ctx context.Context) error {
	// What can go without a write to the ledger comes first, since the disk may be too full for one.
	// A file that cannot be deleted holds nothing else up.
	_ = stamp(p.store) // without it the next run tries again
	stuck := errors.Join(
		p.deleteFiles(ctx, p.files.leftovers, wanted(recorded)),
		p.deleteFiles(ctx, p.files.scratch, wanted(cached)),
		p.deleteFiles(ctx, p.files.results, func(f *file) bool { return f.fedBack || f.level >= cached }),
	)
	if err := p.saveUsage(); err != nil {
		return err
	}
	for _, t := range p.tables() {
		if err := t.forget(ctx); err != nil {
			return err
		}
	}
	stuck = errors.Join(stuck, p.deleteFiles(ctx, p.files.results, wanted(cached)), p.deleteFiles(ctx, p.files.logs, wanted(logged)))
	if err := p.digestTable().forget(ctx); err != nil {
		return err
	}
	busy := false
	for _, run := range p.Runs {
		if run.Live {
			busy = true
			delete(p.files.logRuns, run.ID)
		}
	}
	for _, folder := range p.files.logRuns {
		_ = syscall.Rmdir(folder) // only an empty one goes
	}
	if p.after == nil && !busy {
		_ = p.Ledger.Shrink() // it needs room of its own, and otherwise new rows fill the file
	}
	return cmp.Or(context.Cause(ctx), stuck)
}

func wanted(least level) func(*file) bool { return func(f *file) bool { return f.level >= least } }

func (p *plan) saveUsage() error {
	records := p.records(func(mark store.Mark, u use) bool {
		n := p.marked[mark]
		return n != nil && n.dated && (p.recent(u) || n.level == needed)
	})
	if len(records) > 0 {
		if err := p.Ledger.SaveUsers(records); err != nil {
			return err
		}
	}
	for _, path := range p.taken {
		if err := os.Remove(path); err != nil {
			return err
		}
	}
	return nil
}

// inBatches calls remove with the items that are not kept, a few at a time, each time after heeding the latest pins.
func inBatches[T any](ctx context.Context, p *plan, items []T, size int, kept func(T) bool, remove func([]T) error) error {
	for batch := range slices.Chunk(slices.DeleteFunc(slices.Clone(items), kept), size) {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		err := p.sweeper.Batch(func(traces []store.Trace) error {
			for _, trace := range traces {
				p.pin(trace.Marks)
			}
			return remove(slices.DeleteFunc(batch, kept))
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// deleteFiles goes on after a failure, and reports the first.
func (p *plan) deleteFiles(ctx context.Context, files []*file, kept func(*file) bool) (failure error) {
	stays := func(f *file) bool { return f.gone || kept(f) }
	for _, f := range files {
		if !stays(f) {
			f.bytes()
		}
	}
	var discarded []string
	err := inBatches(ctx, p, files, filesInBatch, stays, func(batch []*file) error {
		for _, f := range batch {
			var err error
			if f.size > quickToDelete || syscall.Unlink(f.path) != nil {
				var aside string
				if aside, err = store.Discard(f.path); err == nil {
					discarded = append(discarded, aside)
				}
			}
			if f.gone = err == nil || errors.Is(err, fs.ErrNotExist); !f.gone {
				failure = cmp.Or(failure, err)
			}
		}
		return nil
	})
	for i := 0; i < len(discarded) && ctx.Err() == nil; i++ {
		failure = cmp.Or(failure, store.Remove(discarded[i]))
	}
	return cmp.Or(err, failure)
}

// table is the rows of one kind.
type table struct {
	kind   Kind // empty for what a report does not count
	count  func() int
	forget func(context.Context) error
}

func newTable[T any](p *plan, kind Kind, rows []T, size int, kept func(T) bool, forget func([]T) error) table {
	return table{
		kind:  kind,
		count: func() int { return len(slices.DeleteFunc(slices.Clone(rows), kept)) },
		forget: func(ctx context.Context) error {
			return inBatches(ctx, p, rows, size, kept, func(batch []T) error {
				err := forget(batch)
				if err == nil {
					p.rows[kind] += len(batch)
				}
				return err
			})
		},
	}
}

// byID is the table of the rows whose nodes are unwanted, oldest first.
func (p *plan) byID(kind Kind, nodes map[int64]*node, forget func([]int64) error) table {
	var ids []int64
	for id, n := range nodes {
		if n.level == unwanted {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return newTable(p, kind, ids, rowsInBatch, func(id int64) bool { return nodes[id].level > unwanted }, forget)
}

// tables lists the ledger's rows in the order in which they go.
func (p *plan) tables() []table {
	var detailed, pruned, replayable, withLog []int64
	for _, run := range p.Runs {
		if !run.Collected {
			detailed = append(detailed, run.ID)
		} else if run.Steps > 0 {
			pruned = append(pruned, run.ID)
		}
	}
	for _, c := range p.Cases {
		if c.Identity != "" {
			replayable = append(replayable, c.ID)
		}
	}
	for _, a := range p.Attempts {
		if p.attempts[a.ID].level == recorded && p.files.byPath[filepath.Join(p.store.Dir(), a.Log)] != nil {
			withLog = append(withLog, a.ID)
		}
	}
	explains := func(run int64) bool { return p.provenance[run] != nil && p.provenance[run].level > unwanted }
	canReplay := func(id int64) bool {
		return !slices.ContainsFunc(p.previous[id], func(f *file) bool { return f.level < cached })
	}
	return []table{
		newTable(p, "", replayable, rowsInBatch, canReplay, p.Ledger.RetireCases),
		p.byID("", p.publications, p.Ledger.ForgetPublications),
		newTable(p, Runs, detailed, runsInBatch, func(run int64) bool { return p.details[run].level > unwanted }, p.Ledger.Prune),
		newTable(p, "", pruned, runsInBatch, explains, p.Ledger.Prune),
		newTable(p, Questions, p.Questions, rowsInBatch,
			func(q ledger.QuestionEntry) bool { return p.questions[q.Key].level > unwanted }, p.Ledger.ForgetQuestions),
		p.byID(Cases, p.cases, p.Ledger.ForgetCases),
		p.byID(Verdicts, p.verdicts, p.Ledger.ForgetVerdicts),
		p.byID(Attempts, p.attempts, p.Ledger.ForgetAttempts),
		newTable(p, "", withLog, rowsInBatch, func(id int64) bool { return p.attempts[id].level >= logged }, p.Ledger.ForgetLogs),
		p.byID("", p.runs, p.Ledger.ForgetRuns),
		newTable(p, Measurements, p.Measurements, rowsInBatch,
			func(key string) bool { return p.marked[ledger.MeasurementMark(key)].level > unwanted }, p.Ledger.ForgetMeasurements),
	}
}

func (p *plan) digestTable() table {
	results := p.store.Dir() + "/results/"
	return newTable(p, Digests, p.Digests, rowsInBatch, func(path string) bool {
		if !store.Within(p.store.Dir(), path) {
			return p.marked[ledger.DigestMark(path)].level > unwanted
		}
		name, _, _ := strings.Cut(strings.TrimPrefix(path, results), "/")
		if f := p.files.byPath[results+name]; f != nil {
			return f.level >= cached
		}
		_, err := os.Lstat(path) // it may have been stored since the listing
		return err == nil
	}, p.Ledger.ForgetDigests)
}

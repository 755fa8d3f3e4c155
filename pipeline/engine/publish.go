package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"baton/contracts"
	"baton/contracts/store"
	"baton/pipeline"
	"baton/pipeline/event"
	"baton/pipeline/ledger"
)

// inheritKeepers passes on to a stage the gates that could have sent its ancestors back, and have not passed.
func (r *run) inheritKeepers(n *node) {
	if n.stage.Always {
		return
	}
	for _, e := range n.in {
		keepers := e.node.keepers
		if e.node.role == roundsRole {
			keepers = []*gateRun{e.node.gate}
		}
		for _, g := range keepers {
			if e.kind != turn && !g.cleared() {
				g.keep(n)
			}
		}
	}
}

// withheldFrom reports whether a gate keeps the stage's result from a report, which runs whatever the gates say.
func (n *node) withheldFrom(report *node) bool {
	return slices.ContainsFunc(n.keepers, func(g *gateRun) bool { return !g.cleared() && !slices.Contains(report.keepers, g) })
}

// cleared reports whether the gate lets results through, and no round in progress can take that back.
func (g *gateRun) cleared() bool {
	n := g.rounds
	return n.phase == settled && n.round == nil && n.outcome.clears() && !n.outcome.provisional
}

// withholder is the first gate that keeps the stage's outputs from being published.
func (n *node) withholder() *gateRun {
	for _, g := range n.keepers {
		if !g.cleared() {
			return g
		}
	}
	return nil
}

// awaitsCopies reports whether something before the node is still being published.
// A stage that comes after another may well act on the published path.
func (n *node) awaitsCopies() bool {
	return slices.ContainsFunc(n.in, func(e edge) bool { return e.node.copies > 0 })
}

// afterRefusal is the outcome of a stage that comes after one whose published copy is not the current one, or else nil.
func (r *run) afterRefusal(n *node) *outcome {
	for _, addr := range n.stage.After {
		if r.instances[addr].refusal != "" && !n.stage.Always {
			return &outcome{status: ledger.Blocked, detail: addr.String() + " could not be published"}
		}
	}
	return nil
}

// publishThrough publishes whatever was waiting for n.
func (r *run) publishThrough(n *node) {
	switch n.role {
	case stageRole:
		r.publishStage(n, n)
	case roundsRole:
		for _, kept := range n.gate.kept {
			r.publishStage(kept, n)
		}
	case checksRole:
	}
}

// copyJob is an output to publish.
type copyJob struct {
	record  ledger.Publication
	content contracts.Content
	dest    string
}

// publishStage publishes the outputs of n if nothing holds them back any more, now that last has settled.
func (r *run) publishStage(n, last *node) {
	if n.role != stageRole || n.phase != settled || !n.outcome.hasResult() || n.published == n.outcome || n.withholder() != nil {
		return
	}
	n.published, n.refusal = n.outcome, ""
	for _, output := range n.outcome.promised {
		if output.Publish == "" {
			continue
		}
		ref := pipeline.OutputRef{Stage: n.addr, Output: output.Name}
		_, content, _ := n.outcome.output(output.Name)
		job := copyJob{content: content, dest: store.Resolve(r.Definition.Dir, output.Publish), record: ledger.Publication{
			Run: r.id, Path: r.Mask(PublishedPath(r.Definition, output.Publish)), Digest: content.Digest,
			Stage: n.addr.String(), Output: output.Name, Attempt: n.outcome.attempt.ID,
		}}
		for _, g := range n.keepers {
			job.record.Gates = append(job.record.Gates, g.address())
		}
		report := event.Copy{Output: ref.String(), Path: job.record.Path}
		if other, taken := r.copyPaths[job.dest]; taken && other != ref {
			report.Status, report.Detail = event.Refused, other.String()+" is published there too; give each its own path"
			r.copies[ref], n.refusal = report, report.Detail
			continue
		}
		r.copyPaths[job.dest] = ref
		last.copies++
		r.submit(&node{order: n.order}, pipeline.Claim{Pool: copyPool}, func(ctx context.Context) reply {
			var err error
			if report.Status, err = r.publish(ctx, job); err != nil {
				report.Status, report.Detail = event.Refused, r.Mask(err.Error())
			}
			return func() {
				if err == nil || r.ctx.Err() == nil {
					r.copies[ref], n.refusal = report, cmp.Or(n.refusal, report.Detail)
				}
				if last.copies--; last.copies == 0 {
					for _, e := range last.out {
						r.wake(e.node)
					}
				}
			}
		})
	}
}

// PublishedPath spells a path as the ledger's publications do: relative to the pipeline's folder when it lies inside.
func PublishedPath(def *pipeline.Definition, path string) string {
	path = store.Resolve(def.Dir, path)
	if relative, err := filepath.Rel(def.Dir, path); err == nil && filepath.IsLocal(relative) {
		return relative
	}
	return path
}

func (w *worker) publish(ctx context.Context, job copyJob) (event.CopyStatus, error) {
	unlock, err := w.lock(ctx, contracts.DigestOfFields("publish", job.dest), job.record.Stage)
	if err != nil {
		return "", err
	}
	defer unlock()
	present, err := w.store.ScanWhole(ctx, job.dest)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	if err == nil {
		known, err := w.Ledger.Publication(job.record.Path, present.Digest)
		if err != nil && !errors.Is(err, ledger.ErrNotFound) {
			return "", err
		}
		if present.Digest == job.content.Digest {
			if w.dry || (known != nil && known.Attempt == job.record.Attempt) {
				return event.UpToDate, nil
			}
			return event.UpToDate, w.Ledger.AddPublication(&job.record)
		}
		if known == nil && !partOf(present.Manifest, job.content.Manifest) && !w.Overwrite {
			return "", w.refusal(job.record.Path)
		}
	}
	if w.dry {
		return event.Written, nil
	}
	if err := w.Ledger.AddPublication(&job.record); err != nil {
		return "", err
	}
	if err := w.store.Publish(ctx, job.content, job.dest); err != nil {
		return "", err
	}
	w.emit(event.Event{Type: event.Published, Address: job.record.Stage, Publication: &job.record})
	return event.Written, nil
}

// partOf reports whether a folder holds nothing of worth that whole lacks, as when files were deleted from a published copy.
func partOf(folder, whole contracts.Manifest) bool {
	entries := make(map[contracts.Entry]bool, len(whole))
	for _, entry := range whole {
		entries[entry] = true
	}
	return folder.IsFolder() && !slices.ContainsFunc(folder, func(entry contracts.Entry) bool {
		return !entries[entry] && filepath.Base(entry.Path) != ".DS_Store" // the Finder leaves one wherever it looks
	})
}

func (w *worker) refusal(path string) error {
	what := "was edited since baton published it"
	if _, err := w.Ledger.LastPublication(path); err != nil {
		what = "was not written by baton"
	}
	return fmt.Errorf("%s %s; move it away, or replace it with --overwrite", path, what)
}

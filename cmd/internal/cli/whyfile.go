package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"baton/cmd/internal/term"
	"baton/contracts/store"
	"baton/gates"
	"baton/pipeline/engine"
	"baton/pipeline/ledger"
)

// fileState is what has become of a published file.
type fileState string

const (
	fileIntact  fileState = "intact"
	fileEdited  fileState = "edited"
	fileDeleted fileState = "deleted"
)

// fileRecord is what is behind a published file.
type fileRecord struct {
	ledger.Publication
	State fileState `json:"state"`
	// Steps are the stages that it was made from and the gates that judged them, each after those it depends on.
	Steps []stepRecord `json:"steps"`
}

// whyFile explains a published file. notAName is the error if the argument is no file either.
func (a *app) whyFile(ctx context.Context, p *project, given string, notAName error) error {
	record, err := p.findPublished(ctx, given)
	if errors.Is(err, ledger.ErrNotFound) {
		if _, statErr := os.Stat(given); statErr != nil {
			return notAName
		}
		return fmt.Errorf("%s has not published %s", p.def.Name, given)
	}
	if err != nil {
		return err
	}
	if record.Steps, err = p.chain(record.Publication); err != nil {
		return err
	}
	if a.json {
		return a.out.JSON(record)
	}
	a.out.Printf("%s is %s.%s %s, published by run %d at %s.\n", term.Bold.Of(p.place.Path(record.Path)),
		record.Stage, record.Output, record.Digest.Short(), record.Run, term.Moment(record.PublishedAt))
	if record.State == fileIntact {
		a.out.Printf("It has not been edited since.\n")
	} else {
		a.out.Printf("%s What follows is behind the file as it was published.\n", term.Yellow.Of("It has been "+string(record.State)+" since."))
	}
	for _, step := range record.Steps {
		a.out.Printf("\n")
		a.printExplained(step)
	}
	return nil
}

// findPublished looks for a file from where the user stands, and then, if there is none, from the pipeline's folder.
func (p *project) findPublished(ctx context.Context, given string) (*fileRecord, error) {
	path := store.Resolve(p.place.Here, given)
	record, err := p.publishedAt(ctx, path)
	if _, statErr := os.Stat(path); errors.Is(err, ledger.ErrNotFound) && statErr != nil {
		return p.publishedAt(ctx, store.Resolve(p.def.Dir, given))
	}
	return record, err
}

// publishedAt finds the publication of the file at path, or of the folder that holds it.
func (p *project) publishedAt(ctx context.Context, path string) (*fileRecord, error) {
	last, err := p.ledger.LastPublication(engine.PublishedPath(p.def, path))
	if parent := filepath.Dir(path); errors.Is(err, ledger.ErrNotFound) && parent != path {
		return p.publishedAt(ctx, parent)
	}
	if err != nil {
		return nil, err
	}
	content, err := p.ledger.Store().ScanWhole(ctx, path)
	if errors.Is(err, fs.ErrNotExist) {
		return &fileRecord{Publication: *last, State: fileDeleted}, nil
	}
	if err != nil {
		return nil, err
	}
	exact, err := p.ledger.Publication(last.Path, content.Digest)
	if errors.Is(err, ledger.ErrNotFound) {
		return &fileRecord{Publication: *last, State: fileEdited}, nil
	}
	if err != nil {
		return nil, err
	}
	return &fileRecord{Publication: *exact, State: fileIntact}, nil
}

// chain follows a publication back through the run that made it.
func (p *project) chain(publication ledger.Publication) ([]stepRecord, error) {
	steps, err := p.ledger.Steps(publication.Run)
	if err != nil {
		return nil, err
	}
	behind := map[string]bool{publication.Stage: true}
	records := make([]stepRecord, len(steps))
	for i, step := range slices.Backward(steps) {
		if !behind[step.Address] && !isGate(step.Address) {
			continue
		}
		if records[i], err = p.explainedStep(step); err != nil {
			return nil, err
		}
		for _, ingredient := range records[i].Recipe {
			for _, stage := range ingredient.From {
				behind[stage] = true
			}
		}
	}
	return slices.DeleteFunc(records, func(step stepRecord) bool {
		judged := step.Verdict != nil && slices.ContainsFunc(step.Verdict.Subject, func(output gates.Judged) bool { return behind[output.Stage] })
		return !behind[step.Address] && !judged && !slices.Contains(publication.Gates, step.Address)
	}), nil
}

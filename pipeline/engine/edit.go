package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"baton/contracts"
	"baton/contracts/schema"
	"baton/contracts/store"
	"baton/pipeline"
	"baton/pipeline/collect"
	"baton/pipeline/ledger"
)

// ApproveEdited approves a question about a person's own version of its exhibits. edited gives, by output, a file or
// folder that is moved into the store and becomes the stage's result, so the next run checks it like any other.
// If one breaks its contract, nothing is moved or recorded.
func ApproveEdited(ctx context.Context, def *pipeline.Definition, l *ledger.Ledger, asked ledger.Question, edited map[string]string) error {
	for _, exhibit := range asked.Show {
		if path, ok := edited[exhibit.Ref()]; ok {
			if err := checkEdit(ctx, def, l, exhibit, path); err != nil {
				return fmt.Errorf("the edited %s %w", exhibit.Ref(), err)
			}
		}
	}
	use, err := collect.Begin(l, def, nil)
	if err != nil {
		return err
	}
	defer use.End(false)
	answered := asked
	answered.Answer, answered.Subject, answered.Show = ledger.Approved, slices.Clone(asked.Subject), slices.Clone(asked.Show)
	var edits []ledger.Edit
	for i, exhibit := range asked.Show {
		path, ok := edited[exhibit.Ref()]
		if !ok {
			continue
		}
		content, err := l.Store().Put(ctx, path, exhibit.File())
		if err != nil {
			return err
		}
		if content.Digest == exhibit.Digest {
			continue
		}
		output := stored(exhibit.Name, exhibit.At, content)
		answered.Show[i].Stored, answered.Subject[slices.Index(asked.Subject, exhibit.Judged)].Stored = output, output
		if edits, err = addEdit(l, edits, exhibit.Attempt, output); err != nil {
			return err
		}
	}
	return l.SaveEdits(&asked, &answered, edits)
}

func checkEdit(ctx context.Context, def *pipeline.Definition, l *ledger.Ledger, exhibit ledger.Exhibit, path string) error {
	content, err := l.Store().ScanWhole(ctx, path)
	if err != nil {
		return fmt.Errorf("cannot be read: %w", err)
	}
	if content.Manifest.IsFolder() {
		if len(content.Manifest) == 1 && !exhibit.AllowEmpty {
			return errors.New("is empty")
		}
		return nil
	}
	if content.Manifest.Size() == 0 {
		if !exhibit.AllowEmpty {
			return errors.New("is empty")
		}
		return nil
	}
	var rules *schema.Schema
	if exhibit.Schema != "" {
		if rules, err = schema.Load(store.Resolve(def.Dir, exhibit.Schema)); err != nil {
			return fmt.Errorf("cannot be checked: %w", err)
		}
	}
	places, err := schema.Check(path, rules)
	if err != nil || len(places) == 0 {
		return err
	}
	var lines []string
	for _, place := range places {
		place.File = exhibit.File()
		lines = append(lines, place.String())
	}
	return errors.New("breaks its contract:\n  " + strings.Join(lines, "\n  "))
}

// addEdit puts output into the edited copy of an attempt, making that copy if this is its first edit.
func addEdit(l *ledger.Ledger, edits []ledger.Edit, id int64, output contracts.Stored) ([]ledger.Edit, error) {
	at := slices.IndexFunc(edits, func(edit ledger.Edit) bool { return edit.Attempt.ID == id })
	if at < 0 {
		attempt, err := l.Attempt(id)
		if err != nil {
			return nil, err
		}
		recipe, err := l.Recipe(id)
		if err != nil {
			return nil, err
		}
		attempt.Reason, attempt.StartedAt, attempt.Seconds, attempt.Dollars = ledger.EditedReason, time.Now(), 0, 0
		at, edits = len(edits), append(edits, ledger.Edit{Attempt: attempt, Recipe: recipe})
	}
	outputs := edits[at].Attempt.Outputs
	outputs[slices.IndexFunc(outputs, func(o contracts.Stored) bool { return o.Name == output.Name })] = output
	return edits, nil
}

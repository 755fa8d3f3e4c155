package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"

	"baton/cmd/internal/term"
	"baton/contracts"
	"baton/contracts/store"
	"baton/pipeline"
	"baton/pipeline/engine"
	"baton/pipeline/ledger"
)

// editDir holds a person's copies of a question's exhibits until they are approved.
// It is in the state folder, since the store takes files by moving them.
func (p *project) editDir(q *ledger.Question) string {
	return filepath.Join(p.stateDir, "edits", term.QuestionID(q))
}

func (a *app) approveEdited(ctx context.Context, p *project, q *ledger.Question) error {
	editor := cmp.Or(os.Getenv("VISUAL"), os.Getenv("EDITOR"))
	if editor == "" {
		return usagef("--edit needs an editor; set VISUAL or EDITOR, such as EDITOR=nano")
	}
	edited := map[string]string{}
	var paths, shown []string
	for _, exhibit := range p.editable(q) {
		path, err := p.copyForEditing(ctx, q, exhibit)
		if err != nil {
			return err
		}
		edited[exhibit.Ref()], paths, shown = path, append(paths, path), append(shown, p.place.Path(path))
	}
	if len(paths) == 0 {
		return usagef("the question shows no output to edit; leave out --edit")
	}
	err := a.openEditor(ctx, editor, paths)
	if err == nil {
		// Once the files begin to move into the store, only the ledger's record of that keeps them from being lost.
		err = engine.ApproveEdited(context.WithoutCancel(ctx), p.def, p.ledger, *q, edited)
	}
	if err != nil {
		return fmt.Errorf("%w\nNothing was approved. Your version is kept in %s\nGo on from it with: %s",
			err, term.Join(" and ", shown...), p.place.Command("approve", term.QuestionID(q), "--edit"))
	}
	q.Answer = ledger.Approved
	return store.Remove(p.editDir(q))
}

// editable leaves out what is plainly not for a text editor, such as the video beside its subtitles, unless that is all.
func (p *project) editable(q *ledger.Question) []ledger.Exhibit {
	texts := slices.DeleteFunc(slices.Clone(q.Show), func(exhibit ledger.Exhibit) bool {
		path := p.ledger.Store().Path(exhibit.File(), exhibit.Digest)
		if info, err := os.Stat(path); err != nil || info.IsDir() {
			return false
		}
		_, isText := term.ReadText(path)
		return !isText
	})
	if len(texts) == 0 {
		return q.Show
	}
	return texts
}

// folderFor keeps keys out of the path, since they may hold anything.
func folderFor(exhibit ledger.Exhibit) string {
	stage, _, _ := pipeline.CutAddress(exhibit.Stage)
	name := term.ShortName(stage.Block().String()) + "." + exhibit.Name
	if stage != stage.Block() {
		name += "-" + contracts.DigestOfFields(exhibit.Stage).Short()
	}
	return name
}

// copyForEditing makes a writable copy under the exhibit's real name, unless an earlier edit lies there.
func (p *project) copyForEditing(ctx context.Context, q *ledger.Question, exhibit ledger.Exhibit) (string, error) {
	path := filepath.Join(p.editDir(q), folderFor(exhibit), exhibit.File())
	if _, err := os.Lstat(path); err == nil {
		return path, nil
	}
	content, err := p.ledger.Store().Get(ctx, exhibit.File(), exhibit.Digest)
	if err != nil {
		return "", fmt.Errorf("%w; run the pipeline to make it again", err)
	}
	return path, p.ledger.Store().Publish(ctx, content, path)
}

// openEditor reads the editor's setting as a shell command, as git does, so that it may have arguments.
func (a *app) openEditor(ctx context.Context, editor string, paths []string) error {
	cmd := exec.CommandContext(ctx, "sh", append([]string{"-c", editor + ` "$@"`, "sh"}, paths...)...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	if a.json {
		cmd.Stdout = os.Stderr
	}
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("the editor (%s) failed: %w", editor, err)
	}
	return nil
}

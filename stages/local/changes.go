package local

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"baton/contracts"
	"baton/contracts/store"
)

// checkLaid looks for inputs that the command changed, and for sources that changed under it.
// A project file's copy is the command's to change: Python, for one, rewrites its bytecode.
func (a *attempt) checkLaid(ctx context.Context) error {
	for _, l := range a.laid {
		same, err := a.checkSource(ctx, l)
		if err == nil && same && l.input != nil {
			err = a.checkInput(ctx, l)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (a *attempt) checkSource(ctx context.Context, l *laid) (same bool, err error) {
	now, err := a.Store.Scan(ctx, l.Content.Path)
	if err != nil && !store.IsGone(err) {
		return false, err
	}
	if same = err == nil && now.Digest == l.Content.Digest; !same {
		a.sourceChanged(l)
	}
	return same, nil
}

func (a *attempt) sourceChanged(l *laid) {
	name := l.Origin
	if l.input != nil {
		name = l.input.Name
	}
	linked := slices.ContainsFunc(l.files, func(file laidFile) bool { return file.means != copied })
	const writeElsewhere = "a file this large is a link to the original, so have the command write to an output instead"
	switch {
	case a.started.IsZero():
		a.breach(contracts.SourceChanged, name, "%s changed just before %s was to start; run again once nothing writes to it", l.Origin, a.Owner)
	case linked && store.Within(a.Store.Dir(), l.Content.Path):
		a.breach(contracts.InputChanged, name, "%s changed %s (from %s); %s", a.Owner, l.At, l.Origin, writeElsewhere)
	case linked:
		a.breach(contracts.SourceChanged, name, "%s changed while %s ran, so the result is not kept; run again once nothing writes to it. If the command changed %s: %s",
			l.Origin, a.Owner, l.At, writeElsewhere)
	default:
		a.breach(contracts.SourceChanged, name, "%s changed while %s ran, so the result is not kept; run again once nothing writes to it", l.Origin, a.Owner)
	}
}

// checkInput reports the first part of an input that is not as it was laid in. Files added to a folder harm nothing.
func (a *attempt) checkInput(ctx context.Context, l *laid) error {
	files := l.files
	for _, entry := range l.Content.Manifest {
		var deed string
		if entry.Mode == contracts.ModeFolder || entry.Mode == contracts.ModeLink {
			deed = doneToStructure(store.EntryPath(a.path(l.At), entry), entry)
		} else {
			var err error
			if deed, err = a.doneToFile(ctx, files[0]); err != nil {
				return err
			}
			files = files[1:]
		}
		// git status and git diff replace the index, though they only read the repository.
		if deed != "" && !strings.HasSuffix("/"+entry.Path, "/.git/index") {
			a.breach(contracts.InputChanged, l.input.Name, "%s %s %s, its input %q from %s. Inputs are only to be read: copy it first, or write to an output",
				a.Owner, deed, path.Join(l.At, entry.Path), l.input.Name, l.Origin)
			return nil
		}
	}
	return nil
}

func doneToStructure(at string, entry contracts.Entry) string {
	stamp, err := store.StampOf(at)
	if err != nil {
		return "removed"
	}
	if entry.Mode == contracts.ModeFolder && stamp.IsFolder() {
		return ""
	}
	if target, err := os.Readlink(at); err == nil && target == entry.Target {
		return ""
	}
	return "replaced"
}

func (a *attempt) doneToFile(ctx context.Context, file laidFile) (string, error) {
	now, err := store.StampOf(file.path)
	switch {
	case err != nil:
		return "removed", nil //nolint:nilerr // that is the answer
	case now.Inode != file.stamp.Inode || now.IsFile() != file.stamp.IsFile():
		return "replaced", nil
	case file.means == symlinked:
		if target, _ := os.Readlink(file.path); target != file.source {
			return "replaced", nil
		}
		return "", nil
	case file.means == hardLinked: // it is its source, which has been checked
		return "", nil
	case now == file.stamp && (file.entry.Size > rereadLimit || a.started.After(now.Settled())):
		return "", nil
	case now.Size != file.entry.Size:
		return "changed", nil
	}
	digest, err := store.HashFile(ctx, file.path)
	if errors.Is(err, fs.ErrPermission) || store.IsGone(err) || err == nil && digest != file.entry.Digest {
		return "changed", nil
	}
	return "", err
}

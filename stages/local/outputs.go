package local

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"baton/contracts"
	"baton/contracts/store"
	"baton/stages"
)

// collectOutputs checks every output and, if no contract is broken, stores them. Reports are stored in any case.
func (a *attempt) collectOutputs(ctx context.Context, exitedZero bool) (map[string]contracts.Content, error) {
	ready := make([]string, len(a.Outputs))
	for i, output := range a.Outputs {
		var err error
		if output.Report {
			ready[i], err = a.maskReport(i)
		} else if exitedZero {
			ready[i], err = a.checkOutput(ctx, i)
		}
		if err != nil {
			return nil, fmt.Errorf("cannot collect output %q of %s: %w", output.Name, a.Owner, err)
		}
	}
	var stored map[string]contracts.Content
	for i, output := range a.Outputs {
		if ready[i] == "" || len(a.breaches) > 0 && !output.Report {
			continue
		}
		content, err := a.Store.Put(ctx, ready[i], path.Base(output.At))
		if err != nil {
			return nil, err
		}
		if stored == nil {
			stored = map[string]contracts.Content{}
		}
		stored[output.Name] = content
	}
	return stored, nil
}

// checkOutput returns where the output lies ready to be moved, or records a breach.
func (a *attempt) checkOutput(ctx context.Context, i int) (string, error) {
	output := a.Outputs[i]
	at, err := a.movable(i)
	if err != nil {
		return "", err
	}
	what := fmt.Sprintf("output %q (%s)", output.Name, output.At)
	manifest, err := a.Store.Detach(ctx, at)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		a.breach(contracts.OutputMissing, output.Name, "%s exited 0 but did not write its %s. Have the command write to ${output.%s}%s",
			a.Owner, what, output.Name, a.leftInstead(output))
	case store.IsGone(err), errors.Is(err, fs.ErrPermission):
		a.breach(contracts.OutputMissing, output.Name, "%s left its %s in a state that cannot be stored: %s",
			a.Owner, what, strings.ReplaceAll(err.Error(), a.dir+"/", ""))
	case err != nil:
		return "", err
	case manifest.IsFolder() && !output.Folder:
		a.breach(contracts.OutputMissing, output.Name, "%s left a folder as its %s, which is declared as a file. If a folder is meant, write dir = %q", a.Owner, what, output.At)
	case !manifest.IsFolder() && output.Folder:
		a.breach(contracts.OutputMissing, output.Name, "%s left a file as its %s, which is declared as a folder. If a file is meant, write file = %q", a.Owner, what, output.At)
	case !isEmpty(manifest):
		return at, a.checkForm(ctx, output, at, manifest)
	case output.AllowEmpty:
		return at, nil
	default:
		a.breach(contracts.OutputEmpty, output.Name, "%s left its %s empty. If that can be right, set allow_empty = true%s", a.Owner, what, a.leftInstead(output))
	}
	return "", nil
}

func isEmpty(manifest contracts.Manifest) bool {
	if !manifest.IsFolder() {
		return manifest.Size() == 0
	}
	return !slices.ContainsFunc(manifest, func(entry contracts.Entry) bool { return entry.Mode != contracts.ModeFolder })
}

// movable returns the output's path, or a link to it if moving it would take it from somewhere
// that it must stay: another output, or a folder that the command linked to. A link is stored as a copy.
func (a *attempt) movable(i int) (string, error) {
	at := a.path(a.Outputs[i].At)
	parent := filepath.Dir(at)
	own := !slices.ContainsFunc(a.Outputs[:i], func(other stages.Output) bool { return a.path(other.At) == at }) &&
		!slices.ContainsFunc(a.Outputs, func(other stages.Output) bool { return store.Within(a.path(other.At), parent) })
	for dir := parent; own && dir != a.slot.dir; dir = filepath.Dir(dir) {
		stamp, _ := store.StampOf(dir)
		own = stamp.IsFolder() && stamp.Mode&0o700 == 0o700
	}
	if own || !exists(at) {
		return at, nil
	}
	link := a.slot.file(strconv.Itoa(i) + filepath.Ext(at))
	return link, os.Symlink(at, link)
}

// leftInstead names what the command made that no output claims, those most like the wanted one first.
func (a *attempt) leftInstead(wanted stages.Output) string {
	claimed := map[string]bool{}
	for _, l := range a.laid {
		claimed[a.path(l.At)] = true
	}
	for _, output := range a.Outputs {
		claimed[a.path(output.At)] = true
	}
	var alike, others []string
	_ = filepath.WalkDir(a.dir, func(at string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case claimed[at] && entry.IsDir():
			return fs.SkipDir
		case !claimed[at] && entry.Type().IsRegular():
			name := at[len(a.dir)+1:]
			if strings.EqualFold(stem(name), stem(wanted.At)) || path.Ext(name) == path.Ext(wanted.At) {
				alike = append(alike, name)
			} else {
				others = append(others, name)
			}
		}
		return nil //nolint:nilerr // this only enriches a message
	})
	if len(alike)+len(others) == 0 {
		return ""
	}
	return ". It did leave " + some(append(alike, others...))
}

func stem(name string) string { return strings.TrimSuffix(path.Base(name), path.Ext(name)) }

// maskReport returns a masked copy of a check's report, if it wrote one.
func (a *attempt) maskReport(i int) (string, error) {
	at := a.path(a.Outputs[i].At)
	if info, err := os.Stat(at); err != nil || !info.Mode().IsRegular() {
		return "", nil //nolint:nilerr // a report may be absent
	}
	report, err := os.Open(at)
	if err != nil {
		return "", err
	}
	defer report.Close()
	file, err := os.Create(a.slot.file(strconv.Itoa(i)))
	if err != nil {
		return "", err
	}
	masked := a.masker.Writer(file)
	_, err = io.Copy(masked, report)
	return file.Name(), errors.Join(err, masked.Close(), file.Close())
}

package local

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"baton/contracts/store"
	"baton/stages"
)

// setUp fills the attempt's folder and completes its environment.
func (a *attempt) setUp(ctx context.Context) error {
	if err := a.placeFolder(); err != nil {
		return err
	}
	for i := range a.Inputs {
		if err := a.layInput(ctx, &a.Inputs[i]); err != nil {
			return err
		}
	}
	for _, file := range a.Files {
		if err := a.layFile(ctx, file); err != nil {
			return err
		}
	}
	for _, output := range a.Outputs {
		folder := a.path(output.At)
		if !filepath.IsLocal(output.At) || folder == a.dir {
			return fmt.Errorf("output %q is at %q, which is not inside the attempt's folder", output.Name, output.At)
		}
		if !output.Folder {
			folder = filepath.Dir(folder)
		}
		if err := a.makeFolder(folder); err != nil {
			return err
		}
	}
	for _, tool := range slices.Backward(a.Tools) {
		if err := a.linkTool(tool); err != nil {
			return err
		}
	}
	a.setenv("BATON_PROJECT", a.ProjectDir)
	// The state folder is listed for the sake of $BATON_SCRATCH.
	const ceiling = "GIT_CEILING_DIRECTORIES"
	a.setenv(ceiling, strings.TrimSuffix(a.slot.dir+":"+a.Store.Dir()+":"+getenv(a.env, ceiling), ":"))
	return a.offerFiles()
}

// placeFolder nests the attempt's folder as deep as its files climb, under the names of the project's own parents.
func (a *attempt) placeFolder() error {
	levels := 0
	for _, file := range a.Files {
		levels = max(levels, climb(file.At))
	}
	parents := strings.FieldsFunc(a.ProjectDir, func(r rune) bool { return r == '/' })
	if levels > len(parents) {
		return fmt.Errorf("a file lies %d folders above %s, which is past the root", levels, a.ProjectDir)
	}
	a.dir = filepath.Join(a.slot.folder(), filepath.Join(parents[len(parents)-levels:]...))
	a.folders = map[string]bool{a.slot.folder(): true}
	if err := a.slot.wantInputs(levels == 0 && len(a.Inputs) > 0); err != nil {
		return err
	}
	a.folders[a.slot.inputs()] = a.slot.hasInputs
	return a.makeFolder(a.dir)
}

// climb counts the ".." that a relative path starts with.
func climb(at string) (levels int) {
	for part := range strings.SplitSeq(path.Clean(at), "/") {
		if part == ".." {
			levels++
		}
	}
	return levels
}

func (a *attempt) path(at string) string { return filepath.Join(a.dir, at) }

func (a *attempt) makeFolder(dir string) error {
	if a.folders[dir] {
		return nil
	}
	a.folders[dir] = true
	return os.MkdirAll(dir, 0o777)
}

func (a *attempt) linkTool(tool string) error {
	source := store.Resolve(a.ProjectDir, tool)
	if !isFolder(source) {
		return nil
	}
	at, err := filepath.Rel(a.ProjectDir, source)
	// A stage that makes the tools as its output must not write into the project's.
	overlaps := func(output stages.Output) bool {
		return store.Within(at, path.Clean(output.At)) || store.Within(path.Clean(output.At), at)
	}
	if err == nil && filepath.IsLocal(at) && at != "." && !slices.ContainsFunc(a.Outputs, overlaps) {
		if err := a.makeFolder(filepath.Dir(a.path(at))); err != nil {
			return err
		}
		if err := os.Symlink(source, a.path(at)); err != nil && !os.IsExist(err) {
			return err
		}
	}
	for _, bin := range []string{source + "/.bin", source + "/bin"} {
		if isFolder(bin) {
			a.setenv("PATH", strings.TrimSuffix(bin+":"+getenv(a.env, "PATH"), ":"))
		}
	}
	return nil
}

// offerFiles sets the variables that name baton's own files.
func (a *attempt) offerFiles() error {
	a.setenv("BATON_TELL", a.slot.tell())
	scratch := a.slot.scratch()
	if a.Scratch != "" {
		scratch = ScratchDir(a.Store.Dir(), a.Scratch)
		if err := os.MkdirAll(scratch, 0o777); err != nil {
			return err
		}
	}
	a.setenv("BATON_SCRATCH", scratch)
	return errors.Join(a.offer("BATON_FEEDBACK", "feedback.json", a.Feedback), a.offer("BATON_SUMMARY", "summary.json", a.Summary))
}

func (a *attempt) offer(variable, name string, content []byte) error {
	a.unsetenv(variable) // that of a baton further out
	if content == nil {
		return nil
	}
	a.setenv(variable, a.slot.file(name))
	return os.WriteFile(a.slot.file(name), content, 0o666)
}

func (a *attempt) setenv(name, value string) {
	a.unsetenv(name)
	a.env = append(a.env, name+"="+value)
}

func (a *attempt) unsetenv(name string) {
	a.env = slices.DeleteFunc(a.env, func(pair string) bool { return strings.HasPrefix(pair, name+"=") })
}

func getenv(env []string, name string) string {
	for _, pair := range slices.Backward(env) {
		if value, ok := strings.CutPrefix(pair, name+"="); ok {
			return value
		}
	}
	return ""
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func exists(path string) bool {
	_, err := store.StampOf(path)
	return err == nil
}

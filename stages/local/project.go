package local

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"baton/contracts/store"
	"baton/stages"
)

// longestPath keeps a script or a document that is passed as a word from being tried as a name.
const longestPath = 4096

// ProjectFiles returns the files and folders that a command's words and its uses globs name, sorted.
// A file named by absolute path has no At. Outputs are given by their At.
func ProjectFiles(ctx context.Context, st *store.Store, projectDir string, tools, words, uses, outputs []string) ([]stages.File, error) {
	p := newProject(st.Dir(), projectDir, tools, outputs)
	for _, word := range words {
		p.addWord(word)
		if _, value, ok := strings.Cut(word, "="); ok { // --config=conf/a.toml
			p.addWord(value)
		}
	}
	for _, pattern := range uses {
		if err := p.addUses(pattern); err != nil {
			return nil, err
		}
	}
	var files []stages.File
	for _, name := range slices.Sorted(maps.Keys(p.found)) {
		if p.inFoundFolder(name) {
			continue
		}
		file := stages.File{At: name, Origin: name}
		var err error
		file.Content, err = st.Scan(ctx, p.found[name])
		if path.IsAbs(name) {
			if file.At = ""; errors.Is(err, fs.ErrPermission) {
				continue // the command cannot read it either, unless as another user
			}
		}
		if err != nil {
			return nil, fmt.Errorf("cannot read the project file %s: %w", name, err)
		}
		files = append(files, file)
	}
	return files, nil
}

// project finds the files that a command needs.
type project struct {
	dir    string
	barred []string          // absolute: what is never laid in or tracked
	found  map[string]string // from the name that the command uses to the path on disk
}

func newProject(stateDir, dir string, tools, outputs []string) *project {
	p := &project{dir: filepath.Clean(dir), barred: []string{stateDir}, found: map[string]string{}}
	for _, name := range slices.Concat([]string{inputFolder, previousFolder}, tools, outputs) {
		p.barred = append(p.barred, resolve(dir, name))
	}
	return p
}

func (p *project) addWord(word string) {
	if len(word) > longestPath || !strings.ContainsAny(word, "/.") || p.add(word) || !isGlob(word) {
		return
	}
	// Most words that look like globs are patterns for some other program, so a fault in one is no error.
	if base, _ := doublestar.SplitPattern(path.Clean(word)); base != "/" && !isVolatile(base) && !p.isBarred(base) {
		_, _ = p.addGlob(word)
	}
}

func (p *project) addUses(pattern string) error {
	if p.add(pattern) {
		return nil
	}
	found, err := p.addGlob(pattern)
	switch {
	case err != nil:
		return fmt.Errorf("uses: %w", err)
	case found:
		return nil
	case isFolder(resolve(p.dir, pattern)) && !p.isBarred(pattern):
		return fmt.Errorf("uses %q names a folder that cannot be laid in whole; name files in it, such as %q", pattern, path.Join(pattern, "**"))
	case exists(resolve(p.dir, pattern)):
		return fmt.Errorf("uses %q names something that is never laid in: .env, .git, tools, outputs, in/, previous/, system files or the state folder; remove it (for .env, list the names in secrets)", pattern)
	}
	return fmt.Errorf("uses %q matches no file in %s; correct it or remove it", pattern, p.dir)
}

func isGlob(word string) bool { return strings.ContainsAny(word, "*?[{") }

func (p *project) addGlob(pattern string) (found bool, err error) {
	matches, err := store.Glob(p.dir, pattern, p.barred...)
	for _, match := range matches {
		found = p.add(match) || found
	}
	return found, err
}

func (p *project) isBarred(name string) bool {
	at := resolve(p.dir, name)
	return store.LeavesOut(name) || slices.ContainsFunc(p.barred, func(barred string) bool {
		return store.Within(barred, at) && !store.Within(barred, p.dir)
	})
}

// add takes the file or folder that name stands for, and reports whether there is one to take.
func (p *project) add(name string) bool {
	name = path.Clean(name)
	at := resolve(p.dir, name)
	if store.Within(at, p.dir) || p.isBarred(name) || isVolatile(at) && !store.Within(p.dir, at) {
		return false
	}
	source, ok := store.Spelling(at)
	if !ok {
		return false
	}
	if path.IsAbs(name) {
		info, err := os.Stat(source)
		if err != nil || !info.Mode().IsRegular() || isSystemProgram(at, info) && !store.Within(p.dir, at) {
			return false
		}
		p.found[name] = source
		return true
	}
	if climb(name) > strings.Count(p.dir, "/") {
		return false
	}
	if slices.ContainsFunc(p.barred, func(barred string) bool { return store.Within(at, barred) }) {
		return p.addEach(name, source)
	}
	name, _ = filepath.Rel(p.dir, at) // both are absolute; ../project/a is a
	p.found[name] = source
	return true
}

// addEach takes what is in a folder that cannot be taken whole.
func (p *project) addEach(name, source string) (found bool) {
	entries, _ := os.ReadDir(source) // nothing can be taken from a file
	for _, entry := range entries {
		found = p.add(path.Join(name, entry.Name())) || found
	}
	return found
}

func (p *project) inFoundFolder(name string) bool {
	for dir := path.Dir(name); dir != "." && dir != "/"; dir = path.Dir(dir) {
		if p.found[dir] != "" {
			return true
		}
	}
	return false
}

func isVolatile(path string) bool { return withinAny(path, "/dev", "/proc", "/sys") }

func isSystemProgram(path string, info fs.FileInfo) bool {
	return info.Mode()&0o111 != 0 && withinAny(path, "/bin", "/sbin", "/lib", "/lib64", "/usr", "/snap", "/nix", "/opt/homebrew", "/System")
}

func withinAny(path string, folders ...string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return store.Within(folder, path) })
}

package local

import (
	"context"
	"crypto/rand"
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

	"baton/contracts"
	"baton/contracts/store"
	"baton/stages"
	"baton/stages/script"
)

// longestPath keeps a script or a document that is passed as a word from being tried as a name.
const longestPath = 4096

// ProjectFiles returns the files and folders that a command's words and its uses globs name, sorted. One named by
// absolute path has no At. None is, or holds, one of own: the outputs, by their At, and the paths that they are published at.
func ProjectFiles(ctx context.Context, st *store.Store, projectDir string, tools []string, command script.Command, uses, own []string) ([]stages.File, error) {
	p := newProject(st.Dir(), projectDir, tools, own)
	for _, pattern := range uses {
		if err := p.addUses(pattern); err != nil {
			return nil, err
		}
	}
	p.addCommand(command)
	p.addEditables(tools, command.Words)
	var files []stages.File
	for _, name := range slices.Sorted(maps.Keys(p.found)) {
		if p.inFoundFolder(name) {
			continue
		}
		file := stages.File{At: name, Origin: name}
		var err error
		file.Content, err = st.Scan(ctx, p.found[name])
		if path.IsAbs(name) {
			file.At = ""
			denied := errors.Is(err, fs.ErrPermission)
			if denied && !isFolder(p.found[name]) {
				continue // the command cannot read it either, unless as another user
			}
			if denied || store.IsGone(err) {
				// Such as a log that another stage is writing. What cannot be told counts as changed.
				file.Content.Digest, err = contracts.DigestOfFields(rand.Text()), nil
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

func newProject(stateDir, dir string, tools, own []string) *project {
	p := &project{dir: filepath.Clean(dir), barred: []string{stateDir}, found: map[string]string{}}
	for _, name := range slices.Concat([]string{inputFolder, previousFolder}, tools, own) {
		p.barred = append(p.barred, store.Resolve(dir, name))
	}
	// A command may name the project by its path with the links resolved.
	if root := resolveLinks(p.dir); root != p.dir {
		for _, barred := range p.barred {
			if store.Within(p.dir, barred) {
				p.barred = append(p.barred, root+strings.TrimPrefix(barred, p.dir))
			}
		}
	}
	return p
}

func (p *project) addCommand(command script.Command) {
	for _, target := range command.Targets {
		if path.IsAbs(target) { // it is written where it lies, so it must not come in with a folder or a pattern
			p.barred = append(p.barred, path.Clean(target))
		}
	}
	for _, word := range command.Words {
		p.addWord(word)
		if _, value, ok := strings.Cut(word, "="); ok { // --config=conf/a.toml
			p.addWord(value)
		}
	}
	for _, pattern := range command.Patterns {
		base, _ := doublestar.SplitPattern(path.Clean(pattern))
		if mayBeName(pattern) && !isFolderless(pattern) && base != "/" && !isVolatile(base) && !p.isBarred(base) {
			_, _ = p.addGlob(pattern) // the shell passes on a faulty pattern as text
		}
	}
}

func (p *project) addWord(word string) {
	if mayBeName(word) {
		p.add(word)
	}
}

func mayBeName(word string) bool { return len(word) <= longestPath && strings.ContainsAny(word, "/.") }

// isFolderless reports whether a pattern is like *.csv, which most often means files that the command has made itself.
func isFolderless(pattern string) bool {
	return hasWildcard(pattern) && !strings.Contains(path.Clean(pattern), "/")
}

func hasWildcard(word string) bool { return strings.ContainsAny(word, "*?[") }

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
	case isFolder(store.Resolve(p.dir, pattern)) && !p.isBarred(pattern):
		return fmt.Errorf("uses %q names a folder that cannot be laid in whole; name files in it, such as %q", pattern, path.Join(pattern, "**"))
	case exists(store.Resolve(p.dir, pattern)):
		return fmt.Errorf("uses %q names something that is never laid in: .env, .git, __pycache__, tools, outputs and their published copies, in/, previous/, system files or the state folder; remove it (for .env, list the names in secrets)", pattern)
	}
	return fmt.Errorf("uses %q matches no file in %s; correct it or remove it", pattern, p.dir)
}

func (p *project) addGlob(pattern string) (found bool, err error) {
	matches, err := store.Glob(p.dir, pattern, p.barred...)
	for _, match := range matches {
		found = p.add(match) || found
	}
	return found, err
}

func (p *project) isBarred(name string) bool {
	at := store.Resolve(p.dir, name)
	return store.LeavesOut(name) || slices.ContainsFunc(p.barred, func(barred string) bool {
		return store.Within(barred, at) && !store.Within(barred, p.dir)
	})
}

// add takes the file or folder that name stands for, and reports whether there is one to take.
func (p *project) add(name string) bool {
	name = path.Clean(name)
	at := store.Resolve(p.dir, name)
	if store.Within(at, p.dir) || p.isBarred(name) || isVolatile(at) && !store.Within(p.dir, at) {
		return false
	}
	source, ok := store.Spelling(at)
	if !ok {
		return false
	}
	if path.IsAbs(name) && !p.canWatch(source) || !path.IsAbs(name) && climb(name) > strings.Count(p.dir, "/") {
		return false
	}
	if slices.ContainsFunc(p.barred, func(barred string) bool { return store.Within(at, barred) }) {
		return p.addEach(name, source)
	}
	if !path.IsAbs(name) {
		name, _ = filepath.Rel(p.dir, at) // both are absolute; ../project/a is a
	}
	p.found[name] = source
	return true
}

// canWatch reports whether what a command names by absolute path is tracked.
func (p *project) canWatch(source string) bool {
	info, err := os.Stat(source)
	if err != nil {
		return false
	}
	if info.IsDir() {
		return p.holds(source)
	}
	return info.Mode().IsRegular() && (!isSystemProgram(source, info) || p.holds(source))
}

// holds reports whether an absolute path lies below the project's folder.
func (p *project) holds(at string) bool {
	resolved, root := resolveLinks(at), resolveLinks(p.dir)
	return resolved != root && (store.Within(p.dir, at) || store.Within(root, resolved))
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

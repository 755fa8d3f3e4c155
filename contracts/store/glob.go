package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/text/unicode/norm"
)

// Glob returns the files that match pattern, sorted and spelled as on disk, relative to root unless the
// pattern is absolute. Composed and decomposed accents match each other. It never enters the folders in
// skip, .baton, .git or __pycache__, and never gives a .env file. It gives macOS's ._NAME and .DS_Store
// only where the pattern spells their leading dot.
func Glob(root, pattern string, skip ...string) ([]string, error) {
	if !doublestar.ValidatePattern(pattern) {
		return nil, fmt.Errorf(`%q is not a valid glob: close each [ and {, or put \ before one that is part of a name`, pattern)
	}
	base, rest := doublestar.SplitPattern(path.Clean(pattern))
	start := base
	if !path.IsAbs(base) {
		start = filepath.Join(root, base)
	}
	start, ok := Spelling(start)
	if !ok || LeavesOut(base+"/*") {
		return nil, nil
	}
	resolved, err := filepath.EvalSymlinks(start)
	if errors.Is(err, fs.ErrNotExist) {
		// As when a drive is not mounted. To report no files would pass for an empty folder.
		return nil, fmt.Errorf("%s is a link to something that is not there", base)
	}
	if info, statErr := os.Stat(start); statErr != nil || !info.IsDir() {
		return nil, nil //nolint:nilerr // there is no folder to look in
	}
	if err != nil {
		return nil, err
	}
	search := globSearch{pattern: norm.NFC.String(rest)}
	for _, folder := range skip {
		if folder, err := filepath.EvalSymlinks(folder); err == nil {
			search.skip = append(search.skip, folder)
		}
	}
	if err := search.enter([]string{resolved}, "", strings.Split(search.pattern, "/")); err != nil {
		return nil, err
	}
	if !path.IsAbs(base) {
		root, _ = Spelling(root)
		if start, err = filepath.Rel(root, start); err != nil {
			return nil, err
		}
	}
	for i, match := range search.matches {
		search.matches[i] = path.Join(start, match)
	}
	slices.Sort(search.matches)
	return search.matches, nil
}

type globSearch struct {
	pattern string
	skip    []string // with links resolved
	matches []string
}

// enter searches the last of trail, the resolved folders that led here. Segments are what is left of the pattern.
func (g *globSearch) enter(trail []string, prefix string, segments []string) error {
	dir := trail[len(trail)-1]
	if slices.Contains(trail[:len(trail)-1], dir) || slices.ContainsFunc(g.skip, func(skip string) bool { return Within(skip, dir) }) {
		return nil
	}
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	// From a ** on, or from a bracket that spans a slash, segments say nothing of which names to pass over.
	anyDepth := strings.Contains(segments[0], "**") || !doublestar.ValidatePattern(segments[0])
	if !anyDepth {
		entries = slices.DeleteFunc(entries, func(entry fs.DirEntry) bool { return !matches(segments[0], entry.Name()) })
		segments = segments[1:]
	}
	for _, entry := range entries {
		name := prefix + entry.Name()
		switch target, kind := resolve(dir, entry); {
		case isLeftOut(entry.Name(), kind.IsDir()):
		case kind.IsDir() && len(segments) > 0:
			if err := g.enter(append(trail, target), name+"/", segments); err != nil {
				return err
			}
		case kind.IsRegular() && matches(g.pattern, name) && !g.isStray(prefix, entry.Name()):
			g.matches = append(g.matches, name)
		}
	}
	return nil
}

// isStray reports whether a file is one that macOS leaves about, and a wildcard stands for its leading dot.
// A wildcard would as well take NUL, which no name has, before the dot or in its place.
func (g *globSearch) isStray(prefix, name string) bool {
	if name != ".DS_Store" && !strings.HasPrefix(name, "._") {
		return false
	}
	return matches(g.pattern, prefix+"\x00"+name) || matches(g.pattern, prefix+"\x00"+name[1:])
}

func matches(pattern, name string) bool {
	return doublestar.MatchUnvalidated(pattern, norm.NFC.String(name))
}

// resolve follows an entry that is a link. One that leads nowhere stays a link.
func resolve(dir string, entry fs.DirEntry) (string, fs.FileMode) {
	path := filepath.Join(dir, entry.Name())
	if entry.Type() == fs.ModeSymlink {
		if target, err := filepath.EvalSymlinks(path); err == nil {
			if info, err := os.Stat(target); err == nil {
				return target, info.Mode().Type()
			}
		}
	}
	return path, entry.Type()
}

// Within reports whether path is folder or lies below it. Both are clean.
func Within(folder, path string) bool {
	rest, ok := strings.CutPrefix(path, folder)
	return ok && (rest == "" || rest[0] == '/' || folder == "/")
}

// Spelling returns a spelling under which the absolute path exists, which may differ from it in
// Unicode normalisation. If there is none, it returns path and false.
func Spelling(path string) (string, bool) {
	if _, err := StampOf(path); err == nil {
		return path, true
	}
	if !strings.ContainsFunc(path, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return path, false
	}
	dir, ok := Spelling(filepath.Dir(filepath.Clean(path)))
	if !ok {
		return path, false
	}
	name := filepath.Base(path)
	// Only a name that mixes the two forms needs the folder listed.
	for _, spelled := range []string{name, norm.NFD.String(name), norm.NFC.String(name)} {
		if _, err := StampOf(filepath.Join(dir, spelled)); err == nil {
			return filepath.Join(dir, spelled), true
		}
	}
	name = norm.NFC.String(name)
	entries, _ := os.ReadDir(dir) // nothing can be found in what cannot be listed
	for _, entry := range entries {
		if norm.NFC.String(entry.Name()) == name {
			return filepath.Join(dir, entry.Name()), true
		}
	}
	return path, false
}

// Resolve returns name as it is meant by a process that works in dir.
func Resolve(dir, name string) string {
	if filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	return filepath.Join(dir, name)
}

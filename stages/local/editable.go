package local

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"baton/contracts/store"
)

// addEditables tracks the project's own code that Python reaches through the tools, as after pip install -e.
func (p *project) addEditables(tools, words []string) {
	for _, tool := range tools {
		venv := store.Resolve(p.dir, tool)
		if !exists(venv+"/pyvenv.cfg") || !slices.ContainsFunc(words, func(word string) bool { return runsPython(venv, word) }) {
			continue
		}
		for _, at := range editablePaths(venv) {
			p.addImportable(at)
		}
	}
}

func runsPython(venv, word string) bool {
	name := path.Base(word)
	return isPython(word) || path.Ext(name) == ".py" || name == "uv" || name != "." && name != ".." && name != "/" && exists(venv+"/bin/"+name)
}

func isPython(word string) bool { return strings.TrimRight(path.Base(word), "0123456789.") == "python" }

// editablePaths lists the absolute paths that are lines of a .pth file, or strings in a finder that setuptools wrote.
func editablePaths(venv string) (paths []string) {
	// An environment that cannot be read installs nothing.
	names, _ := store.Glob(venv, "lib/python*/site-packages/*{.pth,_finder.py}")
	for _, name := range names {
		text, _ := os.ReadFile(filepath.Join(venv, name))
		separators := "\r\n"
		if path.Ext(name) == ".py" {
			separators = `'"`
		}
		for field := range strings.FieldsFuncSeq(string(text), func(r rune) bool { return strings.ContainsRune(separators, r) }) {
			if path.IsAbs(field) {
				paths = append(paths, path.Clean(field))
			}
		}
	}
	return paths
}

// addImportable takes a package, a module or a folder of them. Of the project's own folder it takes the packages.
func (p *project) addImportable(at string) {
	if resolveLinks(at) == resolveLinks(p.dir) {
		marks, _ := store.Glob(at, "*/__init__.py")
		for _, mark := range marks {
			p.add(path.Join(at, path.Dir(mark)))
		}
	} else if p.holds(at) && !p.add(at) {
		p.add(at + ".py")
	}
}

package local

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"baton/contracts/store"
	"baton/stages"
)

// buildTool is a program that reads files of the project which no word of the command names.
type buildTool struct {
	programs, files []string
	complaints      []string // what it prints when the files are not there
	status          int      // how it exits then, if that is telling
}

func buildTools() []buildTool {
	return []buildTool{
		{programs: []string{"go"}, files: []string{"go.mod", "go.sum"}, complaints: []string{"go.mod file not found", "cannot find main module", "does not contain main module", "missing go.sum entry"}},
		{programs: []string{"npm", "pnpm", "yarn"}, files: []string{"package.json"}, complaints: []string{"find a package.json", "No package.json"}, status: 254},
		{programs: []string{"make"}, files: []string{"GNUmakefile", "Makefile", "makefile"}, complaints: []string{"no makefile found", "No rule to make target"}},
		{programs: []string{"cargo"}, files: []string{"Cargo.toml", "Cargo.lock"}, complaints: []string{"could not find `Cargo.toml`"}},
	}
}

func (t buildTool) complains(printed string) bool {
	return slices.ContainsFunc(t.complaints, func(complaint string) bool { return strings.Contains(printed, complaint) })
}

func (a *attempt) hasWord(words ...string) bool {
	return slices.ContainsFunc(a.Command.Words, func(word string) bool { return slices.Contains(words, word) })
}

func (a *attempt) usesHint(printed string) string {
	names := slices.Concat(captures(patterns().quoted, printed), a.missingModules(printed))
	for _, word := range captures(patterns().word, printed) {
		if word = strings.TrimRight(word, "."); strings.ContainsAny(word, "/.") {
			names = append(names, word)
		}
	}
	for _, tool := range buildTools() {
		if a.hasWord(tool.programs...) || tool.complains(printed) {
			names = append(names, tool.files...)
		}
	}
	missing := slices.Concat(a.notLaidIn(names), a.unmatched(printed))
	if len(missing) == 0 {
		return ""
	}
	return "The command starts in a folder that holds only the project files it names. If it needs more, add: uses = " + list(missing)
}

// isUnequipped holds only when the thing itself is reported as missing, where a hint may guess.
func (a *attempt) isUnequipped(printed string, code int) bool {
	absent := append(captures(patterns().absentBefore, printed), captures(patterns().absentAfter, printed)...)
	if a.hasWord("cd", "pushd") { // a relative name may then be a part of an input
		absent = slices.DeleteFunc(absent, func(name string) bool { return !path.IsAbs(name) })
	}
	absent = append(absent, a.missingModules(printed)...)
	if slices.ContainsFunc(absent, func(name string) bool { return a.isMissingScript(name, code) }) {
		return true
	}
	for _, tool := range buildTools() {
		if tool.complains(printed) || code == tool.status && a.hasWord(tool.programs...) {
			absent = append(absent, tool.files...)
		}
	}
	return len(a.notLaidIn(absent)) > 0 || slices.ContainsFunc(a.unmatched(printed), func(pattern string) bool { return slices.Contains(absent, pattern) })
}

// isMissingScript reports whether the command was to run name, which is not there.
func (a *attempt) isMissingScript(name string, code int) bool {
	at := store.Resolve(a.dir, name)
	if exists(at) || store.Within(a.path(inputFolder), at) {
		return false
	}
	before := ""
	for _, word := range a.Command.Words {
		if store.Resolve(a.dir, word) == at && (code == stages.ExitNotFound || isInterpreter(before)) {
			return true
		}
		if !strings.HasPrefix(word, "-") {
			before = word
		}
	}
	return false
}

func isInterpreter(word string) bool {
	return isPython(word) || slices.Contains([]string{"bash", "sh", "source", "node", "ruby", "perl", "php", "Rscript"}, path.Base(word))
}

func (a *attempt) project() *project {
	var outputs []string
	for _, output := range a.Outputs {
		outputs = append(outputs, output.At)
	}
	return newProject(a.Store.Dir(), a.ProjectDir, a.Tools, outputs)
}

// notLaidIn gives a uses entry for each name that is in the project and not in the attempt's folder.
func (a *attempt) notLaidIn(names []string) (missing []string) {
	project := a.project()
	for _, name := range names {
		if path.IsAbs(name) {
			if !strings.HasPrefix(name, a.slot.dir+"/") {
				continue
			}
			name, _ = filepath.Rel(a.dir, name)
		}
		if name = path.Clean(name); !exists(a.path(name)) && project.add(name) {
			if isFolder(store.Resolve(a.ProjectDir, name)) {
				name += "/**"
			}
			missing = append(missing, name)
		}
	}
	return missing
}

// unmatched lists the command's patterns that match files in the project and none in the attempt's folder.
// One that the shell does not expand counts only if the command has printed it.
func (a *attempt) unmatched(printed string) (globs []string) {
	project := a.project()
	for _, word := range a.Command.Words {
		if !hasWildcard(word) || len(word) > longestPath || !filepath.IsLocal(word) ||
			!slices.Contains(a.Command.Patterns, word) && !strings.Contains(printed, word) {
			continue
		}
		if here, _ := store.Glob(a.dir, word); len(here) == 0 { // a faulty pattern matches nothing anywhere
			if found, _ := project.addGlob(word); found {
				globs = append(globs, word)
			}
		}
	}
	return globs
}

// missingModules lists the paths at which the modules that the text misses could lie.
func (a *attempt) missingModules(printed string) (names []string) {
	searched := []string{"."}
	for _, file := range a.Files {
		if file.At != "" {
			searched = append(searched, path.Dir(file.At))
		}
	}
	slices.Sort(searched)
	for _, dir := range slices.Compact(searched) {
		for _, module := range captures(patterns().python, printed) {
			module = path.Join(dir, strings.ReplaceAll(module, ".", "/"))
			names = append(names, module+".py", module)
		}
		for _, module := range captures(patterns().node, printed) {
			if !path.IsAbs(module) {
				module = path.Join(dir, module)
			}
			names = append(names, module, module+".js", module+".cjs", module+".mjs", module+".ts", module+".json")
		}
	}
	for _, pkg := range captures(patterns().golang, printed) {
		// Its folder is what follows the module's path, however long that is.
		for _, rest, more := strings.Cut(pkg, "/"); more; _, rest, more = strings.Cut(rest, "/") {
			names = append(names, rest)
		}
	}
	return names
}

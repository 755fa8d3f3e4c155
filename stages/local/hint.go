package local

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"baton/contracts"
	"baton/stages"
	"baton/stages/secrets"
)

type hintPatterns struct{ quoted, word, python, node, unset, variable *regexp.Regexp }

var patterns = sync.OnceValue(func() hintPatterns {
	return hintPatterns{
		quoted:   regexp.MustCompile("['\"`‘“]([^'\"`’”\n]+)['\"`’”]|: ([^:\n'\"`‘“]+): "),
		word:     regexp.MustCompile("([^\\s'\"`‘’“”:,;()<>\\[\\]]+)"),
		python:   regexp.MustCompile(`No module named '?([\w.]+)|cannot import name '(\w+)'`),
		node:     regexp.MustCompile(`Cannot find module '([^']+)'`),
		unset:    regexp.MustCompile(`(?im)^.*(?:unbound|unset|not set|KeyError|missing|required|undefined|not defined|must be|empty|environment|: \w+: ).*$`),
		variable: regexp.MustCompile(`\b([A-Z][A-Z0-9_]+)\b|(\w+): (?:unbound variable|parameter)|KeyError: '(\w+)'`),
	}
})

// hint guesses from what a failed command printed why it might work outside baton and not here.
func (a *attempt) hint(printed string, code int) string {
	hints := []string{a.scriptHint(printed, code), a.usesHint(printed), a.environmentHint(printed)}
	return strings.Join(slices.DeleteFunc(hints, func(hint string) bool { return hint == "" }), "\n")
}

func (a *attempt) scriptHint(printed string, code int) string {
	for _, file := range a.Files {
		if file.At == "" || file.Content.Manifest.IsFolder() {
			continue
		}
		executable := file.Content.Manifest[0].Mode == contracts.ModeExecutable
		mentioned := strings.Contains(printed, file.At)
		if !executable && mentioned && code == stages.ExitNotExecutable {
			return fmt.Sprintf("%s is not executable. Run: chmod +x '%s'", file.At, strings.ReplaceAll(file.At, "'", `'\''`))
		}
		if !executable && !mentioned {
			continue
		}
		line := firstLine(a.path(file.At))
		if bytes.HasPrefix(line, []byte("\uFEFF#!")) {
			return file.At + " starts with a byte-order mark, which hides its #! line. Save it as UTF-8 without one."
		}
		if bytes.HasPrefix(line, []byte("#!")) && bytes.HasSuffix(line, []byte("\r")) && (executable || bytes.Contains(line, []byte("sh"))) {
			return file.At + " has Windows line endings (CRLF), which break its #! line. Save it with LF."
		}
	}
	return ""
}

func firstLine(path string) []byte {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, 256))
	line, _, _ := bytes.Cut(start, []byte("\n"))
	return line
}

func (a *attempt) usesHint(printed string) string {
	var outputs, missing []string
	for _, output := range a.Outputs {
		outputs = append(outputs, output.At)
	}
	project := newProject(a.Store.Dir(), a.ProjectDir, a.Tools, outputs)
	for _, name := range a.mentioned(printed) {
		if path.IsAbs(name) {
			if !strings.HasPrefix(name, a.slot.dir+"/") {
				continue
			}
			name, _ = filepath.Rel(a.dir, name)
		}
		if name = path.Clean(name); !exists(a.path(name)) && project.add(name) {
			if isFolder(resolve(a.ProjectDir, name)) {
				name += "/**"
			}
			missing = append(missing, name)
		}
	}
	if len(missing) == 0 {
		return ""
	}
	return "The command starts in a folder that holds only the project files it names. If it needs more, add: uses = " + list(missing)
}

// mentioned lists the paths that the text names, and those at which the modules that it misses could lie.
func (a *attempt) mentioned(printed string) []string {
	names := captures(patterns().quoted, printed)
	for _, word := range captures(patterns().word, printed) {
		if word = strings.TrimRight(word, "."); strings.ContainsAny(word, "/.") {
			names = append(names, word)
		}
	}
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
	return names
}

func (a *attempt) environmentHint(printed string) string {
	complaints := strings.Join(patterns().unset.FindAllString(printed, -1), "\n")
	names := captures(patterns().variable, complaints)
	if len(names) == 0 {
		return ""
	}
	passed, _ := a.Vault.Environment(nil, names, nil) // only secrets can be missing
	names = slices.DeleteFunc(names, func(name string) bool { return getenv(a.env, name) != "" || getenv(passed, name) == "" })
	if len(names) == 0 {
		return ""
	}
	hint := "The command sees only the variables that it declares. To pass on baton's own, add: pass_env = " + list(names)
	if slices.ContainsFunc(names, secrets.LooksSecret) {
		hint += " (or, for a key or password, list it in secrets)"
	}
	return hint
}

// captures returns the distinct texts that the groups of pattern capture.
func captures(pattern *regexp.Regexp, text string) []string {
	var found []string
	for _, match := range pattern.FindAllStringSubmatch(text, -1) {
		found = append(found, strings.Join(match[1:], ""))
	}
	slices.Sort(found)
	return slices.Compact(found)
}

// list writes the first few names as a list of the pipeline language.
func list(names []string) string {
	slices.Sort(names)
	names = slices.Compact(names)
	quoted := make([]string, min(len(names), namesShown))
	for i := range quoted {
		quoted[i] = strconv.Quote(names[i])
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}

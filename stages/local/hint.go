package local

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"baton/contracts"
	"baton/stages"
	"baton/stages/secrets"
)

type hintPatterns struct{ quoted, word, python, node, golang, absentBefore, absentAfter, unset, variable *regexp.Regexp }

var patterns = sync.OnceValue(func() hintPatterns {
	return hintPatterns{
		quoted: regexp.MustCompile("['\"`‘“]([^'\"`’”\n]+)['\"`’”]|: ([^:\n'\"`‘“]+): "),
		word:   regexp.MustCompile("([^\\s'\"`‘’“”:,;()<>\\[\\]]+)"),
		python: regexp.MustCompile(`No module named '?([\w.]+)|cannot import name '(\w+)'`),
		node:   regexp.MustCompile(`Cannot find module '([^']+)'`),
		golang: regexp.MustCompile(`package (\S+) is not in |no required module provides package ([^\s;:]+)`),
		// The name must stand right by the complaint, since a check's findings name files too.
		absentBefore: regexp.MustCompile(`(?i)(?:['"‘]([^'"’\n]+)['"’]|([^\s:'"]+))(?:: no such file or directory|: not found| file not found)`),
		absentAfter:  regexp.MustCompile(`(?i)(?:no such file or directory(?::|, \w+| --)|can(?:not|'t) open(?: file| perl script)?) (?:['"‘]([^'"’\n]+)['"’]|([^\s:'"]+))`),
		unset:        regexp.MustCompile(`(?im)^.*(?:unbound|unset|not set|KeyError|missing|required|undefined|not defined|must be|empty|environment|: \w+: ).*$`),
		variable:     regexp.MustCompile(`\b([A-Z][A-Z0-9_]+)\b|(\w+): (?:unbound variable|parameter)|KeyError: '(\w+)'`),
	}
})

// hint guesses from what a failed command printed why it might work outside baton and not here.
func (a *attempt) hint(printed string, code int) string {
	hints := []string{a.scriptHint(printed, code), a.usesHint(printed), a.repositoryHint(printed), a.environmentHint(printed)}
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

func (a *attempt) repositoryHint(printed string) string {
	if !strings.Contains(strings.ToLower(printed), "not a git repository") {
		return ""
	}
	return `The command starts outside the project. To read its repository, write git -C "$BATON_PROJECT" and set cache = false.`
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

package term

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Place is where the user stands, so that each path and command that is shown works from there.
type Place struct {
	Here string // the working folder
	Dir  string // the pipeline's folder
	// Flags lead a command to this pipeline and its state folder.
	Flags []string
	// RunArgs repeat the targets and variables of the run in hand.
	RunArgs []string
}

// Path spells a path that is absolute, or relative to the pipeline's folder.
func (p Place) Path(path string) string {
	if !filepath.IsAbs(path) {
		path = filepath.Join(p.Dir, path)
	}
	if relative, err := filepath.Rel(p.Here, path); err == nil && filepath.IsLocal(relative) {
		return relative
	}
	return path
}

// Command spells a baton command for a shell.
func (p Place) Command(args ...string) string {
	words := slices.Concat([]string{"baton"}, args, p.Flags)
	for i, word := range words {
		words[i] = Quote(word)
	}
	return strings.Join(words, " ")
}

// Rerun spells the run in hand again, with more options.
func (p Place) Rerun(options ...string) string {
	return p.Command(slices.Concat([]string{"run"}, p.RunArgs, options)...)
}

// Quote makes one word of a shell command.
func Quote(word string) string {
	if name, value, ok := strings.Cut(word, "="); ok && syntax.ValidName(name) {
		return name + "=" + Quote(value)
	}
	quoted, err := syntax.Quote(word, syntax.LangBash)
	if err != nil {
		return strconv.Quote(word)
	}
	if strings.HasPrefix(quoted, `"`) && strings.Contains(word, "!") { // at a prompt, ! recalls a command even in double quotes
		return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
	return quoted
}

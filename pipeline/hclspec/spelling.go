package hclspec

import (
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"baton/contracts/store"
	"baton/stages/script"
)

// Every string of an expression is composed (NFC), while a file from a Mac may have a decomposed name.

// onDisk gives a path as the disk spells it, still relative if it was.
func (p *program) onDisk(written string) (string, bool) {
	absolute := p.inProject(written)
	spelled, exists := store.Spelling(absolute)
	if spelled == absolute {
		return written, exists
	}
	parts, actual := strings.Split(written, "/"), strings.Split(spelled, "/")
	for i, part := range parts {
		for _, name := range slices.Backward(actual) {
			if norm.NFC.String(name) == part {
				parts[i] = name
				break
			}
		}
	}
	return strings.Join(parts, "/"), exists
}

// respell changes the words of a command that name project files to the spelling under which they will be laid in.
func (ev *evaluation) respell(command script.Command) script.Command {
	for i, word := range command.Words {
		if !strings.ContainsFunc(word, func(r rune) bool { return r >= utf8.RuneSelf }) || ev.isOwnPath(word) {
			continue
		}
		spelled, _ := ev.onDisk(word)
		if spelled == word {
			continue
		}
		command.Words = slices.Clone(command.Words)
		command.Words[i] = spelled
		command.Argv = ev.replaceEach(command.Argv, word, spelled)
		// A word of a script may be put together from literal text and values.
		command.Values = slices.Clone(command.Values)
		for j, value := range command.Values {
			command.Values[j].Words = ev.replaceEach(value.Words, word, spelled)
		}
		actual := strings.Split(spelled, "/")
		for j, part := range strings.Split(word, "/") {
			command.Script = strings.ReplaceAll(command.Script, part, actual[j])
		}
	}
	return command
}

// replaceEach respells those of texts that end in word, as --in=word does, or are a piece of it.
func (ev *evaluation) replaceEach(texts []string, word, spelled string) []string {
	texts = slices.Clone(texts)
	for i, text := range texts {
		if _, _, laid := ev.trace(text); laid {
			continue
		}
		if before, ok := strings.CutSuffix(text, word); ok && (before == "" || strings.HasSuffix(before, "=")) {
			texts[i] = before + spelled
		} else if decomposed := norm.NFD.String(text); strings.Contains(word, text) && strings.Contains(spelled, decomposed) {
			texts[i] = decomposed
		}
	}
	return texts
}

// isOwnPath reports whether a word names an input or output, not a project file.
func (ev *evaluation) isOwnPath(word string) bool {
	_, _, laid := ev.trace(word)
	return laid || slices.ContainsFunc(ev.promises, func(output promise) bool { return within(filepath.Clean(word), output.At) })
}

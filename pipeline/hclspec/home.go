package hclspec

import (
	"path/filepath"
	"slices"
	"strings"

	"baton/pipeline/hclspec/expr"
)

// Within a module, a relative path belongs to whoever wrote its beginning: the module, or its caller through vars.

// origins are what a path in an expression of a module may begin with.
type origins struct {
	typed []string    // text in the module's own files
	given []*variable // variables that the caller sets
}

// addTyped notes strings up to where a glob or a format would put in something else.
func (o *origins) addTyped(texts ...string) {
	for _, text := range texts {
		if end := strings.IndexAny(text+"%", "%*?[{"); end > 0 {
			o.typed = append(o.typed, text[:end])
		}
	}
}

// lead takes on the origins of a name, if it stands at the beginning.
func (o *origins) lead(ref expr.Ref, other origins) {
	if ref.Leads {
		o.addTyped(other.typed...)
		o.given = append(o.given, other.given...)
	}
}

// home finds the scope in whose folder a path starts, when it comes from an attribute of this one.
func (s *scope) home(a *attribute, written string) *scope {
	if a == nil || len(a.given) == 0 {
		return s
	}
	begins := func(text string) bool { return text != "" && strings.HasPrefix(written, text) }
	giver, typed := a.given[0], slices.ContainsFunc(a.typed, begins)
	if typed || len(a.given) > 1 {
		at := slices.IndexFunc(a.given, func(v *variable) bool { return slices.ContainsFunc(textsOf(s.variable(v)), begins) })
		if at < 0 && typed {
			return s
		}
		giver = a.given[max(at, 0)]
	}
	if slices.Contains(s.defaulted, giver) {
		return s
	}
	return s.caller.home(giver.given, written)
}

// below joins a relative path to a folder.
func below(folder, written string) string {
	if folder == "" || written == "" || filepath.IsAbs(written) {
		return written
	}
	return filepath.Join(folder, written)
}

// fromTop spells a path from the pipeline's folder.
func (s *scope) fromTop(a *attribute, written string) string {
	return below(s.home(a, written).place, written)
}

// wayHome leads from this scope's folder to the one where a path starts. It is empty when they are the same.
func (s *scope) wayHome(a *attribute, written string) string {
	home := s.home(a, written)
	if home == s || filepath.IsAbs(written) {
		return ""
	}
	way, _ := filepath.Rel(s.dir, home.dir) // both are absolute
	return way
}

// fromModule spells paths from this scope's folder, where its commands start.
func (s *scope) fromModule(a *attribute, paths []string) []string {
	for i, written := range paths {
		paths[i] = below(s.wayHome(a, written), written)
	}
	return paths
}

// redirect changes those of an attribute's values that begin a word which names a file or folder of a caller.
// They then lead there from the module's folder, and it is laid in like any other project file.
func (ev *evaluation) redirect(a *attribute, values, words []string) (changed bool) {
	if len(a.given) == 0 {
		return false
	}
	named := map[string]bool{}
	for _, word := range words {
		_, afterEquals, _ := strings.Cut(word, "=")
		named[word], named[afterEquals] = true, true
	}
	for i, value := range values {
		way, word := ev.wayHome(a, value), value
		if !named[value] {
			word = wordFrom(value, words)
		}
		if way == "" || value == "" || !strings.ContainsAny(word, "/.") || ev.isOwnPath(word) {
			continue
		}
		if _, exists := ev.onDisk(below(way, word)); exists {
			values[i], changed = way+"/"+value, true
		}
	}
	return changed
}

// wordFrom finds the word, or what follows the = in one, that begins with a value.
func wordFrom(value string, words []string) string {
	for _, word := range words {
		_, afterEquals, _ := strings.Cut(word, "=")
		for _, text := range []string{word, afterEquals} {
			if strings.HasPrefix(text, value) {
				return text
			}
		}
	}
	return ""
}

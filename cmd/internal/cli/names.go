package cli

import (
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"

	"baton/cmd/internal/term"
	"baton/pipeline"
	"baton/pipeline/hclspec/suggest"
)

// kind is a sort of thing that an argument can name.
type kind string

const (
	aStage   kind = "stage"
	aGate    kind = "gate"
	aModule  kind = "module"
	aCheck   kind = "check"
	aFix     kind = "fix"
	anOutput kind = "output"
)

// named is a stage, gate or module, or one of its outputs, checks or fixes. Its block has the keys that were given.
type named struct {
	kind  kind
	block pipeline.Address
	part  string
}

// address spells it as the ledger does.
func (n named) address() string {
	switch n.kind {
	case aCheck:
		return pipeline.CheckAddress(n.block, n.part)
	case aFix:
		return pipeline.FixAddress(n.block, n.part)
	case anOutput:
		return pipeline.OutputRef{Stage: n.block, Output: n.part}.String()
	}
	return n.block.String()
}

// short is its shortest spelling.
func (n named) short() string { return term.ShortName(n.address()) }

// word is what stands between two dots of a name.
type word struct{ name, key string }

// splitName reads a name whose keys are in double quotes, or bare up to the first ] that ends a word.
func splitName(given string) (words []word, ok bool) {
	for rest := given + "."; rest != ""; {
		end := strings.IndexAny(rest, ".[")
		w, inside := word{name: rest[:end]}, rest[end+1:]
		if rest[end] == '.' {
			rest, ok = inside, true
		} else {
			w.key, rest, ok = cutKey(inside)
		}
		if !ok {
			return nil, false
		}
		words = append(words, w)
	}
	return words, true
}

func cutKey(text string) (key, rest string, ok bool) {
	key, rest, ok = strings.Cut(text, "].")
	if quoted, err := strconv.QuotedPrefix(text); err == nil && quoted[0] == '"' && strings.HasPrefix(text[len(quoted):], "].") {
		key, _ = strconv.Unquote(quoted) // QuotedPrefix has checked it
		rest = text[len(quoted)+len("]."):]
	}
	return norm.NFC.String(key), rest, ok && key != "" // as the language keeps all text
}

// match gives n with the keys in words, if they spell it. Each of the words module, stage, gate, check and fix may be left out.
func (n named) match(words []word) (named, bool) {
	take := func(kind, name string) (key string, ok bool) {
		if len(words) > 1 && words[0] == (word{name: kind}) && words[1].name == name {
			words = words[1:]
		}
		if len(words) == 0 || words[0].name != name {
			return "", false
		}
		key, words = words[0].key, words[1:]
		return key, true
	}
	module := ""
	for _, step := range n.block.Path() {
		key, ok := take(string(step.Kind), step.Name)
		if !ok {
			return n, false
		}
		n.block = pipeline.Address{Module: module, Kind: step.Kind, Name: step.Name, Key: key}
		module = n.block.String()
	}
	if n.part != "" {
		if key, ok := take(string(n.kind), n.part); !ok || key != "" {
			return n, false
		}
	}
	return n, len(words) == 0
}

// names lists everything in the definition that is of one of the kinds. Of fixes, only those with a log of their own count.
func (p *project) names(kinds ...kind) []named {
	var all []named
	for _, stage := range p.def.Stages {
		all = append(all, named{kind: aStage, block: stage.Addr})
		for _, output := range stage.Outputs {
			all = append(all, named{anOutput, stage.Addr, output.Name})
		}
	}
	for _, gate := range p.def.Gates {
		all = append(all, named{kind: aGate, block: gate.Addr})
		for _, check := range gate.Checks {
			all = append(all, named{aCheck, gate.Addr, check.Name})
		}
		for _, fix := range gate.Fixes {
			if fix.Do {
				all = append(all, named{aFix, gate.Addr, fix.Name})
			}
		}
	}
	for _, module := range p.def.Modules {
		all = append(all, named{kind: aModule, block: module.Addr})
	}
	return slices.DeleteFunc(all, func(n named) bool { return !slices.Contains(kinds, n.kind) })
}

// resolve finds what an argument names, among the kinds that the command takes.
func (p *project) resolve(given string, kinds ...kind) (named, error) {
	words, ok := splitName(given)
	if !ok {
		return named{}, usagef(`%q is not a name; write a key as in edit[KEY] or 'edit["KEY"]'`, given)
	}
	candidates := p.names(kinds...)
	var found []named
	for _, candidate := range candidates {
		// A fix gives way to a check of the same name.
		if n, ok := candidate.match(words); ok && (n.kind != aFix || len(found) == 0) {
			found = append(found, n)
		}
	}
	switch len(found) {
	case 0:
		return named{}, unknownName(given, words, kinds, candidates)
	case 1:
		return found[0], p.checkKeyed(found[0])
	}
	return named{}, usagef("%q has two meanings; write %s or %s", given, term.Quote(found[0].address()), term.Quote(found[1].address()))
}

// checkKeyed refuses a key on a block that has none.
func (p *project) checkKeyed(n named) error {
	for _, step := range n.block.Path() {
		if step.Key != "" && !p.def.Repeated[step.Block()] {
			return usagef("%s has no for_each, so it takes no key; write %s", step.Block(), term.Quote(p.template(n)))
		}
	}
	return nil
}

// template spells a name with [KEY] wherever one belongs.
func (p *project) template(n named) string {
	var words []string
	for _, step := range n.block.Block().Path() {
		if p.def.Repeated[step] {
			step.Name += "[KEY]"
		}
		words = append(words, step.Name)
	}
	return term.Join(".", strings.Join(words, "."), n.part)
}

// lacksKey reports whether the address stands for a whole batch. So does that of a stand-in.
func (p *project) lacksKey(address pipeline.Address) bool {
	return slices.ContainsFunc(address.Path(), func(step pipeline.Address) bool { return step.Key == "" && p.def.Repeated[step.Block()] })
}

func unknownName(given string, words []word, kinds []kind, candidates []named) error {
	var sorts, bare, names, parts []string
	for _, k := range kinds {
		if k != aModule && k != aFix {
			sorts = append(sorts, string(k))
		}
	}
	for i, w := range words {
		if i == len(words)-1 || !slices.Contains([]kind{aModule, aStage, aGate}, kind(w.name)) {
			bare = append(bare, w.name)
		}
	}
	keyless := strings.Join(bare, ".")
	for _, n := range candidates {
		names = append(names, n.short())
		if strings.Contains("."+n.short()+".", "."+keyless+".") {
			parts = append(parts, n.short())
		}
	}
	if len(parts) > 0 {
		names = parts
	}
	return usagef("there is no %s %q.%s", strings.Join(sorts, " or "), given, suggest.Hint(keyless, "", names))
}

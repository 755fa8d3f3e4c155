package hclspec

import (
	"cmp"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/zclconf/go-cty/cty"
	"golang.org/x/text/unicode/norm"

	"baton/contracts/store"
	"baton/pipeline"
	"baton/pipeline/hclspec/values"
	"baton/stages"
)

// layInputs finds the members of each input and where they go, which is the value of input.NAME.
func (ev *evaluation) layInputs() {
	ev.inputs = make(map[string]cty.Value, len(ev.stage.inputList))
	for _, declared := range ev.stage.inputList {
		input := ev.terms(declared)
		laid := pipeline.TaskInput{Name: input.name, Source: sourceOf(input.at), Read: stages.ReadAny}
		if input.waived {
			laid.Read = stages.ReadWaived
		} else if input.kind == "from" {
			laid.Read = stages.ReadEach
		}
		switch v := ev.inputSource(input); {
		case !v.IsKnown():
			ev.inputs[input.name] = v
		case input.kind == "glob":
			laid.Members, ev.inputs[input.name] = ev.layGlob(input, textsOf(v))
		case v.IsNull():
			ev.inputs[input.name] = v
		case v.Type() == cty.String:
			laid.Members, ev.inputs[input.name] = ev.laySingle(input, v.AsString())
		default:
			laid.Members, ev.inputs[input.name] = ev.layCollection(input, v)
		}
		if len(laid.Members) > 0 {
			ev.laid = append(ev.laid, laid)
		}
	}
	// Only now do these paths mean inputs: an input's own expression means a project file by them.
	for i, laid := range ev.laid {
		for _, member := range laid.Members {
			if other := ev.sources[member.At]; other.input > 0 {
				ev.errorf(ev.stage.inputs[laid.Name].at, "Places overlap", "input.%s and input.%s would both lie at %q. Change the as of one.", ev.laid[other.input-1].Name, laid.Name, member.At)
			}
			ev.addSource(source{Member: member, input: i + 1})
		}
	}
}

// candidate is a member that has no place yet.
type candidate struct {
	pipeline.Member
	stem, extension string
}

// findMember gives false for one that is missing, and reports it unless the input is optional.
func (ev *evaluation) findMember(input inputTerms, text string) (candidate, bool) {
	s, rest, passed := ev.trace(text)
	if input.kind == "from" || passed && rest == "" {
		return ev.findOutput(input, text)
	}
	place := ev.fromTop(input.source, text)
	if passed {
		folder, ok := ev.stored(input, s)
		if !ok {
			return candidate{}, false
		}
		place = filepath.Join(folder, rest)
	}
	spelled, _ := ev.top.onDisk(filepath.Clean(place))
	info, err := os.Stat(ev.top.inProject(spelled))
	if text == "" {
		err = os.ErrNotExist
	}
	if err != nil {
		if !input.optional || !os.IsNotExist(err) {
			ev.errorf(input.source.Range(), "Missing input", "Input %q of %s needs %q: %s.%s", input.name, ev.address(ev.stage.repeater), text, reason(err), ev.relativeHint(input, text))
		}
		return candidate{}, false
	}
	found := candidate{Member: pipeline.Member{Path: spelled}}
	if !info.IsDir() {
		found.extension = plainExtension(spelled)
	}
	found.stem = strings.TrimSuffix(path.Base(spelled), found.extension)
	return found, true
}

// findOutput names a member after the keys of its stage, or with none after the stage.
func (ev *evaluation) findOutput(input inputTerms, text string) (candidate, bool) {
	s, ok := ev.outputAt(input.source, text)
	if !ok {
		return candidate{}, false
	}
	var keys []string
	for _, step := range s.From.Stage.Path() {
		if step.Key != "" {
			keys = append(keys, step.Key)
		}
	}
	_, ok = ev.stored(input, s)
	stem := cmp.Or(strings.TrimSuffix(strings.Join(keys, "-"), s.extension), s.From.Stage.Name)
	return candidate{pipeline.Member{From: s.From}, stem, s.extension}, ok
}

// stored finds the result behind an output. Without one the stage is skipped, unless the input is optional.
func (ev *evaluation) stored(input inputTerms, s source) (string, bool) {
	place, ok := ev.world.Output(*s.From)
	if !ok && !input.optional {
		ev.skipped(input.source.Range(), *s.From)
	}
	return place, ok
}

func (ev *evaluation) relativeHint(input inputTerms, written string) string {
	switch home := ev.home(input.source, written); {
	case filepath.IsAbs(written):
		return ""
	case home.module != nil:
		return " This path starts at the folder of " + home.module.addr.String() + ", " + home.dir + "."
	}
	return " A relative path starts at the pipeline's folder, " + ev.top.dir + "."
}

func (ev *evaluation) laySingle(input inputTerms, text string) ([]pipeline.Member, cty.Value) {
	found, ok := ev.findMember(input, text)
	if !ok {
		return nil, cty.NullVal(cty.String)
	}
	if found.At = input.place(); input.as == "" {
		found.At += found.extension
	}
	return []pipeline.Member{found.Member}, pathValue(found.At)
}

// layCollection names the members of a map by their keys, and those of a list by their stages or files.
func (ev *evaluation) layCollection(input inputTerms, v cty.Value) ([]pipeline.Member, cty.Value) {
	var members []pipeline.Member
	var list []cty.Value
	byKey, taken, keyed := map[string]cty.Value{}, names{}, values.IsMap(v.Type())
	for it := v.ElementIterator(); it.Next(); {
		key, element := it.Element()
		if element.IsNull() {
			continue
		}
		found, ok := ev.findMember(input, element.AsString())
		if !ok {
			continue
		}
		if keyed {
			found.stem = strings.TrimSuffix(key.AsString(), found.extension)
		}
		found.At = input.place() + "/" + taken.claim(plainStem(found.stem), found.extension)
		members, list = append(members, found.Member), append(list, pathValue(found.At))
		if keyed {
			byKey[key.AsString()] = list[len(list)-1]
		}
	}
	if keyed {
		return members, cty.ObjectVal(byKey)
	}
	return members, cty.TupleVal(list)
}

// layGlob keeps each file's path below the fixed start of the pattern. patterns holds one, or none for null.
func (ev *evaluation) layGlob(input inputTerms, patterns []string) ([]pipeline.Member, cty.Value) {
	if len(patterns) == 0 || patterns[0] == "" {
		return nil, values.StringList(nil)
	}
	pattern := patterns[0]
	root, skip := ev.home(input.source, pattern).place, []string{ev.stateDir}
	if s, rest, passed := ev.trace(pattern); passed {
		var ok bool
		if root, ok = ev.stored(input, s); !ok {
			return nil, values.StringList(nil)
		}
		pattern, skip = cmp.Or(rest, "**"), nil
	}
	paths, err := store.Glob(ev.top.inProject(root), pattern, skip...)
	if err != nil {
		ev.errorf(input.source.Range(), "Cannot list files", "Input %q of %s: %s.", input.name, ev.stage.decl.Addr, err)
	} else if len(paths) == 0 && !input.optional {
		ev.errorf(input.source.Range(), "Missing input", "Input %q of %s: no file matches %q.%s", input.name, ev.address(ev.stage.repeater), pattern, ev.relativeHint(input, pattern))
	}
	fixed, _ := doublestar.SplitPattern(path.Clean(pattern))
	fixed = strings.TrimSuffix(fixed, "/") + "/"
	members, places, taken := make([]pipeline.Member, len(paths)), make([]cty.Value, len(paths)), map[string]bool{}
	for i, file := range paths {
		at := input.place() + "/" + strings.TrimPrefix(norm.NFC.String(file), fixed)
		if taken[at] {
			ev.errorf(input.source.Range(), "Two files of one name", "Two files are named %q, with their accents encoded in different ways. Rename one.", file)
		}
		members[i], places[i], taken[at] = pipeline.Member{At: at, Path: below(root, file)}, pathValue(at), true
	}
	if len(places) == 0 {
		return nil, values.StringList(nil)
	}
	return members, cty.ListVal(places)
}

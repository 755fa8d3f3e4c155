package hclspec

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"baton/pipeline"
	"baton/pipeline/hclspec/schema"
	"baton/pipeline/hclspec/values"
)

type inputBlock struct {
	*body
	kind   string // from, path or glob
	source *attribute

	// What the load found out.
	taken     []pipeline.OutputRef // what from gives, or while that is open all that it may give
	open      bool
	extension string // of a single file
}

// inputTerms is an input with its settings, as they are for one instance.
type inputTerms struct {
	*inputBlock
	as               string
	optional, waived bool
}

// place is where it is laid, less the extension of a single file.
func (in inputTerms) place() string { return cmp.Or(in.as, inputFolder+"/"+in.name) }

func (ev *evaluation) terms(input *inputBlock) inputTerms {
	s := ev.settings(input.body)
	terms := inputTerms{inputBlock: input, waived: !s.flag("must_read", true)}
	terms.optional = s.flag("optional", false) || !s.value("optional").IsKnown() || ev.stage.decl.Always
	if as, ok := s.text("as"); ok {
		terms.as = filepath.Clean(as)
		if folded := strings.ToLower(terms.as); !isInside(as) || folded == inputFolder || within(folded, previousFolder) {
			s.errorf("as", "Invalid as", "Write a relative path below the attempt's folder and outside %s/, such as %q.", previousFolder, "data/"+input.name)
			terms.as = ""
		}
	}
	return terms
}

func (l *loader) decodeInputs(stage *stageBlock) {
	ev := stage.probed
	ev.inputs = make(map[string]cty.Value, len(stage.inputList))
	for _, input := range stage.inputList {
		b := input.body
		input.kind = l.exactlyOne(b, "from", "path", "glob")
		input.source = l.attribute(b, input.kind)
		l.settings(b)
		terms := ev.terms(input)
		stage.paramsFirst = stage.paramsFirst || input.source.mentions("param")
		decl := pipeline.Input{Name: b.name, Source: sourceOf(b.at), Waived: terms.waived}
		ev.inputs[b.name] = cty.DynamicVal
		if input.source != nil {
			ev.inputs[b.name] = ev.probeInput(terms)
			decl.From = input.source.held()
		}
		stage.decl.Inputs = append(stage.decl.Inputs, decl)
	}
}

// probeInput checks an input's source, and gives an unknown of the shape that input.NAME will have.
func (ev *evaluation) probeInput(input inputTerms) cty.Value {
	ev.looked = false
	v := ev.inputSource(input)
	if input.kind == "from" {
		input.taken, input.open = ev.outputsIn(input.source, v), !v.IsWhollyKnown() || ev.looked || input.source.mentions("param")
		if input.open {
			input.taken = input.source.held()
		}
	}
	switch t := v.Type(); {
	case input.kind == "glob" || values.IsList(t):
		return cty.UnknownVal(cty.List(cty.String))
	case values.IsMap(t):
		return cty.UnknownVal(t)
	case t == cty.String:
		if v.IsKnown() && !v.IsNull() {
			input.extension = plainExtension(v.AsString())
			if s, _, isOutput := ev.trace(v.AsString()); isOutput {
				input.extension = s.extension
			}
		}
		return cty.UnknownVal(cty.String)
	}
	return cty.DynamicVal
}

func (ev *evaluation) inputSource(input inputTerms) cty.Value {
	ev.lenient = input.optional
	v := ev.value(input.source)
	ev.lenient = false
	if !input.optional && (v.IsNull() || v.RawEquals(cty.StringVal(""))) && (ev.world != nil || !ev.allowUnset) && !ev.isExcused(input.source) {
		ev.errorf(input.source.Range(), "Missing input", "The %s of input %q is empty. Give it a value, or add optional = true.", input.kind, input.name)
		return cty.DynamicVal
	}
	return v
}

// outputsIn gives the outputs that a value of from or show names, and reports anything else in it.
func (ev *evaluation) outputsIn(a *attribute, v cty.Value) []pipeline.OutputRef {
	var refs []pipeline.OutputRef
	for _, text := range textsOf(v) {
		if s, ok := ev.outputAt(a, text); ok {
			refs = append(refs, *s.From)
		}
	}
	return distinct(refs)
}

func (ev *evaluation) outputAt(a *attribute, text string) (source, bool) {
	s, rest, ok := ev.trace(text)
	switch {
	case ok && s.input == 0 && rest == "":
		return s, true
	case ok && s.input == 0:
		ev.errorf(a.Range(), "Part of an output", "%s takes whole outputs. Take %s, and add /%s where the command uses it.", a.name, s.From, rest)
	case a.name == "from" && !strings.HasPrefix(text, "stage."):
		ev.errorf(a.Range(), "Not an output", "from takes %s, but %q is text. For a project file, write path in place of from.", a.to, text)
	default:
		ev.errorf(a.Range(), "Not an output", "%s takes %s, written without quotes, but %q is text.", a.name, a.to, text)
	}
	return source{}, false
}

// checkPassed refuses an output that a variable or each.value would carry into a stage's command.
func (ev *evaluation) checkPassed(a *attribute, v cty.Value) {
	if len(a.passed) == 0 || a.sees.Has(schema.ResultPaths) || !slices.Contains([]string{"run", "do", "env", "uses", "params", "set"}, a.name) {
		return
	}
	for _, text := range textsOf(v) {
		if s, _, ok := ev.trace(text); ok && s.input == 0 {
			ev.errorf(a.Range(), "Undeclared handoff", "This is %s, and a stage sees only its inputs. Take it in an input block, and write input.NAME here.", s.From)
			return
		}
	}
}

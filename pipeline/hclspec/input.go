package hclspec

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"baton/pipeline"
	"baton/pipeline/hclspec/values"
)

type inputBlock struct {
	*body
	kind     string // from, path or glob
	source   *attribute
	as       string
	optional bool
	waived   bool

	// What the load found out.
	known     []string             // its paths or its glob
	taken     []pipeline.OutputRef // what from gives, or while that is open all that it may give
	open      bool
	extension string // of a single file
}

// place is where it is laid, less the extension of a single file.
func (in *inputBlock) place() string { return cmp.Or(in.as, inputFolder+"/"+in.name) }

func (l *loader) decodeInputs(stage *stageBlock) {
	ev := stage.probed
	ev.inputs = make(map[string]cty.Value, len(stage.inputList))
	for _, input := range stage.inputList {
		b := input.body
		input.kind = l.exactlyOne(b, "from", "path", "glob")
		input.source = l.attribute(b, input.kind)
		input.optional, input.waived = l.flag(b, "optional", false) || stage.decl.Always, !l.flag(b, "must_read", true)
		if as, ok := l.text(b, "as"); ok {
			input.as = filepath.Clean(as)
			if folded := strings.ToLower(input.as); !isInside(as) || folded == inputFolder || within(folded, previousFolder) {
				l.errorf(b.rangeOf("as"), "Invalid as", "Write a relative path below the attempt's folder and outside %s/, such as %q.", previousFolder, "data/"+b.name)
				input.as = ""
			}
		}
		stage.paramsFirst = stage.paramsFirst || input.source.mentions("param")
		decl := pipeline.Input{Name: b.name, Source: sourceOf(b.at), Waived: input.waived}
		ev.inputs[b.name] = cty.DynamicVal
		if input.source != nil {
			ev.inputs[b.name] = l.probeInput(ev, input)
			decl.From = input.source.paths
		}
		stage.decl.Inputs = append(stage.decl.Inputs, decl)
	}
}

// probeInput checks an input's source, and gives an unknown of the shape that input.NAME will have.
func (l *loader) probeInput(ev *evaluation, input *inputBlock) cty.Value {
	ev.looked = false
	v := ev.inputSource(input)
	if input.kind == "from" {
		input.taken, input.open = ev.outputsIn(input.source, v), !v.IsWhollyKnown() || ev.looked || input.source.mentions("param")
		if input.open {
			input.taken = input.source.paths
		}
	} else {
		input.known = textsOf(v)
	}
	switch t := v.Type(); {
	case input.kind == "glob" || values.IsList(t):
		return cty.UnknownVal(cty.List(cty.String))
	case values.IsMap(t):
		return cty.UnknownVal(t)
	case t == cty.String:
		if len(input.known) == 1 {
			input.extension = plainExtension(input.known[0])
		} else if len(input.taken) == 1 {
			input.extension = l.output(input.taken[0]).extension()
		}
		return cty.UnknownVal(cty.String)
	}
	return cty.DynamicVal
}

func (ev *evaluation) inputSource(input *inputBlock) cty.Value {
	v := ev.value(input.source)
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
		if ref, ok := ev.outputAt(a, text); ok {
			refs = append(refs, ref)
		}
	}
	return distinct(refs)
}

func (ev *evaluation) outputAt(a *attribute, text string) (pipeline.OutputRef, bool) {
	s, rest, ok := ev.trace(text)
	switch {
	case ok && s.input == 0 && rest == "":
		return *s.From, true
	case ok && s.input == 0:
		ev.errorf(a.Range(), "Part of an output", "%s takes whole outputs. Take %s, and add /%s where the command uses it.", a.name, s.From, rest)
	case a.name == "from" && !strings.HasPrefix(text, "stage."):
		ev.errorf(a.Range(), "Not an output", "from takes %s, but %q is text. For a project file, write path in place of from.", a.to, text)
	default:
		ev.errorf(a.Range(), "Not an output", "%s takes %s, written without quotes, but %q is text.", a.name, a.to, text)
	}
	return pipeline.OutputRef{}, false
}

package hclspec

import (
	"path/filepath"
	"strings"
	"sync"

	"github.com/zclconf/go-cty/cty"

	jsonschema "baton/contracts/schema"
	"baton/pipeline"
	"baton/pipeline/hclspec/expr"
	"baton/stages"
)

type outputBlock struct {
	*body
	promise // as the load found it
	ref     pipeline.OutputRef
	index   int    // among its stage's outputs
	kind    string // file or dir
	// placeVaries says that its file or dir may differ between instances.
	placeVaries bool

	// It supersedes what these give.
	draftInputs []*inputBlock
	draftLinks  []*attribute
	supersedes  []pipeline.OutputRef
	excused     bool // text with an error in it seems to take it
}

// promise is an output as it is for one instance.
type promise struct {
	pipeline.TaskOutput
	value cty.Value // of output.NAME
	// unpublished says that its publish is not set, or null with these variables.
	unpublished bool
}

// extension is what a copy of it ends in.
func (p promise) extension() string {
	if p.Folder {
		return ""
	}
	return plainExtension(p.At)
}

// decodeOutputs comes before any stage's expressions, whose values hold the extensions of other stages' outputs.
func (l *loader) decodeOutputs() {
	for _, stage := range l.stageList {
		if stage.when = l.attribute(stage.body, "when"); stage.when != nil && !stage.when.late {
			l.probeWhen(stage.body, stage.when)
		}
		for _, output := range stage.outputList {
			output.kind = l.exactlyOne(output.body, "file", "dir")
			ev := l.settings(output.body).ev
			output.promise = ev.promiseOf(output)
			output.placeVaries = output.kind != "" && output.settings[output.kind].varies
		}
	}
}

// enter makes the evaluation that of an instance of a stage.
func (ev *evaluation) enter(stage *stageBlock) {
	ev.stage, ev.promises = stage, make([]promise, len(stage.outputList))
	for i, output := range stage.outputList {
		if ev.promises[i] = output.promise; output.varies {
			ev.promises[i] = ev.promiseOf(output)
		}
	}
}

func (ev *evaluation) promiseOf(output *outputBlock) promise {
	p, s := ev.promisedPlace(output), ev.settings(output.body)
	p.AllowEmpty, p.SchemaPath = s.flag("allow_empty", false), s.schema(p)
	p.Publish, p.unpublished = s.publish(p)
	return p
}

func (ev *evaluation) promisedPlace(output *outputBlock) promise {
	p, s, kind := promise{value: cty.UnknownVal(cty.String)}, ev.settings(output.body), output.kind
	p.Output = stages.Output{Name: output.name, Folder: kind == "dir"}
	v := s.value(kind)
	if kind == "" || !v.IsKnown() {
		return p
	}
	written := strings.Join(textsOf(v), "")
	switch place := filepath.Clean(written); {
	case !isInside(written):
		s.errorf(kind, "Output outside the attempt's folder", "%q is not a relative path below the folder that the command starts in. Write a plain name such as %q, and use publish to put a copy in the project.", written, output.name+plainExtension(written))
	case isReserved(place):
		s.errorf(kind, "Output in a reserved folder", "%s/ holds the inputs and %s/ the last result. Choose another place than %q.", inputFolder, previousFolder, written)
	case kind == "file" && strings.HasSuffix(written, "/"):
		s.errorf(kind, "A folder given as file", "Write dir = %q.", place)
	default:
		p.At, p.value = place, pathValue(place)
	}
	return p
}

func (s settings) schema(p promise) string {
	written, ok := s.text("schema")
	if !ok {
		return ""
	}
	if p.Folder || written == "" {
		s.errorf("schema", "Invalid schema", "schema names a JSON Schema file that one JSON, JSON Lines or CSV file must satisfy. To judge a folder, write a check.")
		return ""
	}
	if output, _, passed := s.ev.trace(written); passed {
		s.errorf("schema", "Invalid schema", "It is a project file, and this is %s. To judge by another stage's output, write a check.", output.From)
		return ""
	}
	top := s.ev.top
	spelled, exists := top.onDisk(s.ev.fromTop(s.b.settings["schema"], written))
	if !exists {
		return spelled
	}
	load, _ := top.schemas.LoadOrStore(spelled, sync.OnceValue(func() error {
		_, err := jsonschema.Load(top.inProject(spelled))
		return err
	}))
	if err := load.(func() error)(); err != nil {
		s.errorf("schema", "Invalid schema", "%s", err)
	}
	return spelled
}

// decodeSupersedes completes the declarations of a stage's outputs, once its inputs are known.
func (l *loader) decodeSupersedes(stage *stageBlock) {
	for _, output := range stage.outputList {
		earlier := func(a *attribute, ref expr.Ref) bool {
			if end, ok := l.endOfLink(a); ok && (end.output == nil || end.block == stage.repeater) {
				l.errorf(ref.Range, "Invalid supersedes", "It names an output of an earlier stage, as in input.NAME or stage.NAME.OUTPUT.")
			} else if ok {
				output.draftLinks, output.supersedes = append(output.draftLinks, a), append(output.supersedes, end.output.ref)
			}
			return true
		}
		for _, ref := range l.references(output.body, "supersedes", earlier, "input", "stage", "module") {
			if input, ok := find(l, ref, stage.inputs); ok && input.kind == "from" {
				output.draftInputs, output.supersedes = append(output.draftInputs, input), append(output.supersedes, input.taken...)
			} else if ok && input.kind != "" {
				l.errorf(ref.Range, "Invalid supersedes", "Only another stage's output can be superseded, and input.%s is a %s. Remove supersedes, or take the input with from.", ref.Name, input.kind)
			}
		}
		output.supersedes = distinct(output.supersedes)
		stage.decl.Outputs = append(stage.decl.Outputs, pipeline.Output{
			Name: output.name, Source: sourceOf(output.at), Folder: output.kind == "dir", Published: !output.unpublished, Supersedes: output.supersedes,
		})
	}
}

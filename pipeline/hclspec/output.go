package hclspec

import (
	"path/filepath"
	"strings"

	"github.com/zclconf/go-cty/cty"

	jsonschema "baton/contracts/schema"
	"baton/pipeline"
	"baton/stages"
)

type outputBlock struct {
	*body
	ref        pipeline.OutputRef
	task       pipeline.TaskOutput
	value      cty.Value // of output.NAME
	laidAt     string    // the value of stage.S.NAME
	supersedes []pipeline.OutputRef
	// unpublished says that its publish is not set, or null with these variables.
	unpublished bool
	excused     bool // text with an error in it seems to take it
}

func (o *outputBlock) member() pipeline.Member {
	ref := o.ref
	return pipeline.Member{At: o.laidAt, From: &ref}
}

// extension is what a copy of it ends in.
func (o *outputBlock) extension() string {
	if o.task.Folder {
		return ""
	}
	return plainExtension(o.task.At)
}

func (p *program) output(ref pipeline.OutputRef) *outputBlock {
	return p.stages[ref.Stage.Name].outputs[ref.Output]
}

// decodeOutputs comes before any stage's expressions, whose values hold the extensions of other stages' outputs.
func (l *loader) decodeOutputs(stage *stageBlock) {
	if stage.when = l.attribute(stage.body, "when"); stage.when != nil && !stage.when.late {
		l.probeWhen(stage.body, stage.when)
	}
	for _, output := range stage.outputList {
		b := output.body
		kind := l.exactlyOne(b, "file", "dir")
		output.task.Output = stages.Output{Name: b.name, Folder: kind == "dir", AllowEmpty: l.flag(b, "allow_empty", false)}
		output.value = cty.UnknownVal(cty.String)
		if kind != "" {
			l.decodeOutputPath(output, kind)
		}
		output.laidAt = inputFolder + "/" + output.ref.String() + output.extension()
		output.task.Publish = l.decodePublish(output)
		output.task.SchemaPath = l.decodeSchema(output)
	}
}

func (l *loader) decodeOutputPath(output *outputBlock, kind string) {
	v := l.settle(l.attribute(output.body, kind))
	if !v.IsKnown() {
		return
	}
	written, at := strings.Join(textsOf(v), ""), output.rangeOf(kind)
	switch place := filepath.Clean(written); {
	case !isInside(written):
		l.errorf(at, "Output outside the attempt's folder", "%q is not a relative path below the folder that the command starts in. Write a plain name such as %q, and use publish to put a copy in the project.", written, output.name+plainExtension(written))
	case isReserved(place):
		l.errorf(at, "Output in a reserved folder", "%s/ holds the inputs and %s/ the last result. Choose another place than %q.", inputFolder, previousFolder, written)
	case kind == "file" && strings.HasSuffix(written, "/"):
		l.errorf(at, "A folder given as file", "Write dir = %q.", place)
	default:
		output.task.At, output.value = place, pathValue(place)
	}
}

func (l *loader) decodeSchema(output *outputBlock) string {
	written, ok := l.text(output.body, "schema")
	if !ok {
		return ""
	}
	at := output.rangeOf("schema")
	if output.task.Folder || written == "" {
		l.errorf(at, "Invalid schema", "schema names a JSON Schema file that one JSON, JSON Lines or CSV file must satisfy. To judge a folder, write a check.")
		return ""
	}
	spelled, exists := l.onDisk(written)
	if exists && !hasKey(l.schemas, spelled) {
		_, l.schemas[spelled] = jsonschema.Load(l.inProject(spelled))
	}
	if err := l.schemas[spelled]; err != nil {
		l.errorf(at, "Invalid schema", "%s", err)
	}
	return spelled
}

// decodeSupersedes completes the declarations of a stage's outputs, once its inputs are known.
func (l *loader) decodeSupersedes(stage *stageBlock) {
	for _, output := range stage.outputList {
		for _, ref := range l.references(output.body, "supersedes", "input", "stage") {
			if ref.Root == "stage" {
				if source, ok := find(l, ref, l.stages); ok && (source == stage || source.outputs[ref.Field] == nil) {
					l.errorf(ref.Range, "Invalid supersedes", "It names an output of an earlier stage, as in input.NAME or stage.NAME.OUTPUT.%s", hint(l, ref.Field, "stage."+ref.Name+".", source.outputs))
				} else if ok {
					output.supersedes = append(output.supersedes, source.outputs[ref.Field].ref)
				}
			} else if input, ok := find(l, ref, stage.inputs); ok && input.kind == "from" {
				output.supersedes = append(output.supersedes, input.taken...)
			} else if ok && input.kind != "" {
				l.errorf(ref.Range, "Invalid supersedes", "Only another stage's output can be superseded, and input.%s is a %s. Remove supersedes, or take the input with from.", ref.Name, input.kind)
			}
		}
		output.supersedes = distinct(output.supersedes)
		stage.decl.Outputs = append(stage.decl.Outputs, pipeline.Output{Name: output.name, Source: sourceOf(output.at), Published: !output.unpublished, Supersedes: output.supersedes})
	}
}

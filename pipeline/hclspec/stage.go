package hclspec

import (
	"slices"
	"time"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"baton/pipeline"
)

// The defaults of a retry block.
const (
	defaultAttempts = 3
	defaultBackoff  = time.Second
)

type stageBlock struct {
	*body
	*work
	*repeater
	decl       *pipeline.Stage
	inputs     map[string]*inputBlock
	inputList  []*inputBlock
	outputs    map[string]*outputBlock
	outputList []*outputBlock
	params     *attribute
	fixes      []*fixBlock
	// paramsFirst says that params choose its inputs. Otherwise inputs come first, and params may read them.
	paramsFirst bool

	// What the load found out.
	paramsRead map[string]bool // by param; nil when only a run can tell their names
	probed     *evaluation
}

func (l *loader) declareStages(blocks []*body) {
	for _, b := range l.unique(blocks) {
		stage := &stageBlock{
			body:    b,
			decl:    &pipeline.Stage{Source: sourceOf(b.at), HasTimeout: b.has("timeout")},
			inputs:  map[string]*inputBlock{},
			outputs: map[string]*outputBlock{},
		}
		stage.repeater = l.declareRepeater(pipeline.KindStage, b)
		stage.asStage, stage.decl.Addr = stage, stage.addr
		b.own(owner{stage: stage, each: stage.repeater})
		for _, nested := range l.unique(b.blocksOf("input")) {
			input := &inputBlock{body: nested}
			stage.inputs[nested.name], stage.inputList = input, append(stage.inputList, input)
		}
		for _, nested := range l.unique(b.blocksOf("output")) {
			output := &outputBlock{body: nested, index: len(stage.outputList), ref: pipeline.OutputRef{Stage: stage.decl.Addr, Output: nested.name}}
			stage.outputs[nested.name], stage.outputList = output, append(stage.outputList, output)
		}
		l.stageList, l.def.Stages = append(l.stageList, stage), append(l.def.Stages, stage.decl)
	}
}

func (l *loader) decodeStages() {
	for _, stage := range l.stageList {
		l.decodeStage(stage)
	}
}

func (l *loader) decodeStage(stage *stageBlock) {
	b, ev := stage.body, l.probe()
	ev.stage, stage.probed = stage, ev
	for _, output := range stage.outputList {
		ev.promises = append(ev.promises, output.promise)
	}
	if stage.when != nil && stage.when.late {
		l.probeWhen(b, stage.when)
	}
	s := l.settings(b)
	stage.decl.Always, stage.decl.Irreversible = s.flag("always", false), s.flag("irreversible", false)
	if stage.decl.Irreversible {
		l.excludes(b, "irreversible", "It is done once for given inputs, whatever is cached. Remove cache.", "cache")
	}
	stage.params = l.attribute(b, "params")
	if stage.params.mentions("input") {
		l.decodeInputs(stage)
		l.probeParams(stage)
		l.checkInputOrder(stage, stage.params)
	} else {
		l.probeParams(stage)
		l.decodeInputs(stage)
	}
	ev.checkLayout()
	l.decodeSupersedes(stage)

	if !b.has("run") {
		l.lacks(b, "Missing run", `A stage needs a command. Add run = "...".`)
	}
	stage.work = l.decodeWork(b)
	stage.cached = len(stage.inputList) > 0
	l.probeWork(ev, stage.work)
	s.retry()

	stage.decl.Claim = s.claim()
	stage.after = l.links(b, "after", pipeline.KindStage, pipeline.KindGate, pipeline.KindModule)
	stage.decl.After = ev.addresses(stage.after...)
	stage.decl.Reads = readsOf(append([]*body{b}, b.blocks...)...)
}

func (l *loader) probeParams(stage *stageBlock) {
	ev := stage.probed
	ev.params = ev.defaultParams()
	l.hide("", ev.params)
	if t := ev.params.Type(); t.IsObjectType() {
		stage.paramsRead = map[string]bool{}
		for name := range t.AttributeTypes() {
			stage.paramsRead[name] = false
		}
	}
}

func (ev *evaluation) defaultParams() cty.Value {
	if params := ev.value(ev.stage.params); !params.IsNull() {
		return params
	}
	return cty.EmptyObjectVal
}

// noteParamRead notes a use of one param, or with no name of them all.
func (s *stageBlock) noteParamRead(name string) {
	for param := range s.paramsRead {
		if name == "" || name == param {
			s.paramsRead[param] = true
		}
	}
}

// checkInputOrder refuses params that read inputs in a stage whose inputs are chosen by params.
func (l *loader) checkInputOrder(stage *stageBlock, a *attribute) {
	if stage.paramsFirst && a.mentions("input") {
		l.errorf(a.Range(), "Params and inputs depend on each other", "An input of %s is chosen by a param, so %s cannot read an input. Read the source itself, or use a variable.", stage.decl.Addr, a.name)
	}
}

// checkParams refuses a fix whose set could change nothing.
func (l *loader) checkParams() {
	for _, stage := range l.stageList {
		for _, fix := range stage.fixes {
			for _, name := range fix.decl.Sets {
				if read, declared := stage.paramsRead[name]; declared && !read && !stage.faulty {
					l.errorf(keyRange(fix.body, "set", name), "This param changes nothing", "Nothing in %s or its fixes reads param.%s. Pass ${param.%s} to the command, or do not set it.", stage.decl.Addr, name, name)
				}
			}
		}
	}
}

func (stage settings) retry() pipeline.Retry {
	retry := pipeline.Retry{Attempts: 1}
	for _, s := range stage.blocksOf("retry") {
		retry = pipeline.Retry{Attempts: s.count("attempts", defaultAttempts), Backoff: s.duration("backoff", defaultBackoff)}
		retry.OnExit = s.statuses("on_exit", "List the exit statuses to try again after, or leave on_exit out to try again after any crash or timeout.")
	}
	return retry
}

// items gives the entries of an attribute that is written out as an object.
func items(b *body, name string) []hclsyntax.ObjectConsItem {
	if b.has(name) {
		if object, ok := b.attributes[name].Expr.(*hclsyntax.ObjectConsExpr); ok {
			return object.Items
		}
	}
	return nil
}

// keyRange is where an attribute sets a key, or else the whole of it.
func keyRange(b *body, name, key string) hcl.Range {
	entries := items(b, name)
	if at := slices.IndexFunc(entries, func(item hclsyntax.ObjectConsItem) bool { return hcl.ExprAsKeyword(item.KeyExpr) == key }); at >= 0 {
		return hcl.RangeBetween(entries[at].KeyExpr.Range(), entries[at].ValueExpr.Range())
	}
	return b.rangeOf(name)
}

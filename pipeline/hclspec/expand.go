package hclspec

import (
	"cmp"
	"context"

	"github.com/hashicorp/hcl/v2"

	"baton/pipeline"
	"baton/pipeline/hclspec/expr"
)

// expander makes one expansion. With no world it tells what can be told at load.
type expander struct {
	*evaluator
	ctx   context.Context
	world pipeline.PartialWorld
	// loader, at load, is told what is wrong and what is to be hidden.
	loader *loader
	// hasty leaves files out of digests, for an expansion that is only checked.
	hasty bool

	made pipeline.Expansion
	// waits says that a run may find other instances.
	waits   bool
	refusal error // what ends the run
	edges   int
	counts  map[pipeline.Kind]int
	binding []*scope // those whose vars are being evaluated

	published places
	// foundCopies has, by output, the publishing instances whose keys come of looking at files.
	foundCopies map[string]*pipeline.Stage
	fixReads    map[pipeline.Address][]pipeline.OutputRef // by stage
	senders     map[[2]pipeline.Address]pipeline.Address  // the instance of a gate block that can send back a stage
	stamps      map[string]string
	reported    map[hcl.Range]bool
}

func (e *evaluator) Expand(ctx context.Context, world pipeline.PartialWorld) (*pipeline.Expansion, error) {
	if e.final != nil {
		return e.final, nil
	}
	x := newExpander(ctx, e.top)
	x.world = world
	if x.expand(); x.refusal != nil {
		return nil, x.refusal
	}
	return &x.made, nil
}

// expandAhead checks the instances that the load can tell. Where those are all, a run need not make them again.
func (l *loader) expandAhead() {
	if l.diags.HasErrors() {
		return
	}
	x := newExpander(context.Background(), l.program)
	x.loader, x.hasty = l, l.allowUnset
	if x.expand(); !x.waits && !x.hasty {
		x.final = new(x.made)
	}
	l.def.Evaluator = x.evaluator
}

func newExpander(ctx context.Context, top *program) *expander {
	return &expander{
		evaluator: &evaluator{top: top, scopes: map[string]*scope{"": {program: top}}}, ctx: ctx,
		counts: map[pipeline.Kind]int{}, published: newPlaces(), stamps: map[string]string{}, reported: map[hcl.Range]bool{},
		fixReads: map[pipeline.Address][]pipeline.OutputRef{}, senders: map[[2]pipeline.Address]pipeline.Address{},
		foundCopies: map[string]*pipeline.Stage{},
	}
}

// expand finds all the keys before it makes any instance, so that too many are refused quickly.
func (x *expander) expand() {
	root := x.scopes[""]
	if x.survey(root); x.refusal == nil {
		x.instantiate(root)
	}
	x.refusal = cmp.Or(x.refusal, context.Cause(x.ctx))
	x.made.Awaits, x.made.Evaluator = distinct(x.made.Awaits), x.evaluator
}

func (x *expander) survey(s *scope) {
	for _, block := range s.blockList {
		instances := 1
		if block.repeated {
			instances = len(x.probe(instance{scope: s}).keysOf(s, block).keys)
		}
		x.count(block, instances)
	}
	for _, block := range s.blockList {
		if block.asModule == nil {
			continue
		}
		for at := range x.instancesOf(s, block) {
			x.survey(x.probe(at).scopeOf(at, block.asModule))
		}
	}
}

func (x *expander) count(block *repeater, instances int) {
	kind := block.addr.Kind
	x.counts[kind] += instances
	if kind == pipeline.KindModule && x.counts[pipeline.KindStage]+instances*block.asModule.inside.leastStages() > pipeline.MaxInstances {
		kind = pipeline.KindStage
	} else if x.counts[kind] <= pipeline.MaxInstances {
		return
	}
	x.refuse(expr.Errorf(block.written.rangeOf("for_each"), "Too many instances",
		"With %s the run goes past the limit of %d %s instances. Split the batch, or let one instance take several items.", block.addr, pipeline.MaxInstances, kind)[0])
}

// leastStages is how many stages each instance of a module is sure to have.
func (p *program) leastStages() (stages int) {
	for _, stage := range p.stageList {
		if !stage.repeated {
			stages++
		} else if set := stage.forEach.fixed; set != nil {
			stages += len(set.keys)
		}
	}
	return stages
}

// instancesOf goes through a block's instances, until the expansion is refused or interrupted.
func (x *expander) instancesOf(s *scope, block *repeater) func(func(instance) bool) {
	return func(yield func(instance) bool) {
		at, keys := instance{scope: s}, []string{""}
		if block.repeated {
			at.set = s.sets[block.forEach]
			keys = at.set.keys
		}
		for _, at.key = range keys {
			if x.refusal != nil || x.ctx.Err() != nil || !yield(at) {
				return
			}
		}
	}
}

func (x *expander) probe(at instance) *evaluation {
	ev := at.newEvaluation(x.ctx, nil)
	if ev.expander = x; x.loader != nil {
		ev.seen = x.loader.hideSighting
	}
	return ev
}

// standIn says why the instance only stands in for others, or is nil.
func (at instance) standIn() *pipeline.Unexpanded {
	if at.set != nil {
		return at.set.unexpanded
	}
	return at.unexpanded
}

// fault turns an evaluation's errors into a stand-in. At load they are errors, but where a file brought
// the instance about they are warnings: one bad item must not keep the rest of a batch from running.
func (x *expander) fault(ev *evaluation, block *repeater) *pipeline.Unexpanded {
	why := &pipeline.Unexpanded{Problem: ev.err().Error()}
	for _, diag := range *ev.diags {
		if x.loader == nil || x.reported[*diag.Subject] {
			continue
		}
		if address := ev.address(block); address != block.addr {
			diag.Detail += " This is in " + address.String() + "."
		}
		if ev.isFound() {
			diag.Severity = hcl.DiagWarning
		}
		x.reported[*diag.Subject], x.loader.diags = true, append(x.loader.diags, diag)
	}
	return why
}

func (x *expander) refuse(diag *hcl.Diagnostic) {
	if x.refusal != nil {
		return
	}
	if x.refusal = (&evaluationError{diag}); x.loader != nil {
		x.loader.diags = append(x.loader.diags, diag)
	}
}

func (x *expander) stamp(file string) string {
	if file != "" && !hasKey(x.stamps, file) {
		x.stamps[file] = x.top.stamp(file)
	}
	return x.stamps[file]
}

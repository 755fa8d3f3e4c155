package hclspec

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"baton/pipeline"
	"baton/pipeline/hclspec/expr"
	"baton/pipeline/hclspec/functions"
	"baton/pipeline/hclspec/suggest"
	"baton/pipeline/hclspec/values"
)

// evaluation is one use of a block's expressions, on one goroutine. It gathers errors instead of stopping at them.
// With no world it is a probe, in which results and measures are unknown.
type evaluation struct {
	instance
	// sender is the instance of a gate whose fix is being evaluated for a stage.
	sender instance
	ctx    context.Context
	world  pipeline.World
	diags  *hcl.Diagnostics
	// final makes a probe's missing file an error, for values that are never evaluated again.
	final bool
	// passedOver excuses a probe's errors in a branch that is not taken.
	passedOver bool
	// looked says that a value may rest on files, so that a run may find another.
	looked bool
	// seen, when set, is told what a probe finds outside the definition.
	seen func(sighting)

	// expander, when set, works out the instances that references lead to.
	expander *expander
	// inquiry is set while a for_each or a module's vars is evaluated.
	inquiry *inquiry
	// hindrance says why the instances of a block that was referred to cannot be told.
	hindrance *pipeline.Unexpanded
	// touched gathers the outputs that references have led to.
	touched []pipeline.Member
	// arrive, when set, is given the place that a reference to a block leads to, in place of a value being made.
	arrive func(spot)
	// lenient takes a block with no instances to be told as having none.
	lenient bool

	stage    *stageBlock
	promises []promise // by the order of the stage's outputs
	params   cty.Value
	inputs   map[string]cty.Value
	laid     []pipeline.TaskInput
	checks   map[string]float64
	stdout   cty.Value
	facts    *pipeline.RunFacts
	// sources says what lies behind each path that an input or a stage's output has evaluated to.
	sources  map[string]source
	borrowed []*keptLocal // these have more

	// These last for one attribute.
	current      *attribute
	running      expr.Evaluation
	fields       []string // to ask of measures
	localsAtHand map[string]cty.Value
}

func (at instance) newEvaluation(ctx context.Context, world pipeline.World) *evaluation {
	return &evaluation{instance: at, ctx: ctx, world: world, diags: new(hcl.Diagnostics), params: cty.DynamicVal, stdout: cty.UnknownVal(cty.String)}
}

// aside starts a probe of another instance. Its errors are that instance's to report.
func (ev *evaluation) aside(at instance) *evaluation {
	other := at.newEvaluation(ev.ctx, nil)
	other.expander = ev.expander
	return other
}

// probe starts an evaluation at load.
func (l *loader) probe() *evaluation {
	ev := instance{scope: l.declared}.newEvaluation(context.Background(), nil)
	ev.diags, ev.seen = &l.diags, l.hideSighting
	return ev
}

// settle evaluates an attribute for good.
func (l *loader) settle(a *attribute) cty.Value {
	ev := l.probe()
	ev.final = !l.allowUnset && !a.varies
	return ev.value(a)
}

func isSet(v cty.Value) bool { return !v.IsNull() && v.IsWhollyKnown() }

// textsOf gives the strings that are known in a string, or in a list or map of them.
func textsOf(v cty.Value) []string {
	switch {
	case !v.IsKnown() || v.IsNull():
		return nil
	case v.Type() == cty.String:
		return []string{v.AsString()}
	case !v.CanIterateElements():
		return nil
	}
	var texts []string
	for _, element := range v.AsValueSlice() {
		texts = append(texts, textsOf(element)...)
	}
	return texts
}

// value evaluates an attribute and converts it to its type. One that is not set is null; one that fails is unknown.
func (ev *evaluation) value(a *attribute) cty.Value {
	if a == nil {
		return cty.NullVal(cty.DynamicPseudoType)
	}
	if a.broken {
		return cty.DynamicVal
	}
	v, diags := ev.evaluate(a, a.fields)
	if diags != nil && ev.isExcused(a) {
		v, diags = cty.DynamicVal, ev.running.Typos
	}
	if ev.world != nil && diags == nil && !v.IsWhollyKnown() && !ev.isWaiting() {
		// It used a measure's result whole, so the fields that it mentions were not all that it needs.
		if v, diags = ev.evaluate(a, nil); diags == nil && !v.IsWhollyKnown() && !ev.isWaiting() {
			diags = expr.Errorf(a.Range(), "No value", "%s depends on a variable that has no value.", a.name)
		}
	}
	if diags != nil {
		*ev.diags = append(*ev.diags, diags...)
		return cty.DynamicVal
	}
	converted, err := values.Convert(v, a.to)
	if err != nil {
		ev.errorf(a.Range(), "Invalid "+a.name, "%s takes %s, but %s.", a.name, a.to, strings.TrimRight(err.Error(), "."))
		return cty.DynamicVal
	}
	ev.checkPassed(a, converted)
	return converted
}

// required is value for an attribute where null would mean nothing.
func (ev *evaluation) required(a *attribute) cty.Value {
	v := ev.value(a)
	if a != nil && v.IsNull() && !ev.isExcused(a) {
		ev.errorf(a.Range(), "Invalid "+a.name, "%s takes %s, but this is null.", a.name, a.to)
		return cty.DynamicVal
	}
	return v
}

func (ev *evaluation) isExcused(a *attribute) bool {
	return ev.world == nil && (ev.passedOver || a.block.isOff())
}

// probeWhen checks a block's condition, and turns the block off when it is false whatever a run finds.
func (l *loader) probeWhen(b *body, when *attribute) {
	if when != nil {
		ev := l.probe()
		b.off = ev.required(when).RawEquals(cty.False) && !ev.looked
	}
}

func (ev *evaluation) evaluate(a *attribute, fields []string) (cty.Value, hcl.Diagnostics) {
	ev.begin(a, fields)
	v, diags := ev.running.Value(a.Expr)
	return v, append(diags, ev.running.Typos...)
}

func (ev *evaluation) begin(a *attribute, fields []string) {
	ev.current, ev.running, ev.fields, ev.localsAtHand = a, expr.Evaluation{Scope: ev, Probing: ev.world == nil}, fields, nil
}

func (ev *evaluation) errorf(at hcl.Range, summary, detail string, args ...any) {
	*ev.diags = append(*ev.diags, expr.Errorf(at, summary, detail, args...)...)
}

// skipped notes that the evaluation needs an output of a skipped stage.
func (ev *evaluation) skipped(at hcl.Range, ref pipeline.OutputRef) {
	*ev.diags = append(*ev.diags, &hcl.Diagnostic{Severity: hcl.DiagError, Subject: &at, Extra: &pipeline.SkippedError{Needs: ref}})
}

func (ev *evaluation) failed() bool { return len(*ev.diags) > 0 }

// Function implements expr.Scope.
func (ev *evaluation) Function(name string) (function.Function, bool) {
	return functions.Find(name, ev)
}

// Lookup implements expr.Scope. References were checked at load.
func (ev *evaluation) Lookup(ref expr.Ref) (cty.Value, hcl.Diagnostics) {
	switch ref.Root {
	case "var":
		return ev.variable(ev.variables[ref.Name]), nil
	case "local":
		return ev.local(ev.locals[ref.Name])
	case "each":
		return ev.each(ref.Name), nil
	case "stage", "gate", "module":
		return ev.follow(ref)
	case "input":
		return pick(ev.inputs, ref.Name, func(v cty.Value) cty.Value { return v }), nil
	case "output":
		return pick(ev.stage.outputs, ref.Name, func(output *outputBlock) cty.Value { return ev.promises[output.index].value }), nil
	case "param":
		return ev.param(ref)
	case "check":
		return ev.checkValue(ref)
	case "run":
		return ev.runValue(ref.Name), nil
	case "report":
		return cty.StringVal(reportPath), nil
	}
	return ev.stdout, nil
}

// pick gives the value of one member, or with no name an object of them all.
func pick[M any](members map[string]M, name string, value func(M) cty.Value) cty.Value {
	if name != "" {
		return value(members[name])
	}
	all := make(map[string]cty.Value, len(members))
	for name, member := range members {
		all[name] = value(member)
	}
	return cty.ObjectVal(all)
}

func (ev *evaluation) param(ref expr.Ref) (cty.Value, hcl.Diagnostics) {
	if ref.Name == "" {
		return ev.params, nil
	}
	if t := ev.params.Type(); t.IsObjectType() && !t.HasAttribute(ref.Name) {
		names := slices.Collect(maps.Keys(t.AttributeTypes()))
		return cty.DynamicVal, expr.Errorf(ref.Range, "Unknown param", "param.%s is not declared.%s", ref.Name, suggest.Hint(ref.Name, "param.", names))
	}
	return hcl.GetAttr(ev.params, ref.Name, &ref.Range)
}

func (ev *evaluation) checkValue(ref expr.Ref) (cty.Value, hcl.Diagnostics) {
	if ev.world == nil {
		return cty.UnknownVal(cty.Number), nil
	}
	value, ok := ev.checks[ref.Name]
	if !ok {
		return cty.DynamicVal, expr.Errorf(ref.Range, "No value", "check.%s gave no value in the verdict that this fix answers. Write try(check.%s.value, FALLBACK).", ref.Name, ref.Name)
	}
	return values.Number(value), nil
}

// err gives the first error, or that of a skipped stage when there is one: what is skipped cannot fail.
func (ev *evaluation) err() error {
	if !ev.failed() {
		return nil
	}
	for _, diag := range *ev.diags {
		if skipped := (*pipeline.SkippedError)(nil); errors.As(expr.Cause(diag), &skipped) {
			return skipped
		}
	}
	return &evaluationError{(*ev.diags)[0]}
}

type evaluationError struct{ diag *hcl.Diagnostic }

func (e *evaluationError) Error() string {
	return fmt.Sprintf("%s: %s", sourceOf(*e.diag.Subject), e.diag.Detail)
}

func (e *evaluationError) Unwrap() error { return expr.Cause(e.diag) }

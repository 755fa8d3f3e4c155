package expr

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	hs "github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"baton/pipeline/hclspec/suggest"
	"baton/pipeline/hclspec/values"
)

// reference looks a name up when it is reached.
type reference struct {
	hs.Expression
	ref Ref
}

func (n *reference) Value(ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	return evaluationOf(ctx).Scope.Lookup(n.ref)
}

// traversal takes fields and elements, and suggests a name for one that is not there.
type traversal struct {
	hs.Expression
	source hs.Expression
	steps  hcl.Traversal
}

func (n *traversal) Value(ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	v, diags := n.source.Value(ctx)
	if diags.HasErrors() {
		return cty.DynamicVal, diags
	}
	for _, step := range n.steps {
		next, diags := step.TraversalStep(v)
		if !diags.HasErrors() {
			v = next
			continue
		}
		if name := stepName(step); name != "" && values.IsMap(v.Type()) && !v.IsNull() {
			diags = Errorf(step.SourceRange(), "Unknown field", "This value has no field %q.%s", name, suggest.Hint(name, "", fieldsOf(v)))
			if ev := evaluationOf(ctx); ev.Probing && !v.IsKnown() {
				ev.Typos = append(ev.Typos, diags...)
			}
		}
		return cty.DynamicVal, diags
	}
	return v, nil
}

func fieldsOf(v cty.Value) []string {
	if v.Type().IsObjectType() {
		return slices.Collect(maps.Keys(v.Type().AttributeTypes()))
	}
	return slices.Collect(maps.Keys(v.AsValueMap()))
}

// rounded gives numbers as float64 would hold them.
type rounded struct {
	hs.Expression
	deep     bool
	compared bool // an infinite number can be compared, though not spelled
}

func (n *rounded) Value(ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	v, diags := n.Expression.Value(ctx)
	round := values.Round
	if n.deep {
		round = values.RoundAll
	}
	result, err := round(v)
	switch {
	case err == nil:
		return result, diags
	case n.compared:
		return v, diags
	}
	return cty.DynamicVal, append(diags, Errorf(n.Range(), "Invalid number", "Here %s.", err)...)
}

// collected is an argument that is about to become a collection.
type collected struct{ hs.Expression }

func (n *collected) Value(ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	v, diags := n.Expression.Value(ctx)
	return values.Collect(v), diags
}

// bounded refuses a value past the limits.
type bounded struct{ hs.Expression }

func (n *bounded) Value(ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	v, diags := n.Expression.Value(ctx)
	if !new(values.Size).Add(v) {
		return cty.DynamicVal, tooLarge(n)
	}
	return v, diags
}

// call keeps Go's stack traces out of messages: cty reports log(-1, 2) and the like as a panic.
type call struct{ *hs.FunctionCallExpr }

func (n *call) Value(ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	v, diags := (&bounded{n.FunctionCallExpr}).Value(ctx)
	for _, diag := range diags {
		if panicked := (function.PanicError{}); errors.As(Cause(diag), &panicked) {
			diag.Detail, diag.Extra = fmt.Sprintf("%s has no result for these arguments: %v.", n.Name, panicked.Value), nil
		}
	}
	return v, diags
}

// attempt is try or can. It evaluates each argument at most once.
type attempt struct{ *hs.FunctionCallExpr }

func (n *attempt) Value(ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	var failed hcl.Diagnostics
	for i, argument := range n.Args {
		v, diags := argument.Value(ctx)
		if slices.ContainsFunc(diags, isFault) {
			return cty.DynamicVal, diags
		}
		if failed = diags; diags.HasErrors() {
			continue
		}
		visit(ctx, n.Args[i+1:]...)
		switch known := v.IsWhollyKnown(); {
		case n.Name == "can" && known:
			return cty.True, nil
		case n.Name == "can":
			return cty.UnknownVal(cty.Bool), nil
		case known:
			return v, nil
		}
		return cty.DynamicVal, nil
	}
	if n.Name == "can" {
		return cty.False, nil
	}
	return cty.DynamicVal, failed
}

// visit looks for typos in what is passed over, when probing.
func visit(ctx *hcl.EvalContext, skipped ...hs.Expression) {
	if evaluationOf(ctx).Probing {
		for _, node := range skipped {
			_, _ = node.Value(ctx) // the condition may be there to keep it from failing
		}
	}
}

package expr

import (
	"github.com/hashicorp/hcl/v2"
	hs "github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"baton/pipeline/hclspec/values"
)

// conditional evaluates only the branch that is taken, so the branches need not have one type.
type conditional struct {
	hs.Expression
	condition, then, otherwise hs.Expression
}

func (n *conditional) Value(ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	condition, diags := truth(ctx, n.condition)
	switch {
	case diags.HasErrors():
		return cty.DynamicVal, diags
	case condition.IsKnown() && condition.True():
		visit(ctx, n.otherwise)
		return n.then.Value(ctx)
	case condition.IsKnown():
		visit(ctx, n.then)
		return n.otherwise.Value(ctx)
	case !evaluationOf(ctx).Probing:
		return cty.DynamicVal, nil
	}
	then, diags := n.then.Value(ctx)
	otherwise, more := n.otherwise.Value(ctx)
	if then.Type().Equals(otherwise.Type()) {
		return cty.UnknownVal(then.Type()), append(diags, more...)
	}
	return cty.DynamicVal, append(diags, more...)
}

func truth(ctx *hcl.EvalContext, node hs.Expression) (cty.Value, hcl.Diagnostics) {
	v, diags := node.Value(ctx)
	if diags.HasErrors() {
		return cty.UnknownVal(cty.Bool), diags
	}
	flag, err := convert.Convert(v, cty.Bool)
	if err != nil || v.IsNull() {
		return cty.UnknownVal(cty.Bool), Errorf(node.Range(), "Invalid condition",
			"A condition is true or false, but this is %s. Compare it with something, as in x != null.", values.Describe(v))
	}
	return flag, nil
}

// logic is && or ||. The right side is evaluated only when the left does not decide.
type logic struct{ *hs.BinaryOpExpr }

func (n *logic) Value(ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	left, diags := truth(ctx, n.LHS)
	switch {
	case diags.HasErrors() || !left.IsKnown() && !evaluationOf(ctx).Probing:
		return left, diags
	case left.IsKnown() && left.True() == (n.Op == hs.OpLogicalOr):
		visit(ctx, n.RHS)
		return left, nil
	}
	right, diags := truth(ctx, n.RHS)
	if left.IsKnown() || right.IsKnown() && right.True() == (n.Op == hs.OpLogicalOr) {
		return right, diags
	}
	return left, diags
}

// loop is a for expression that pays for its steps.
type loop struct{ *hs.ForExpr }

func (n *loop) Value(ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	ev := evaluationOf(ctx)
	if !ev.Spent.Fits() {
		return cty.DynamicVal, nil // the outermost loop reports it, once
	}
	collection, diags := n.CollExpr.Value(ctx)
	if diags.HasErrors() {
		return cty.DynamicVal, diags
	}
	known := collection.IsKnown()
	if known && !collection.IsNull() && collection.CanIterateElements() {
		ev.Spent.Elements += collection.LengthInt()
	}
	plain := *n.ForExpr
	plain.CollExpr = literal(collection, n.CollExpr)
	if !known && ev.Probing {
		plain.CollExpr = literal(sample(collection.Type()), n.CollExpr)
	}
	v, diags := plain.Value(ctx)
	switch {
	case !ev.Spent.Fits():
		return cty.DynamicVal, tooLarge(n)
	case diags.HasErrors():
		return cty.DynamicVal, diags[:1] // each element tends to fail in the same way
	case !known && n.KeyExpr == nil && ev.Probing:
		return cty.UnknownVal(cty.List(elementType(v))), nil
	case !known:
		return cty.DynamicVal, nil
	}
	return v, nil
}

// sample stands in for an unknown collection with one of a single unknown element.
func sample(t cty.Type) cty.Value {
	switch {
	case t.IsListType():
		return cty.TupleVal([]cty.Value{cty.UnknownVal(t.ElementType())})
	case t.IsPrimitiveType():
		return cty.UnknownVal(t)
	case t.IsCollectionType():
		return cty.ObjectVal(map[string]cty.Value{"0": cty.UnknownVal(t.ElementType())})
	}
	return cty.ObjectVal(map[string]cty.Value{"0": cty.DynamicVal})
}

func elementType(sampled cty.Value) cty.Type {
	if t := sampled.Type(); t.IsTupleType() && t.Length() == 1 {
		return t.TupleElementType(0)
	}
	return cty.DynamicPseudoType
}

// counted is the body of a loop. It pays for the text that it builds.
type counted struct{ hs.Expression }

func (n *counted) Value(ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	ev := evaluationOf(ctx)
	if !ev.Spent.Fits() {
		return cty.DynamicVal, nil
	}
	v, diags := n.Expression.Value(ctx)
	if !ev.Spent.Add(v) {
		return cty.DynamicVal, nil
	}
	return v, diags
}

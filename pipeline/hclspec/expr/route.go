package expr

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	hs "github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"baton/pipeline/hclspec/values"
)

// Step is one step of a reference to a block: .name, [key] or [*].
type Step struct {
	Name      string
	Bracketed bool
	// Open says that the key is an expression whose value is not known, and Splat that every key is taken.
	Open, Splat bool
	key         hs.Expression
}

// IsBlock reports whether a reference that starts with root leads to a block.
// A scope gets such a reference with all its steps, so that taking one instance never builds the others.
func IsBlock(root string) bool { return root == "stage" || root == "gate" || root == "module" }

// maxRoute bounds how far flatten looks. What lies beyond is taken of a value, as usual.
const maxRoute = 1000

// flatten reads an expression as a name, or the element of a splat, followed by steps. start is nil for anything else.
func flatten(syntax hs.Expression, depth int) (start hs.Expression, steps []Step) {
	var source hs.Expression
	switch n := syntax.(type) {
	case *hs.ScopeTraversalExpr:
		return n, stepsOf(n.Traversal[1:])
	case *hs.AnonSymbolExpr:
		return n, nil
	case *hs.RelativeTraversalExpr:
		source, steps = n.Source, stepsOf(n.Traversal)
	case *hs.IndexExpr:
		source, steps = n.Collection, []Step{{Bracketed: true, Open: true, key: n.Key}}
	case *hs.SplatExpr:
		if start, steps = flatten(n.Each, depth+1); start != nil {
			source, steps = n.Source, slices.Insert(steps, 0, Step{Bracketed: true, Splat: true})
		}
	}
	if source == nil || depth > maxRoute {
		return nil, nil
	}
	start, before := flatten(source, depth+1)
	if start == nil || slices.ContainsFunc(before, func(step Step) bool { return step.Splat }) {
		return nil, nil // these steps are taken of the splat's list
	}
	return start, append(before, steps...)
}

func stepsOf(traversal hcl.Traversal) []Step {
	steps := make([]Step, len(traversal))
	for i, step := range traversal {
		steps[i].Name = stepName(step)
		if index, ok := step.(hcl.TraverseIndex); ok {
			steps[i].Bracketed = true
			steps[i].Name, _ = values.Text(index.Key) // null names nothing
		}
	}
	return steps
}

// route is a reference to a block. Its keys are evaluated first.
type route struct {
	hs.Expression
	ref Ref
}

func (n *route) Value(ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	ref := n.ref
	ref.Path = slices.Clone(ref.Path)
	for i, step := range ref.Path {
		if step.key == nil {
			continue
		}
		key, diags := step.key.Value(ctx)
		if diags.HasErrors() {
			return cty.DynamicVal, diags
		}
		if !key.IsKnown() {
			continue
		}
		name, err := values.Text(key)
		if err != nil {
			return cty.DynamicVal, Errorf(step.key.Range(), "Invalid key", "A key is a string, but this is %s.", values.Describe(key))
		}
		ref.Path[i] = Step{Name: name, Bracketed: true}
	}
	return evaluationOf(ctx).Scope.Lookup(ref)
}

// route compiles a reference to a block, or gives nil when the expression is none.
func (c *compiler) route(syntax hs.Expression) *route {
	start, steps := flatten(syntax, 0)
	name, ok := start.(*hs.ScopeTraversalExpr)
	if !ok || c.plain || !IsBlock(name.Traversal.RootName()) || slices.Contains(c.bound, name.Traversal.RootName()) {
		return nil
	}
	n := &route{syntax, Ref{Root: name.Traversal.RootName(), Path: steps, Range: syntax.Range(), Read: c.read, InText: c.inText}}
	if len(steps) > 0 {
		n.ref.Name = steps[0].Name
	}
	if len(steps) > 1 {
		n.ref.Field = steps[len(steps)-1].Name
	}
	n.ref.Part = c.part(func() hs.Expression {
		for i, step := range steps {
			steps[i].key = c.key(step.key)
		}
		return n
	})
	c.expr.Refs = append(c.expr.Refs, n.ref)
	return n
}

// key compiles what stands in brackets, which is neither a file to read nor the start of a path.
func (c *compiler) key(syntax hs.Expression) hs.Expression {
	if syntax == nil {
		return nil
	}
	outer := c.read
	c.read = false
	defer func() { c.read = outer }()
	return &rounded{Expression: c.inner(syntax)}
}

// part makes an expression of its own from what compile gives, unless that uses the name of an enclosing loop.
func (c *compiler) part(compile func() hs.Expression) *Expr {
	calls, boundUses := len(c.expr.Calls), c.boundUses
	root := compile()
	if c.boundUses > boundUses {
		return nil
	}
	return &Expr{root: root, Calls: slices.Clone(c.expr.Calls[calls:])}
}

// usesOf lists the steps that a loop takes of each element. It gives nil when it cannot tell.
func usesOf(loop *hs.ForExpr) (uses [][]Step) {
	seen, shadowed := map[hs.Expression]bool{}, false
	for _, part := range []hs.Expression{loop.KeyExpr, loop.ValExpr, loop.CondExpr} {
		if part == nil {
			continue
		}
		_ = hs.VisitAll(part, func(node hs.Node) hcl.Diagnostics {
			if inner, ok := node.(*hs.ForExpr); ok {
				shadowed = shadowed || inner.KeyVar == loop.ValVar || inner.ValVar == loop.ValVar
			}
			// The longest route from a name is met first.
			written, _ := node.(hs.Expression)
			start, steps := flatten(written, 0)
			if name, ok := start.(*hs.ScopeTraversalExpr); ok && name.Traversal.RootName() == loop.ValVar && !seen[name] {
				seen[name], uses = true, append(uses, steps)
			}
			return nil
		})
	}
	if shadowed {
		return nil
	}
	return uses
}

// Sole gives the reference that the expression consists of, if it is nothing else.
func (e *Expr) Sole() (Ref, bool) {
	switch root := e.root.(type) {
	case *reference:
		return root.ref, true
	case *route:
		return root.ref, true
	}
	return Ref{}, false
}

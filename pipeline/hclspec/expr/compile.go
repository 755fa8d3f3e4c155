// Package expr prepares HCL expressions and evaluates them.
//
// It differs from HCL's own evaluation where a pipeline needs it to: names are looked up only when they are reached,
// a branch that is not taken reads no file, numbers compare and print as float64, sizes are bounded, and an
// expression can be probed with unknown values so that mistakes show before a run.
package expr

import (
	"fmt"
	"slices"

	"github.com/hashicorp/hcl/v2"
	hs "github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// maxChain bounds the depth of the tree, which a long chain such as a + b + ... raises without any nesting.
const maxChain = 1000

// Expr is an expression and what it mentions.
type Expr struct {
	Refs  []Ref
	Calls []Call
	// Fields are the attribute names that it takes of values.
	Fields []string
	// Literals are the strings that are written out in it.
	Literals []string
	// Leads are those of them that its value, or the name of a file that it reads, may start with.
	Leads []string
	root  hs.Expression
}

// Ref is a reference such as var.video or stage.edit.cut. Name and Field are empty where it stops short of them.
type Ref struct {
	Root, Name, Field string
	Range             hcl.Range
	Read              bool // it lies in an argument that a function reads as a file
	InText            bool // it lies in a template
	Leads             bool // it stands where a string would be among the expression's Leads

	// Path is every step after the root of a reference to a block.
	Path []Step
	// Uses, when a loop goes over that reference, are the steps that it takes of each element. Nil stands for any.
	Uses [][]Step
	// Part is a reference to a block, or another with the key that follows it, where that can be evaluated alone.
	Part *Expr
}

// Call is a call of a function other than try and can.
type Call struct {
	Name    string
	Args    int
	Expands bool // the last argument is followed by ...
	// OnBlocks says that every argument is a reference to a block.
	OnBlocks bool
	Range    hcl.Range
}

// Range is where the expression is written.
func (e *Expr) Range() hcl.Range { return e.root.Range() }

// Compile prepares an expression, leaving the syntax tree as it is. reads tells which arguments of a function name files.
func Compile(syntax hs.Expression, reads func(function string, argument int) bool) (*Expr, hcl.Diagnostics) {
	return (&compiler{reads: reads}).whole(syntax)
}

// CompileTemplate is Compile for a template file, in which no name leads to a block.
func CompileTemplate(syntax hs.Expression) (*Expr, hcl.Diagnostics) {
	return (&compiler{reads: func(string, int) bool { return false }, plain: true}).whole(syntax)
}

func (c *compiler) whole(syntax hs.Expression) (*Expr, hcl.Diagnostics) {
	c.expr, c.leads = &Expr{}, true
	c.expr.root = c.node(syntax)
	return c.expr, c.diags
}

type compiler struct {
	expr                *Expr
	reads               func(string, int) bool
	bound               []string // the names that enclosing for expressions give
	unread              []string // those of them that have been used other than as a file to read
	boundUses           int
	plain               bool
	read, inText, leads bool
	depth               int
	diags               hcl.Diagnostics
}

func (c *compiler) node(syntax hs.Expression) hs.Expression {
	if syntax == nil {
		return nil
	}
	if c.depth++; c.depth > maxChain {
		c.depth--
		if c.diags == nil {
			c.diags = Errorf(syntax.StartRange(), "Expression too long", "The limit is a chain of %d operators. Use a list with sum, join or alltrue.", maxChain)
		}
		return &hs.LiteralValueExpr{Val: cty.DynamicVal, SrcRange: syntax.StartRange()}
	}
	compiled := c.compile(syntax)
	c.depth--
	return compiled
}

// leading compiles a node that may, or may not, be the start of a value.
func (c *compiler) leading(leads bool, syntax hs.Expression) hs.Expression {
	outer := c.leads
	c.leads = leads
	defer func() { c.leads = outer }()
	return c.node(syntax)
}

func (c *compiler) inner(syntax hs.Expression) hs.Expression { return c.leading(false, syntax) }

func (c *compiler) compile(syntax hs.Expression) hs.Expression {
	if toBlock := c.route(syntax); toBlock != nil {
		return toBlock
	}
	switch n := syntax.(type) {
	case *hs.LiteralValueExpr:
		if n.Val.Type() == cty.String {
			c.expr.Literals = append(c.expr.Literals, n.Val.AsString())
			if c.leads {
				c.expr.Leads = append(c.expr.Leads, n.Val.AsString())
			}
		}
	case *hs.ParenthesesExpr:
		return &hs.ParenthesesExpr{Expression: c.node(n.Expression), SrcRange: n.SrcRange}
	case *hs.ScopeTraversalExpr:
		return c.reference(n)
	case *hs.RelativeTraversalExpr:
		return c.traversal(n, c.node(n.Source), n.Traversal)
	case *hs.FunctionCallExpr:
		return c.call(n)
	case *hs.ConditionalExpr:
		return &conditional{n, c.inner(n.Condition), c.node(n.TrueResult), c.node(n.FalseResult)}
	case *hs.BinaryOpExpr:
		return c.binary(*n)
	case *hs.UnaryOpExpr:
		return &hs.UnaryOpExpr{Op: n.Op, Val: c.node(n.Val), SrcRange: n.SrcRange, SymbolRange: n.SymbolRange}
	case *hs.IndexExpr:
		return c.index(*n)
	case *hs.SplatExpr:
		splat := *n
		splat.Source, splat.Each = c.node(n.Source), c.node(n.Each)
		return &splat
	case *hs.TupleConsExpr:
		tuple := *n
		tuple.Exprs = make([]hs.Expression, len(n.Exprs))
		for i, element := range n.Exprs {
			tuple.Exprs[i] = c.node(element)
		}
		return &tuple
	case *hs.ObjectConsExpr:
		return c.object(*n)
	case *hs.ForExpr:
		return c.loop(*n)
	case *hs.TemplateExpr:
		return c.template(n)
	case *hs.TemplateWrapExpr:
		return &hs.TemplateWrapExpr{Wrapped: c.interpolation(n.Wrapped, true), SrcRange: n.SrcRange}
	case *hs.TemplateJoinExpr:
		return &hs.TemplateJoinExpr{Tuple: c.node(n.Tuple)}
	}
	return syntax
}

func (c *compiler) index(n hs.IndexExpr) hs.Expression {
	n.Collection = c.node(n.Collection)
	last := len(c.expr.Refs) - 1
	part := c.part(func() hs.Expression {
		n.Key = c.key(n.Key)
		return &n
	})
	if _, direct := n.Collection.(*reference); direct {
		c.expr.Refs[last].Part = part
	}
	return &n
}

func (c *compiler) reference(n *hs.ScopeTraversalExpr) hs.Expression {
	root := n.Traversal.RootName()
	if slices.Contains(c.bound, root) {
		if c.boundUses++; !c.read {
			c.unread = append(c.unread, root)
		}
		return c.traversal(n, &hs.ScopeTraversalExpr{Traversal: n.Traversal[:1], SrcRange: n.SrcRange}, n.Traversal[1:])
	}
	ref, rest := RefOf(n.Traversal)
	ref.Read, ref.InText, ref.Leads = c.read, c.inText, c.leads
	c.expr.Refs = append(c.expr.Refs, ref)
	return c.traversal(n, &reference{n, ref}, rest)
}

// RefOf splits a traversal into the reference that it starts with and the steps into that value.
func RefOf(traversal hcl.Traversal) (Ref, hcl.Traversal) {
	ref, rest := Ref{Root: traversal.RootName(), Range: traversal.SourceRange()}, traversal[1:]
	take := func() (name string) {
		if len(rest) > 0 {
			if name = stepName(rest[0]); name != "" {
				rest = rest[1:]
			}
		}
		return name
	}
	if ref.Name = take(); ref.Root == "stage" || ref.Root == "check" {
		ref.Field = take()
	} else if ref.Root == "each" && len(rest) > 0 {
		ref.Field = stepName(rest[0]) // noted for messages; the step is still taken of the value
	}
	return ref, rest
}

func stepName(step hcl.Traverser) string {
	switch step := step.(type) {
	case hcl.TraverseAttr:
		return step.Name
	case hcl.TraverseIndex:
		if step.Key.Type() == cty.String {
			return step.Key.AsString()
		}
	}
	return ""
}

func (c *compiler) traversal(n, source hs.Expression, steps hcl.Traversal) hs.Expression {
	if len(steps) == 0 {
		return source
	}
	for _, step := range steps {
		if name := stepName(step); name != "" {
			c.expr.Fields = append(c.expr.Fields, name)
		}
	}
	return &traversal{n, source, steps}
}

// spells lists the functions that turn the numbers within their arguments into text.
var spells = []string{"join", "format", "formatlist", "jsonencode"}

// collects lists the functions that convert their arguments to lists, sets or maps.
var collects = []string{"join", "sort", "compact", "chunklist", "tolist", "toset", "tomap", "setunion", "setintersection", "setsubtract"}

// leadsResult reports whether a function's result may start with an argument.
func leadsResult(function string, argument int) bool {
	switch function {
	case "replace", "trim", "trimprefix", "trimsuffix", "substr", "element":
		return argument == 0
	case "join", "split", "regex", "regexall":
		return argument > 0
	case "format", "formatlist":
		return argument < 2
	case "lookup":
		return argument != 1
	}
	return true
}

func (c *compiler) call(n *hs.FunctionCallExpr) hs.Expression {
	compiled := *n
	compiled.Args = make([]hs.Expression, len(n.Args))
	outer, onBlocks := c.read, true
	for i, argument := range n.Args {
		c.read = outer || c.reads(n.Name, i)
		leads := c.reads(n.Name, i) || c.leads && leadsResult(n.Name, i)
		node := c.leading(leads, argument)
		_, isRoute := node.(*route)
		onBlocks = onBlocks && isRoute
		compiled.Args[i] = &rounded{Expression: node, deep: slices.Contains(spells, n.Name)}
		if slices.Contains(collects, n.Name) {
			compiled.Args[i] = &collected{compiled.Args[i]}
		}
	}
	c.read = outer
	if n.Name != "try" && n.Name != "can" {
		c.expr.Calls = append(c.expr.Calls, Call{Name: n.Name, Args: len(n.Args), Expands: n.ExpandFinal, OnBlocks: onBlocks, Range: n.NameRange})
		return &call{&compiled}
	}
	if len(n.Args) == 0 || n.ExpandFinal || n.Name == "can" && len(n.Args) > 1 {
		c.diags = append(c.diags, Errorf(n.Range(), "Wrong number of arguments", "Write try(EXPRESSION, FALLBACK) or can(EXPRESSION).")...)
	}
	return &attempt{&compiled}
}

func (c *compiler) binary(n hs.BinaryOpExpr) hs.Expression {
	n.LHS, n.RHS = c.inner(n.LHS), c.inner(n.RHS)
	switch {
	case n.Op == hs.OpLogicalAnd || n.Op == hs.OpLogicalOr:
		return &logic{&n}
	case n.Op.Type == cty.Bool:
		n.LHS, n.RHS = &rounded{Expression: n.LHS, compared: true}, &rounded{Expression: n.RHS, compared: true}
	}
	return &n
}

func (c *compiler) object(n hs.ObjectConsExpr) hs.Expression {
	n.Items = slices.Clone(n.Items)
	seen := map[string]bool{}
	for i, item := range n.Items {
		key := item.KeyExpr.(*hs.ObjectConsKeyExpr)
		name := hcl.ExprAsKeyword(key)
		if _, dotted := key.Wrapped.(*hs.ScopeTraversalExpr); name == "" && !dotted {
			n.Items[i].KeyExpr = &rounded{Expression: c.node(key.Wrapped)}
		}
		if name != "" && seen[name] {
			c.diags = append(c.diags, Errorf(key.Range(), "Duplicate key", "This object sets %s twice. Remove one.", name)...)
		}
		seen[name] = true
		n.Items[i].ValueExpr = c.node(item.ValueExpr)
	}
	return &n
}

func (c *compiler) loop(n hs.ForExpr) hs.Expression {
	written := n
	n.CollExpr = c.node(n.CollExpr)
	last, unread := len(c.expr.Refs)-1, len(c.unread)
	c.bound = append(c.bound, n.KeyVar, n.ValVar)
	n.KeyExpr, n.ValExpr, n.CondExpr = c.node(n.KeyExpr), &counted{c.node(n.ValExpr)}, c.inner(n.CondExpr)
	c.bound = c.bound[:len(c.bound)-2]
	if over, ok := n.CollExpr.(*route); ok && c.diags == nil {
		over.ref.Uses = usesOf(&written)
		over.ref.Read = over.ref.Read || over.ref.Uses != nil && !slices.Contains(c.unread[unread:], n.ValVar)
		c.expr.Refs[last] = over.ref
	}
	return &loop{&n}
}

func (c *compiler) template(n *hs.TemplateExpr) hs.Expression {
	if n.IsStringLiteral() {
		if literal := n.Parts[0].(*hs.LiteralValueExpr); literal.Val.Type() == cty.String {
			return c.compile(&hs.LiteralValueExpr{Val: literal.Val, SrcRange: n.SrcRange})
		}
	}
	template := &hs.TemplateExpr{Parts: slices.Clone(n.Parts), SrcRange: n.SrcRange}
	for i, part := range n.Parts {
		template.Parts[i] = &rounded{Expression: c.interpolation(part, i == 0)}
	}
	return &bounded{template}
}

func (c *compiler) interpolation(syntax hs.Expression, first bool) hs.Expression {
	outer := c.inText
	c.inText = true
	defer func() { c.inText = outer }()
	return c.leading(c.leads && first, syntax)
}

// Errorf makes one error diagnostic.
func Errorf(at hcl.Range, summary, detail string, args ...any) hcl.Diagnostics {
	return hcl.Diagnostics{{Severity: hcl.DiagError, Summary: summary, Detail: fmt.Sprintf(detail, args...), Subject: &at}}
}

package expr

import (
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
	hs "github.com/hashicorp/hcl/v2/hclsyntax"

	"baton/pipeline/hclspec/values"
)

// Canonical spells an expression without its layout and comments. Digests in the ledger rest on this spelling.
func Canonical(syntax hs.Expression) string {
	var w canonicalWriter
	_ = hs.Walk(syntax, &w) // the writer reports nothing
	return w.String()
}

type canonicalWriter struct{ strings.Builder }

func (w *canonicalWriter) Enter(node hs.Node) hcl.Diagnostics {
	if _, layout := node.(*hs.ParenthesesExpr); !layout {
		w.WriteString("(" + label(node))
	}
	return nil
}

func (w *canonicalWriter) Exit(node hs.Node) hcl.Diagnostics {
	if _, layout := node.(*hs.ParenthesesExpr); !layout {
		w.WriteString(")")
	}
	return nil
}

var operators = []*hs.Operation{
	hs.OpLogicalOr, hs.OpLogicalAnd, hs.OpLogicalNot, hs.OpEqual, hs.OpNotEqual, hs.OpGreaterThan, hs.OpGreaterThanOrEqual,
	hs.OpLessThan, hs.OpLessThanOrEqual, hs.OpAdd, hs.OpSubtract, hs.OpMultiply, hs.OpDivide, hs.OpModulo, hs.OpNegate,
}

// label says all about a node but its children.
func label(node hs.Node) string {
	switch n := node.(type) {
	case *hs.LiteralValueExpr:
		return "is " + values.HCL(n.Val)
	case *hs.ScopeTraversalExpr:
		return "name " + n.Traversal.RootName() + steps(n.Traversal[1:])
	case *hs.RelativeTraversalExpr:
		return "take " + steps(n.Traversal)
	case *hs.FunctionCallExpr:
		return "call " + n.Name + " " + strconv.FormatBool(n.ExpandFinal)
	case *hs.BinaryOpExpr:
		return "op " + strconv.Itoa(slices.Index(operators, n.Op))
	case *hs.UnaryOpExpr:
		return "op " + strconv.Itoa(slices.Index(operators, n.Op))
	case *hs.ForExpr:
		return strings.Join([]string{"for", n.KeyVar, n.ValVar, strconv.FormatBool(n.KeyExpr != nil), strconv.FormatBool(n.Group)}, " ")
	case *hs.ObjectConsKeyExpr:
		return "key " + hcl.ExprAsKeyword(n)
	case *hs.ConditionalExpr:
		return "if"
	case *hs.IndexExpr:
		return "index"
	case *hs.SplatExpr:
		return "splat"
	case *hs.TupleConsExpr:
		return "list"
	case *hs.ObjectConsExpr:
		return "object"
	case *hs.TemplateExpr, *hs.TemplateJoinExpr:
		return "text"
	}
	return ""
}

func steps(traversal hcl.Traversal) string {
	var text string
	for _, step := range traversal {
		if index, ok := step.(hcl.TraverseIndex); ok {
			text += "[" + values.HCL(index.Key) + "]"
		} else {
			text += "." + stepName(step)
		}
	}
	return text
}

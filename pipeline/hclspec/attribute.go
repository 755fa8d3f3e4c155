package hclspec

import (
	"fmt"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"baton/pipeline"
	"baton/pipeline/hclspec/expr"
	"baton/pipeline/hclspec/functions"
	"baton/pipeline/hclspec/schema"
	"baton/pipeline/hclspec/suggest"
)

// attribute is an expression whose references have been checked.
type attribute struct {
	*expr.Expr
	block *body
	name  string
	to    schema.Type
	sees  schema.Names
	// broken says that an error in it was reported. It then evaluates to unknown, so that no more follow.
	broken bool
	// fixed is the value of a setting, from the load on.
	fixed cty.Value

	// The rest includes the locals that it uses.
	reads  []pipeline.OutputRef // every output that it may use
	paths  []pipeline.OutputRef // those of them that it uses other than by handing them to a function that reads them
	late   bool                 // it needs results or measures
	fields []string
}

// attribute compiles a block's attribute, or gives nil when it is not set.
func (l *loader) attribute(b *body, name string) *attribute {
	if !b.has(name) {
		return nil
	}
	spec := b.spec.Attribute(name)
	return l.compile(b, b.attributes[name].Expr, name, spec.Type, spec.Sees)
}

func (l *loader) compile(b *body, syntax hclsyntax.Expression, name string, to schema.Type, sees schema.Names) *attribute {
	compiled, diags := expr.Compile(syntax, functions.Reads)
	l.diags = append(l.diags, diags...)
	a := &attribute{Expr: compiled, block: b, name: name, to: to, sees: sees, broken: diags != nil, fields: compiled.Fields}
	for _, ref := range a.Refs {
		if !l.checkRef(b, a, ref) {
			a.broken, l.refused = true, append(l.refused, ref)
		}
	}
	for _, call := range a.Calls {
		if !l.checkCall(a, call) {
			a.broken = true
		}
	}
	a.reads, a.paths, a.fields = distinct(a.reads), distinct(a.paths), distinct(a.fields)
	b.compiled = append(b.compiled, a)
	return a
}

// mentions reports whether the attribute has a reference that starts with root.
func (a *attribute) mentions(root string) bool {
	if a != nil {
		for _, ref := range a.Refs {
			if ref.Root == root {
				return true
			}
		}
	}
	return false
}

// readsOf lists every output that the expressions of the blocks may use.
func readsOf(bodies ...*body) []pipeline.OutputRef {
	var reads []pipeline.OutputRef
	for _, b := range bodies {
		for _, a := range b.compiled {
			reads = append(reads, a.reads...)
		}
	}
	return distinct(reads)
}

func (l *loader) checkCall(a *attribute, call expr.Call) bool {
	f, ok := functions.Find(call.Name, nil)
	if !ok {
		advice := " See docs/functions.md for those that there are."
		if name := suggest.Closest(call.Name, functions.Names()); name != "" {
			advice = " Did you mean " + name + "?"
		}
		l.errorf(call.Range, "Unknown function", "There is no function %q.%s", call.Name, advice)
		return false
	}
	switch params := f.Params(); {
	case call.Name == "fileset" && call.Args > 2:
		l.errorf(call.Range, "Wrong number of arguments", "Write fileset(GLOB) or fileset(GLOB, MIN_AGE).")
		return false
	case !call.Expands && (call.Args < len(params) || call.Args > len(params) && f.VarParam() == nil):
		var names []string
		for _, param := range params {
			names = append(names, strings.ToUpper(param.Name))
		}
		if f.VarParam() != nil {
			names = append(names, "...")
		}
		l.errorf(call.Range, "Wrong number of arguments", "Write %s(%s).", call.Name, strings.Join(names, ", "))
		return false
	case functions.IsMeasure(call.Name):
		a.late = true
		return l.mayWait(a, call.Range, fmt.Sprintf("the measure %s", call.Name))
	}
	return true
}

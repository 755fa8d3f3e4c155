package hclspec

import (
	"fmt"
	"slices"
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
	// fixed is the value of a setting at load, which holds for every instance unless it varies.
	fixed cty.Value

	// The rest includes the locals that it uses.
	reads  []pipeline.OutputRef // every output that it may use
	paths  []pipeline.OutputRef // those of them that it uses other than by handing them to a function that reads them
	passed []pipeline.OutputRef // those of them that a variable or each.value may hold
	varies bool                 // it may differ between instances
	looks  bool                 // it looks at files
	found  bool                 // it uses a variable whose value comes of looking at files
	origins
	late   bool // it needs results or measures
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
	if l.module != nil {
		a.addTyped(a.Leads...)
	}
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
	a.passed, a.typed, a.given = distinct(a.passed), distinct(a.typed), distinct(a.given)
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

// held lists the outputs that its value may hold.
func (a *attribute) held() []pipeline.OutputRef { return distinct(slices.Concat(a.paths, a.passed)) }

// opened lists the outputs whose contents the attribute may need.
func (a *attribute) opened() []pipeline.OutputRef {
	if a == nil || !a.looks {
		return nil
	}
	return a.reads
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
	a.looks = a.looks || functions.Reads(call.Name, 0)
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
	case functions.Reads(call.Name, 0) && len(a.passed) > 0:
		a.late = true
		return l.mayWait(a, call.Range, "what is in "+a.passed[0].String())
	}
	return true
}

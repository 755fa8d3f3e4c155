package hclspec

import (
	"path/filepath"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"baton/pipeline/hclspec/expr"
	"baton/pipeline/hclspec/functions"
	"baton/pipeline/hclspec/schema"
	"baton/pipeline/hclspec/syntax"
	"baton/pipeline/hclspec/values"
)

const variablePrefix = "BATON_VAR_"

type variable struct {
	*body
	constraint cty.Type
	defaults   *typeexpr.Defaults // of optional attributes
	value      cty.Value
	origin     string // where the value came from; empty while it has none
	used       bool

	// In a module: the caller's expression that gives its value, and whether that may differ between instances.
	given    *attribute
	varies   bool
	fallback cty.Value // its default, for an instance whose vars leave it out
}

// assignment is a value that was given for a variable: text from the command line or the environment, or else an expression.
type assignment struct {
	origin string
	text   string
	syntax hcl.Expression
}

func (l *loader) declareVariables(blocks []*body) {
	for _, b := range l.unique(blocks) {
		v := &variable{body: b, constraint: cty.DynamicPseudoType, value: cty.DynamicVal}
		l.variables[b.name] = v
		if b.has("type") {
			constraint, defaults, diags := typeexpr.TypeConstraintWithDefaults(b.attributes["type"].Expr)
			if l.diags = append(l.diags, diags...); diags == nil {
				v.constraint, v.defaults = constraint, defaults
			}
		}
	}
}

// assignVariables takes for each the last of: its default, the environment, the files in order, the --var options in order.
func (l *loader) assignVariables(opts Options) {
	given := map[string]assignment{}
	for name := range l.variables {
		if text, ok := l.environ[variablePrefix+name]; ok {
			given[name] = assignment{origin: variablePrefix + name, text: text}
		}
	}
	before := len(l.diags)
	for _, path := range opts.VarFiles {
		for name, attribute := range l.readVarFile(path) {
			if l.variables[name] == nil {
				l.errorf(attribute.NameRange, "Unknown variable", "The pipeline declares no variable %q.%s", name, hint(l, name, "", l.variables))
			}
			given[name] = assignment{origin: sourceOf(attribute.Range).String(), syntax: attribute.Expr}
		}
	}
	for _, option := range opts.Vars {
		name, text, ok := strings.Cut(option, "=")
		if !ok {
			l.commandLineError("Invalid --var", "Write --var NAME=VALUE, with no space around the =.")
		} else if l.variables[name] == nil {
			l.commandLineError("Unknown variable", "--var sets %q, but the pipeline declares no such variable.%s", name, hint(l, name, "", l.variables))
		}
		given[name] = assignment{origin: "--var " + name, text: text}
	}
	mayBeMeant := len(l.diags) > before
	for name, v := range l.variables {
		description := l.assignDefault(v)
		if a, ok := given[name]; ok {
			l.assignGiven(v, a)
		}
		switch {
		case v.origin != "" && v.value.IsWhollyKnown():
			l.def.Variables[name] = values.HCL(v.value)
			l.hide(name, v.value)
		case v.origin == "" && !l.allowUnset && !mayBeMeant:
			l.lacks(v.body, "No value for var."+name, "%s", strings.TrimSpace(description+" Give it with --var "+name+"=VALUE, a --var-file or "+variablePrefix+name+", or add a default."))
		}
	}
}

func (l *loader) assignDefault(v *variable) (description string) {
	s := l.settings(v.body)
	v.value = cty.UnknownVal(v.constraint.WithoutOptionalAttributesDeep())
	if v.has("default") {
		l.assign(v, s.value("default"), "its default", v.rangeOf("default"))
	}
	description, _ = s.text("description")
	return description
}

func (l *loader) readVarFile(path string) hcl.Attributes {
	name := path
	if relative, err := filepath.Rel(l.dir, l.absolute(path)); err == nil && filepath.IsLocal(relative) {
		name = relative
	}
	isJSON, scan := strings.EqualFold(filepath.Ext(path), ".json"), syntax.Scan
	if isJSON {
		scan = syntax.ScanJSON
	}
	source := l.scanFile(path, name, scan)
	if source == nil {
		return nil
	}
	read := source.Attributes
	if isJSON {
		read = source.JSON
	}
	attributes, diags := read()
	l.diags = append(l.diags, diags...)
	return attributes
}

// assignGiven takes text as it stands for a variable with a plain type or none, and as HCL for any other.
func (l *loader) assignGiven(v *variable, a assignment) {
	if a.syntax != nil {
		value, diags := constant(a.syntax)
		l.diags = append(l.diags, diags...)
		l.assign(v, value, a.origin, a.syntax.Range())
		return
	}
	if !v.has("type") || v.constraint.IsPrimitiveType() {
		l.assign(v, cty.StringVal(a.text), a.origin, v.at)
		return
	}
	value := cty.DynamicVal
	parsed, diags := syntax.Expression(a.origin, a.text)
	if !diags.HasErrors() {
		value, diags = constant(parsed)
	}
	if diags.HasErrors() {
		l.errorf(v.at, "Invalid value for var."+v.name, `Its type is %s, so the value from %s is read as HCL, such as ["a", "b"] or { a = 1 }, with strings in double quotes. %s`,
			typeexpr.TypeString(v.constraint), a.origin, diags[0].Detail)
	}
	l.assign(v, value, a.origin, v.at)
}

// constant evaluates a value that uses no name and no function.
func constant(written hcl.Expression) (cty.Value, hcl.Diagnostics) {
	native, ok := written.(hclsyntax.Expression)
	if !ok {
		return written.Value(nil)
	}
	compiled, diags := expr.Compile(native, functions.Reads)
	switch {
	case diags != nil:
		return cty.DynamicVal, diags
	case len(compiled.Refs) > 0:
		return cty.DynamicVal, expr.Errorf(compiled.Refs[0].Range, "Not a plain value", "A given value cannot refer to anything. Put text in double quotes.")
	case len(compiled.Calls) > 0:
		return cty.DynamicVal, expr.Errorf(compiled.Calls[0].Range, "Not a plain value", "A given value cannot call a function. Write the result.")
	}
	return new(expr.Evaluation).Value(compiled)
}

func (l *loader) assign(v *variable, value cty.Value, origin string, at hcl.Range) {
	v.value, v.origin = l.probe().conform(v, value, origin, at), origin
}

// conform converts a value to a variable's type.
func (ev *evaluation) conform(v *variable, value cty.Value, origin string, at hcl.Range) cty.Value {
	if v.defaults != nil && !value.IsNull() && value.IsKnown() {
		value = v.defaults.Apply(value)
	}
	if v.constraint.IsCollectionType() {
		value = values.Collect(value)
	}
	converted, err := convert.Convert(value, v.constraint)
	if err == nil {
		converted, err = values.RoundAll(converted)
	}
	if err != nil {
		ev.errorf(at, "Invalid value for var."+v.name, "The value from %s is not of type %s: %s.", origin, typeexpr.TypeString(v.constraint), err)
		converted = cty.DynamicVal
	}
	return converted
}

func (l *loader) decodeValidations() {
	for _, v := range byName(l.variables) {
		for _, rule := range v.blocksOf("validation") {
			condition := l.settingsNamed(rule, "condition").value("condition")
			rule.off = !condition.RawEquals(cty.False) // the message may hold only for a bad value
			l.settings(rule).validate(v)
			if rule.varies {
				l.varyingRules = append(l.varyingRules, validation{v, rule})
			}
		}
	}
}

// validation is one rule of a variable.
type validation struct {
	variable *variable
	rule     *body
}

func (rule settings) validate(v *variable) {
	switch condition := rule.value("condition"); {
	case condition.IsNull() && rule.b.has("condition"):
		rule.errorf("condition", "Invalid condition", "condition takes %s, but this is null.", schema.Bool)
	case condition.RawEquals(cty.False):
		message, _ := rule.text("error_message")
		rule.errorf("condition", "Invalid value for var."+v.name, "%s (The value is from %s.)", message, v.origin)
	}
}

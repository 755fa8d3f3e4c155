package expr

import (
	"errors"
	"reflect"

	"github.com/hashicorp/hcl/v2"
	hs "github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"baton/pipeline/hclspec/values"
)

// Scope gives the names and functions that an expression reaches.
type Scope interface {
	Lookup(Ref) (cty.Value, hcl.Diagnostics)
	Function(name string) (function.Function, bool)
}

// Evaluation evaluates expressions in a scope, on one goroutine.
type Evaluation struct {
	Scope Scope
	// Probing also visits what an unknown value hides: both branches of a condition, the body of a loop.
	Probing bool
	// Typos are the fields, met while probing, that no run can supply. Neither try nor a condition excuses them.
	Typos hcl.Diagnostics
	// Spent is what loops have visited and built. It is bounded like the size of a value.
	Spent values.Size
}

// Fault is an error that says nothing about the expression, such as a missing tool. try and can pass it on.
type Fault struct{ Err error }

func (f *Fault) Error() string { return f.Err.Error() }
func (f *Fault) Unwrap() error { return f.Err }

// Cause gives the Go error behind a diagnostic, or nil.
func Cause(diag *hcl.Diagnostic) error {
	switch extra := diag.Extra.(type) {
	case error:
		return extra
	case hs.FunctionCallDiagExtra:
		return extra.FunctionCallError()
	}
	return nil
}

func isFault(diag *hcl.Diagnostic) bool {
	var fault *Fault
	cause := Cause(diag)
	return errors.As(cause, &fault) || errors.Is(cause, values.ErrTooLarge)
}

// The nodes find their evaluation in HCL's context, under a name that cannot be written.
const evaluationName = "(evaluation)"

var evaluationType = cty.Capsule("evaluation", reflect.TypeFor[Evaluation]())

// Value evaluates an expression.
func (ev *Evaluation) Value(e *Expr) (cty.Value, hcl.Diagnostics) {
	switch root := e.root.(type) {
	case *hs.LiteralValueExpr:
		return root.Val, nil
	case *reference:
		return ev.Scope.Lookup(root.ref)
	}
	ctx := &hcl.EvalContext{Variables: map[string]cty.Value{evaluationName: cty.CapsuleVal(evaluationType, ev)}}
	ctx.Functions = make(map[string]function.Function, len(e.Calls))
	for _, call := range e.Calls {
		if f, ok := ev.Scope.Function(call.Name); ok {
			ctx.Functions[call.Name] = f
		}
	}
	v, diags := e.root.Value(ctx)
	if !diags.HasErrors() && !new(values.Size).Add(v) {
		diags = tooLarge(e.root)
	}
	if diags.HasErrors() {
		return cty.DynamicVal, diags
	}
	return v, nil
}

func evaluationOf(ctx *hcl.EvalContext) *Evaluation {
	for ctx.Parent() != nil {
		ctx = ctx.Parent()
	}
	return ctx.Variables[evaluationName].EncapsulatedValue().(*Evaluation)
}

func tooLarge(at hs.Expression) hcl.Diagnostics {
	diags := Errorf(at.Range(), "Value too large", "This cannot be worked out: %s.", values.ErrTooLarge)
	diags[0].Extra = values.ErrTooLarge
	return diags
}

func literal(v cty.Value, at hs.Expression) hs.Expression {
	return &hs.LiteralValueExpr{Val: v, SrcRange: at.Range()}
}

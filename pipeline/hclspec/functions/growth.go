package functions

import (
	"errors"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"

	"baton/pipeline/hclspec/syntax"
	"baton/pipeline/hclspec/values"
)

// growingFunctions can give far more than they are given, so their results are sized before they are built.
func growingFunctions() map[string]function.Function {
	return map[string]function.Function{
		"range":      define(cty.List(cty.Number), numberRange, &function.Parameter{Name: "bounds", Type: cty.Number}),
		"replace":    define(cty.String, replace, nil, stringParam("text"), stringParam("old"), stringParam("new")),
		"setproduct": guarded(stdlib.SetProductFunc, productSize),
		"format":     guarded(stdlib.FormatFunc, formatSize),
		"formatlist": guarded(stdlib.FormatListFunc, formatSize),
		"jsondecode": guarded(stdlib.JSONDecodeFunc, jsonDepth),
		"indent": guarded(stdlib.IndentFunc, func(args []cty.Value) error {
			spaces, _ := values.Float(args[0]) // arguments are finite
			return textSize(spaces * float64(strings.Count(args[1].AsString(), "\n")+1))
		}),
		"join": guarded(stdlib.JoinFunc, func(args []cty.Value) error {
			return textSize(float64(len(args[0].AsString())) * longest(args[1:]))
		}),
	}
}

// guarded calls f only with arguments that check accepts.
func guarded(f function.Function, check func(args []cty.Value) error) function.Function {
	return function.New(&function.Spec{
		Params: f.Params(), VarParam: f.VarParam(),
		Type: func(args []cty.Value) (cty.Type, error) {
			if len(args) > 0 && cty.TupleVal(args[:len(f.Params())]).IsWhollyKnown() {
				if err := check(args); err != nil {
					return cty.NilType, err
				}
			}
			return f.ReturnTypeForValues(args)
		},
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) { return f.Call(args) },
	})
}

func textSize(bytes float64) error {
	if bytes > values.MaxText {
		return values.ErrTooLarge
	}
	return nil
}

func count(v cty.Value) float64 {
	if !v.IsKnown() || v.IsNull() || !v.CanIterateElements() {
		return 1
	}
	return float64(v.LengthInt())
}

func longest(lists []cty.Value) float64 {
	most := 1.0
	for _, list := range lists {
		most = max(most, count(list))
	}
	return most
}

func productSize(args []cty.Value) error {
	size := float64(len(args))
	for _, arg := range args {
		size *= count(arg)
	}
	if size > values.MaxElements {
		return values.ErrTooLarge
	}
	return nil
}

var widths = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`%[-+# ]*(\d*)\.?(\d*)`) })

func formatSize(args []cty.Value) error {
	size := float64(len(args[0].AsString()))
	for _, match := range widths().FindAllStringSubmatch(args[0].AsString(), -1) {
		for _, digits := range match[1:] {
			width, _ := strconv.ParseFloat(digits, 64) // none is zero, and too many is infinite
			size += width
		}
	}
	return textSize(size * longest(args[1:]))
}

// jsonDepth holds JSON to the nesting of a definition: cty's decoder reads the text again at every level.
func jsonDepth(args []cty.Value) error {
	if _, diags := syntax.ScanJSON("", []byte(args[0].AsString())); diags != nil {
		return errors.New("the JSON is nested past the limit of " + strconv.Itoa(syntax.MaxNesting) + " levels")
	}
	return nil
}

// numberRange is Terraform's range, without its limit of 1024 numbers.
func numberRange(args []cty.Value) (cty.Value, error) {
	if len(args) == 1 {
		args = []cty.Value{cty.Zero, args[0]}
	}
	if len(args) == 2 {
		args = []cty.Value{args[0], args[1], cty.NumberIntVal(1)}
		if args[1].LessThan(args[0]).True() {
			args[2] = cty.NumberIntVal(-1)
		}
	}
	if len(args) != 3 || args[2].Equals(cty.Zero).True() {
		return cty.NilVal, errors.New("write range(END), range(START, END) or range(START, END, STEP), with a step other than 0")
	}
	steps, err := values.Float(args[1].Subtract(args[0]).Divide(args[2]))
	switch {
	case err != nil || steps > values.MaxElements:
		return cty.NilVal, values.ErrTooLarge
	case steps < 0:
		return cty.NilVal, errors.New("the step leads away from the end")
	case steps == 0:
		return cty.ListValEmpty(cty.Number), nil
	}
	numbers := make([]cty.Value, int(math.Ceil(steps)))
	for i := range numbers {
		numbers[i] = args[0].Add(args[2].Multiply(cty.NumberIntVal(int64(i))))
	}
	return cty.ListVal(numbers), nil
}

// replace takes old as a regular expression when it stands between slashes, as Terraform does.
func replace(args []cty.Value) (cty.Value, error) {
	text, old, replacement := args[0].AsString(), args[1].AsString(), args[2].AsString()
	if len(old) < 2 || old[0] != '/' || old[len(old)-1] != '/' {
		if err := textSize(float64(strings.Count(text, old)) * float64(len(replacement))); err != nil {
			return cty.NilVal, err
		}
		return cty.StringVal(strings.ReplaceAll(text, old, replacement)), nil
	}
	pattern, err := regexp.Compile(old[1 : len(old)-1])
	if err != nil {
		return cty.NilVal, err
	}
	if err := textSize(float64(len(pattern.FindAllStringIndex(text, -1))) * float64(len(replacement))); err != nil {
		return cty.NilVal, err
	}
	return cty.StringVal(pattern.ReplaceAllString(text, replacement)), nil
}

package functions

import (
	"errors"
	"fmt"
	"slices"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"

	"baton/pipeline/hclspec/values"
)

// collectionFunctions are those that cty lacks, or defines otherwise than Terraform.
func collectionFunctions() map[string]function.Function {
	return map[string]function.Function{
		"length":   function.New(&function.Spec{Params: []function.Parameter{anyParam("value")}, Type: function.StaticReturnType(cty.Number), Impl: length}),
		"sum":      fold(cty.Zero, cty.Value.Add),
		"alltrue":  fold(cty.True, cty.Value.And),
		"anytrue":  fold(cty.False, cty.Value.Or),
		"index":    define(cty.Number, index, nil, anyParam("list"), anyParam("value")),
		"distinct": define(cty.DynamicPseudoType, distinct, nil, anyParam("list")),
		"one":      define(cty.DynamicPseudoType, one, nil, anyParam("list")),
		"coalesce": define(cty.DynamicPseudoType, coalesce,
			&function.Parameter{Name: "values", Type: cty.DynamicPseudoType, AllowNull: true, AllowDynamicType: true}),
	}
}

func length(args []cty.Value, _ cty.Type) (cty.Value, error) {
	switch v := args[0]; {
	case v.Type() == cty.String:
		return stdlib.Strlen(v)
	case v.Type().IsSetType():
		return v.Length(), nil
	case v.CanIterateElements():
		return cty.NumberIntVal(int64(v.LengthInt())), nil
	default:
		return cty.NilVal, fmt.Errorf("%s has no length", values.Describe(v))
	}
}

func elements(list cty.Value) ([]cty.Value, error) {
	if !values.IsList(list.Type()) {
		return nil, fmt.Errorf("it takes a list, but this is %s", values.Describe(list))
	}
	return list.AsValueSlice(), nil
}

func fold(start cty.Value, step func(a, b cty.Value) cty.Value) function.Function {
	return define(start.Type(), func(args []cty.Value) (cty.Value, error) {
		list, err := elements(args[0])
		total := start
		for i, element := range list {
			converted, err := convert.Convert(element, start.Type())
			if err != nil || element.IsNull() {
				return cty.NilVal, fmt.Errorf("element %d is %s, not %s", i+1, values.Describe(element), values.Describe(start))
			}
			total = step(total, converted)
		}
		return total, err
	}, nil, anyParam("list"))
}

func index(args []cty.Value) (cty.Value, error) {
	list, err := elements(args[0])
	at := slices.IndexFunc(list, func(element cty.Value) bool { return element.Equals(args[1]).True() })
	if err == nil && at < 0 {
		err = errors.New("the value is not in the list")
	}
	return cty.NumberIntVal(int64(at)), err
}

// distinct tells elements apart by their spelling, where cty compares every pair.
func distinct(args []cty.Value) (cty.Value, error) {
	list, err := elements(args[0])
	var kept []cty.Value
	seen := map[string]bool{}
	for _, element := range list {
		if spelled := values.HCL(element); !seen[spelled] {
			seen[spelled], kept = true, append(kept, element)
		}
	}
	return cty.TupleVal(kept), err
}

func one(args []cty.Value) (cty.Value, error) {
	switch list, err := elements(args[0]); len(list) {
	case 0:
		return cty.NullVal(cty.DynamicPseudoType), err
	case 1:
		return list[0], nil
	default:
		return cty.NilVal, fmt.Errorf("the list has %d elements, not one or none", len(list))
	}
}

func coalesce(args []cty.Value) (cty.Value, error) {
	for _, arg := range args {
		if !arg.IsNull() && !arg.RawEquals(cty.StringVal("")) {
			return arg, nil
		}
	}
	return cty.NilVal, errors.New("every argument is null or empty")
}

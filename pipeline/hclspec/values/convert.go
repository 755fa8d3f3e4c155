package values

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"baton/pipeline/hclspec/schema"
	"baton/stages"
)

// Convert checks a value against an attribute's type and gives it in one form: a duration as a number of
// nanoseconds, a list as a tuple, a map as an object. Null stays null, and an unknown is checked as far as its type tells.
// The error completes the sentence "NAME takes TYPE, but ...".
func Convert(v cty.Value, to schema.Type) (cty.Value, error) {
	if v.IsNull() || v.Type() == cty.DynamicPseudoType {
		return v, nil
	}
	switch to {
	case schema.Bool:
		return primitive(v, cty.Bool)
	case schema.String:
		return toText(v)
	case schema.Number:
		return toNumber(v)
	case schema.Count:
		return whole(0, math.MaxInt32)(v)
	case schema.Positive:
		return whole(1, math.MaxInt32)(v)
	case schema.Duration:
		return toDuration(v, 1)
	case schema.Pause:
		return toDuration(v, 0)
	case schema.Freshness:
		if flag, err := primitive(v, cty.Bool); err == nil {
			return flag, nil
		}
		return toDuration(v, 1)
	case schema.Strings:
		return list(v, toText)
	case schema.Glob:
		return toGlob(v)
	case schema.Globs:
		return list(v, toGlob)
	case schema.EnvName:
		return text(checkEnvName)(v)
	case schema.EnvNames:
		return list(v, text(checkEnvName))
	case schema.Env:
		return object(v, checkEnvName, toText)
	case schema.ExitCodes:
		return list(v, whole(1, 255))
	case schema.Sizes:
		return object(v, nil, whole(1, math.MaxInt32))
	case schema.Object:
		return object(v, nil, func(v cty.Value) (cty.Value, error) { return v, nil })
	case schema.Paths, schema.Outputs:
		return toPaths(v)
	case schema.Findings:
		return list(v, toFinding)
	}
	return v, nil
}

type conversion func(cty.Value) (cty.Value, error)

func mismatch(v cty.Value) (cty.Value, error) {
	return cty.DynamicVal, errors.New("this is " + Describe(v))
}

func primitive(v cty.Value, to cty.Type) (cty.Value, error) {
	converted, err := convert.Convert(v, to)
	if err != nil {
		return mismatch(v)
	}
	return converted, nil
}

func toText(v cty.Value) (cty.Value, error) {
	rounded, err := Round(v)
	if err != nil {
		return cty.DynamicVal, err
	}
	return primitive(rounded, cty.String)
}

// text converts to a string that check accepts.
func text(check func(string) error) conversion {
	return func(v cty.Value) (cty.Value, error) {
		v, err := toText(v)
		if err != nil || !v.IsKnown() {
			return v, err
		}
		return v, check(v.AsString())
	}
}

func toGlob(v cty.Value) (cty.Value, error) {
	return text(func(pattern string) error {
		if !doublestar.ValidatePattern(pattern) {
			return fmt.Errorf(`%q has an unclosed [ or {; write \\ before one that is part of a name`, pattern)
		}
		return nil
	})(v)
}

func checkEnvName(name string) error {
	for i, r := range name {
		if r != '_' && (r < 'A' || r > 'Z') && (r < 'a' || r > 'z') && (i == 0 || r < '0' || r > '9') {
			return errors.New("a name may hold only letters, digits and _, and may not start with a digit")
		}
	}
	switch name {
	case "":
		return errors.New("a name is empty")
	case "BATON_TELL", "BATON_FEEDBACK", "BATON_SCRATCH", "BATON_SUMMARY":
		return fmt.Errorf("baton sets %s itself; choose another name", name)
	}
	return nil
}

// toNumber also takes a number as a command prints it, with space around it.
func toNumber(v cty.Value) (cty.Value, error) {
	if v.Type() == cty.String && v.IsKnown() {
		number, err := cty.ParseNumberVal(strings.TrimSpace(v.AsString()))
		if err != nil {
			return cty.DynamicVal, fmt.Errorf("this is the text %.60q", v.AsString())
		}
		v = number
	}
	v, err := primitive(v, cty.Number)
	if err != nil {
		return v, err
	}
	return Round(v)
}

func whole(least, most float64) conversion {
	return func(v cty.Value) (cty.Value, error) {
		v, err := toNumber(v)
		if err != nil || !v.IsKnown() {
			return v, err
		}
		if f, _ := Float(v); !IsWhole(v) || f < least || f > most {
			return v, errors.New("this is " + HCL(v))
		}
		return v, nil
	}
}

func toDuration(v cty.Value, least time.Duration) (cty.Value, error) {
	switch {
	case v.Type() == cty.Number && v.IsKnown():
		return v, fmt.Errorf(`this number has no unit; write "%ss" for seconds`, HCL(v))
	case v.Type() != cty.String:
		return mismatch(v)
	case !v.IsKnown():
		return cty.UnknownVal(cty.Number), nil
	}
	duration, ok := stages.ParseDuration(v.AsString())
	if !ok || duration < least {
		return v, fmt.Errorf("this is %q; write a positive number and one of the units ms, s, m, h, d", v.AsString())
	}
	return cty.NumberIntVal(int64(duration)), nil
}

func toPaths(v cty.Value) (cty.Value, error) {
	switch {
	case IsList(v.Type()):
		return list(v, toText)
	case IsMap(v.Type()):
		return object(v, nil, toText)
	}
	return toText(v)
}

// list converts each element and leaves out nulls. cty's own conversion of a tuple takes quadratic time.
func list(v cty.Value, each conversion) (cty.Value, error) {
	if !IsList(v.Type()) {
		return v, fmt.Errorf("this is %s; a list is written in [ ]", Describe(v))
	}
	if !v.IsKnown() {
		var err error
		if v.Type().IsCollectionType() {
			_, err = each(cty.UnknownVal(v.Type().ElementType()))
		}
		return v, err
	}
	var elements []cty.Value
	for i, element := range v.AsValueSlice() {
		if element.IsNull() {
			continue
		}
		converted, err := each(element)
		if err != nil {
			return v, fmt.Errorf("at element %d %w", i+1, err)
		}
		elements = append(elements, converted)
	}
	return cty.TupleVal(elements), nil
}

func object(v cty.Value, checkKey func(string) error, each conversion) (cty.Value, error) {
	if !IsMap(v.Type()) {
		return v, fmt.Errorf("this is %s; write { NAME = VALUE }", Describe(v))
	}
	if !v.IsKnown() {
		return v, nil
	}
	elements := map[string]cty.Value{}
	for it := v.ElementIterator(); it.Next(); {
		key, element := it.Element()
		var err error
		if checkKey != nil {
			err = checkKey(key.AsString())
		}
		if err == nil && !element.IsNull() {
			element, err = each(element)
		}
		if err != nil {
			return v, fmt.Errorf("at %q %w", key.AsString(), err)
		}
		elements[key.AsString()] = element
	}
	return cty.ObjectVal(elements), nil
}

// Collect turns a tuple or object whose elements have one type into a list or map, and leaves any other value as it is.
// It spares cty's own conversion, which takes quadratic time to find that type.
func Collect(v cty.Value) cty.Value {
	if t := v.Type(); !v.IsKnown() || v.IsNull() || !t.IsTupleType() && !t.IsObjectType() || v.LengthInt() == 0 {
		return v
	}
	elements := v.AsValueSlice()
	if slices.ContainsFunc(elements, func(element cty.Value) bool { return !element.Type().Equals(elements[0].Type()) }) {
		return v
	}
	if v.Type().IsObjectType() {
		return cty.MapVal(v.AsValueMap())
	}
	return cty.ListVal(elements)
}

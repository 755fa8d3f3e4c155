// Package values spells, converts and bounds the values of expressions.
package values

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// exactBits is the size up to which a whole number keeps all its digits, so that a long identifier is never rounded.
const exactBits = 128

var errNotFinite = errors.New("the number is infinite or too large; check for a division by zero")

// Float gives the nearest float64.
func Float(number cty.Value) (float64, error) {
	f, _ := number.AsBigFloat().Float64()
	if math.IsInf(f, 0) {
		return 0, errNotFinite
	}
	return f, nil
}

// IsWhole reports whether a number has no fraction and is kept exactly.
func IsWhole(number cty.Value) bool {
	exact := number.AsBigFloat()
	return exact.IsInt() && exact.MantExp(nil) <= exactBits
}

// Text spells a known string, number or bool. A number takes float64's shortest form, with no exponent.
func Text(v cty.Value) (string, error) {
	switch {
	case v.IsNull():
	case v.Type() == cty.String:
		return v.AsString(), nil
	case v.Type() == cty.Bool:
		return strconv.FormatBool(v.True()), nil
	case v.Type() == cty.Number && IsWhole(v):
		whole, _ := v.AsBigFloat().Int(nil)
		return whole.String(), nil
	case v.Type() == cty.Number:
		f, err := Float(v)
		return strconv.FormatFloat(f, 'f', -1, 64), err
	}
	return "", fmt.Errorf("%s cannot be used as text", Describe(v))
}

// Round turns a number into the one that its Text spells, and leaves any other value as it is.
// Arithmetic is done at 512 bits, where 0.1 + 0.2 is not quite 0.3.
func Round(v cty.Value) (cty.Value, error) {
	if v.Type() != cty.Number || !v.IsKnown() || v.IsNull() || IsWhole(v) {
		return v, nil
	}
	text, err := Text(v)
	if err != nil {
		return cty.UnknownVal(cty.Number), err
	}
	return cty.ParseNumberVal(text)
}

// RoundAll rounds every number within v.
func RoundAll(v cty.Value) (cty.Value, error) {
	return cty.Transform(v, func(_ cty.Path, part cty.Value) (cty.Value, error) { return Round(part) })
}

// IsList reports whether t is a list, a tuple or a set.
func IsList(t cty.Type) bool { return t.IsListType() || t.IsTupleType() || t.IsSetType() }

// IsMap reports whether t is a map or an object.
func IsMap(t cty.Type) bool { return t.IsMapType() || t.IsObjectType() }

// Describe names the kind of a value for a message. It leaves out the value, which may be a secret.
func Describe(v cty.Value) string {
	switch t := v.Type(); {
	case v.IsNull():
		return "null"
	case IsList(t):
		return "a list"
	case IsMap(t):
		return "an object"
	default:
		return "a " + t.FriendlyName()
	}
}

// HCL spells a value on one line, as it would be written in a definition.
func HCL(v cty.Value) string {
	var parts []string
	switch t := v.Type(); {
	case !v.IsKnown():
		return "(unknown)"
	case v.IsNull():
		return "null"
	case t == cty.String:
		return quote(v.AsString())
	case IsList(t):
		for _, element := range v.AsValueSlice() {
			parts = append(parts, HCL(element))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case IsMap(t):
		elements := v.AsValueMap()
		if len(elements) == 0 {
			return "{}"
		}
		for _, key := range slices.Sorted(maps.Keys(elements)) {
			written := key
			if key == "for" || !hclsyntax.ValidIdentifier(key) {
				written = quote(key)
			}
			parts = append(parts, written+" = "+HCL(elements[key]))
		}
		return "{ " + strings.Join(parts, ", ") + " }"
	}
	text, err := Text(v)
	if err != nil {
		return "(infinite)"
	}
	return text
}

func quote(text string) string {
	quoted := []byte{'"'}
	for i, r := range text {
		switch {
		case strings.ContainsRune("\"\\\n\r\t", r):
			escaped := strconv.Quote(string(r))
			quoted = append(quoted, escaped[1:len(escaped)-1]...)
		case r < ' ' || r == 0x7f:
			quoted = fmt.Appendf(quoted, `\u%04x`, r)
		case (r == '$' || r == '%') && strings.HasPrefix(text[i+1:], "{"):
			quoted = append(quoted, byte(r), byte(r))
		default:
			quoted = append(quoted, string(r)...)
		}
	}
	return string(append(quoted, '"'))
}

// Int unpacks a known whole number.
func Int(v cty.Value) int64 {
	n, _ := v.AsBigFloat().Int64()
	return n
}

// StringList packs strings as a list.
func StringList(texts []string) cty.Value {
	if len(texts) == 0 {
		return cty.ListValEmpty(cty.String)
	}
	list := make([]cty.Value, len(texts))
	for i, text := range texts {
		list[i] = cty.StringVal(text)
	}
	return cty.ListVal(list)
}

// Number is the number that f's shortest form spells, which is not f itself at 512 bits. f is not NaN.
func Number(f float64) cty.Value {
	return cty.MustParseNumberVal(strconv.FormatFloat(f, 'g', -1, 64))
}

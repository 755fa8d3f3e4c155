package values

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"baton/contracts"
	"baton/pipeline/hclspec/suggest"
)

var findingFields = []string{"message", "file", "line", "kind", "expected", "actual"}

// toFinding converts a string, or an object with a message, to an object of a finding's fields.
func toFinding(v cty.Value) (cty.Value, error) {
	switch {
	case !v.IsKnown() && v.Type().IsObjectType():
		fields := map[string]cty.Value{}
		for name, t := range v.Type().AttributeTypes() {
			fields[name] = cty.UnknownVal(t)
		}
		v = cty.ObjectVal(fields)
	case !v.IsKnown():
		return v, nil
	case !IsMap(v.Type()):
		message, err := toText(v)
		return cty.ObjectVal(map[string]cty.Value{"message": message}), err
	}
	fields := map[string]cty.Value{}
	for it := v.ElementIterator(); it.Next(); {
		key, field := it.Element()
		name, convert := key.AsString(), conversion(toText)
		switch {
		case !slices.Contains(findingFields, name):
			return v, fmt.Errorf("a finding has no field %q.%s", name, suggest.Hint(name, "", findingFields))
		case field.IsNull():
			continue
		case name == "line":
			convert = whole(0, math.MaxInt32)
		}
		var err error
		if fields[name], err = convert(field); err != nil {
			return v, fmt.Errorf("for %s %w", name, err)
		}
	}
	if _, ok := fields["message"]; !ok {
		return v, errors.New("the object has no message")
	}
	return cty.ObjectVal(fields), nil
}

// Findings unpacks a known value that was converted to schema.Findings.
func Findings(v cty.Value) []contracts.Finding {
	var findings []contracts.Finding
	for _, element := range v.AsValueSlice() {
		fields := element.AsValueMap()
		text := func(name string) string {
			if field, ok := fields[name]; ok {
				return field.AsString()
			}
			return ""
		}
		finding := contracts.Finding{Message: text("message"), File: text("file"), Kind: text("kind"), Expected: text("expected"), Actual: text("actual")}
		if line, ok := fields["line"]; ok {
			finding.Line = int(Int(line))
		}
		findings = append(findings, finding)
	}
	return findings
}

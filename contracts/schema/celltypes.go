package schema

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// cellTypes are the JSON types that a schema mentions for a column.
type cellTypes struct{ null, number, boolean, nested, text bool }

func columnTypes(row *jsonschema.Schema, name string) cellTypes {
	var types cellTypes
	bounded := false
	for _, rowPart := range parts(row, true) {
		for _, column := range propertySchemas(rowPart, name) {
			for _, part := range parts(column, true) {
				types.addStated(part)
				bounded = bounded || part.Minimum != nil || part.Maximum != nil || part.MultipleOf != nil ||
					part.ExclusiveMinimum != nil || part.ExclusiveMaximum != nil
			}
		}
	}
	// A bound says nothing about text, so with no type stated it would never be checked.
	types.number = types.number || bounded && !types.text
	return types
}

func (t *cellTypes) addStated(s *jsonschema.Schema) {
	if s.Types != nil {
		for _, name := range s.Types.ToStrings() {
			t.null = t.null || name == "null"
			t.number = t.number || name == "number" || name == "integer"
			t.boolean = t.boolean || name == "boolean"
			t.nested = t.nested || name == "array" || name == "object"
			t.text = t.text || name == "string"
		}
	}
	if s.Const != nil {
		t.addTypeOf(*s.Const)
	}
	if s.Enum != nil {
		for _, value := range s.Enum.Values {
			t.addTypeOf(value)
		}
	}
}

func (t *cellTypes) addTypeOf(value any) {
	switch value.(type) {
	case nil:
		t.null = true
	case json.Number:
		t.number = true
	case bool:
		t.boolean = true
	case string:
		t.text = true
	default:
		t.nested = true
	}
}

func propertySchemas(s *jsonschema.Schema, name string) []*jsonschema.Schema {
	var schemas []*jsonschema.Schema
	if property := s.Properties[name]; property != nil {
		schemas = append(schemas, property)
	}
	for pattern, property := range s.PatternProperties {
		if pattern.MatchString(name) {
			schemas = append(schemas, property)
		}
	}
	if len(schemas) > 0 {
		return schemas
	}
	additional, _ := s.AdditionalProperties.(*jsonschema.Schema)
	return []*jsonschema.Schema{additional, s.UnevaluatedProperties}
}

// parts lists s and the schemas that always apply to the same value and, with conditional, those that may.
func parts(s *jsonschema.Schema, conditional bool) []*jsonschema.Schema {
	var all []*jsonschema.Schema
	for queue := []*jsonschema.Schema{s}; len(queue) > 0; queue = queue[1:] {
		part := queue[0]
		if part == nil || slices.Contains(all, part) {
			continue
		}
		all = append(all, part)
		queue = append(append(queue, part.Ref), part.AllOf...)
		if conditional {
			queue = slices.Concat(queue, part.AnyOf, part.OneOf, slices.Collect(maps.Values(part.DependentSchemas)))
			queue = append(queue, part.If, part.Then, part.Else, part.Not)
		}
	}
	return all
}

package schema

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Keywords, by what their value is.
const (
	schemaKeywords = "additionalItems additionalProperties allOf anyOf contains contentSchema else if items not oneOf " +
		"prefixItems propertyNames then unevaluatedItems unevaluatedProperties" // a schema, or a list of them
	mapKeywords  = "$defs definitions dependencies dependentSchemas patternProperties properties" // schemas by name
	ruleKeywords = "$dynamicRef $recursiveRef $ref const contentEncoding contentMediaType dependentRequired enum " +
		"exclusiveMaximum exclusiveMinimum format maxContains maxItems maxLength maxProperties maximum minContains " +
		"minItems minLength minProperties minimum multipleOf pattern required type uniqueItems"
	// These make no rule.
	noteKeywords = "$anchor $comment $defs $dynamicAnchor $id $recursiveAnchor $schema $vocabulary default definitions " +
		"deprecated description discriminator example examples id markdownDescription readOnly title writeOnly"
	// The validator passes over these in a schema of draft 7 or older.
	newKeywords = "$dynamicRef $recursiveRef contentSchema dependentRequired dependentSchemas maxContains minContains " +
		"prefixItems unevaluatedItems unevaluatedProperties"
	formats = "date date-time duration email hostname ipv4 ipv6 iri iri-reference json-pointer period regex " +
		"relative-json-pointer semver time uri uri-reference uri-template uuid"
)

func among(word, words string) bool { return slices.Contains(strings.Fields(words), word) }

func isNote(keyword string) bool {
	return among(keyword, noteKeywords) || strings.HasPrefix(keyword, "x-")
}

// vet finds what JSON Schema would silently pass over, and references that leave the file.
func vet(doc any, faults *report) {
	v := vetter{faults: faults}
	if root, ok := doc.(map[string]any); ok {
		dialect, _ := root["$schema"].(string)
		v.id, _ = root["$id"].(string)
		v.oldDraft = strings.Contains(dialect, "/draft-0")
	}
	v.schema(doc, nil)
}

type vetter struct {
	faults   *report
	id       string
	oldDraft bool
}

func (v vetter) schema(value any, path []string) {
	switch value := value.(type) {
	case []any:
		for i, each := range value {
			v.schema(each, append(path, strconv.Itoa(i)))
		}
	case map[string]any:
		for _, keyword := range slices.Sorted(maps.Keys(value)) {
			here := append(slices.Clone(path), keyword)
			if problem := v.problem(value, keyword); problem != "" {
				v.faults.addAt(violation{path: here, message: problem}, 0)
			} else if among(keyword, schemaKeywords) {
				v.schema(value[keyword], here)
			} else if named, ok := value[keyword].(map[string]any); ok && among(keyword, mapKeywords) {
				for _, name := range slices.Sorted(maps.Keys(named)) {
					v.schema(named[name], append(here, name))
				}
			}
		}
	}
}

func (v vetter) problem(schema map[string]any, keyword string) string {
	text, isText := schema[keyword].(string)
	target, _, _ := strings.Cut(text, "#")
	switch {
	case keyword == "$schema" && isText && !strings.Contains(text, "://json-schema.org/"):
		return fmt.Sprintf(`%q is not a draft of JSON Schema; write "https://json-schema.org/draft/2020-12/schema", or leave it out`, text)
	case isNote(keyword):
	case !among(keyword, schemaKeywords) && !among(keyword, mapKeywords) && !among(keyword, ruleKeywords):
		return fmt.Sprintf(`%q is not a keyword of JSON Schema, so nothing would check it; correct it, or start it with "x-" if it is a note`, keyword)
	case strings.HasSuffix(strings.ToLower(keyword), "ref") && target != "" && target != strings.TrimSuffix(v.id, "#"):
		return fmt.Sprintf(`%q is outside this file, where a change would go unnoticed; copy it under "$defs" and refer to "#/$defs/NAME"`, text)
	case keyword == "format" && isText && !among(text, formats):
		return fmt.Sprintf(`the format %q cannot be checked; use "pattern", or one of: %s`, text, strings.ReplaceAll(formats, " ", ", "))
	case v.oldDraft && (among(keyword, newKeywords) || keyword != "$ref" && schema["$ref"] != nil):
		return fmt.Sprintf(`the draft named in "$schema" ignores %q here; name draft 2020-12, or leave "$schema" out`, keyword)
	case keyword == "additionalItems" && !isList(schema["items"]), (keyword == "then" || keyword == "else") && schema["if"] == nil:
		return fmt.Sprintf(`%q has no effect here: "then" and "else" need "if", and "additionalItems" needs a list in "items"`, keyword)
	}
	return ""
}

func isList(value any) bool {
	_, ok := value.([]any)
	return ok
}

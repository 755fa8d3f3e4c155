package functions

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/gocty"

	"baton/gates/measure"
)

// IsMeasure reports whether a function is a measure, which only a run can take.
func IsMeasure(name string) bool {
	_, ok := measures()[name]
	return ok
}

type measureFunction struct {
	measure.Measure
	result cty.Type
}

var measures = sync.OnceValue(func() map[string]measureFunction {
	table := map[string]measureFunction{}
	for _, m := range measure.All() {
		result, err := gocty.ImpliedType(m.Result)
		if err != nil {
			panic(fmt.Sprintf("the result of the measure %s has no type in the language: %v", m.Name, err))
		}
		table[m.Name] = measureFunction{m, result}
	}
	return table
})

func (m measureFunction) bind(host Host) function.Function {
	params := make([]function.Parameter, len(m.Params))
	for i, name := range m.Params {
		params[i] = stringParam(name)
	}
	taken := map[string]cty.Value{} // a loop may ask for the same measure at every step
	return asks(m.result, func(host Host, args []cty.Value) (cty.Value, error) {
		files, paths := make([]measure.File, len(args)), make([]string, len(args))
		for i, arg := range args {
			var err error
			paths[i] = arg.AsString()
			if files[i], err = host.Open(paths[i]); err != nil {
				return cty.NilVal, err
			}
		}
		key := strings.Join(paths, "\x00")
		if v, ok := taken[key]; ok {
			return v, nil
		}
		v, err := m.take(host, files)
		if err == nil {
			taken[key] = v
		}
		return v, err
	}, nil, params...)(host)
}

func (m measureFunction) take(host Host, files []measure.File) (cty.Value, error) {
	result, fields, err := host.Measure(m.Name, files)
	if err != nil {
		return cty.NilVal, err
	}
	var decoded any
	decoder := json.NewDecoder(bytes.NewReader(result))
	decoder.UseNumber() // a figure must equal the same digits written in a definition
	if err := decoder.Decode(&decoded); err != nil {
		return cty.NilVal, err
	}
	if !m.result.IsObjectType() {
		fields = nil
	}
	return fromJSON(decoded, m.result, fields), nil
}

// fromJSON gives decoded JSON the type t, with zero for what it omits. A field that was not
// asked for may not have been worked out, so it is unknown and can never pass for zero.
func fromJSON(decoded any, t cty.Type, fields []string) cty.Value {
	members, _ := decoded.(map[string]any)
	converted := map[string]cty.Value{}
	switch {
	case t == cty.String:
		text, _ := decoded.(string)
		return cty.StringVal(text)
	case t == cty.Bool:
		return cty.BoolVal(decoded == true)
	case t == cty.Number:
		if digits, ok := decoded.(json.Number); ok {
			return cty.MustParseNumberVal(digits.String())
		}
		return cty.Zero
	case t.IsObjectType():
		for name, fieldType := range t.AttributeTypes() {
			converted[name] = cty.UnknownVal(fieldType)
			if fields == nil || slices.Contains(fields, name) {
				converted[name] = fromJSON(members[name], fieldType, fields)
			}
		}
		return cty.ObjectVal(converted)
	case t.IsMapType():
		if len(members) == 0 {
			return cty.MapValEmpty(t.ElementType())
		}
		for key, member := range members {
			converted[key] = fromJSON(member, t.ElementType(), fields)
		}
		return cty.MapVal(converted)
	}
	items, _ := decoded.([]any)
	if len(items) == 0 {
		return cty.ListValEmpty(t.ElementType())
	}
	list := make([]cty.Value, len(items))
	for i, item := range items {
		list[i] = fromJSON(item, t.ElementType(), fields)
	}
	return cty.ListVal(list)
}

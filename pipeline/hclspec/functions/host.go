package functions

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"baton/gates/measure"
	"baton/pipeline/hclspec/expr"
	"baton/pipeline/hclspec/schema"
	"baton/pipeline/hclspec/suggest"
	"baton/pipeline/hclspec/syntax"
	"baton/pipeline/hclspec/values"
)

// Host is the world outside an expression.
type Host interface {
	// Open finds the file that a path stands for, and notes that it was read.
	Open(path string) (measure.File, error)
	Exists(path string) (bool, error)
	// Glob lists the files that match, less those that were modified within minAge.
	Glob(pattern string, minAge time.Duration) ([]string, error)
	// Env gives an environment variable. One that is required and not set is an error.
	Env(name string, required bool) (value string, set bool, err error)
	// Measure takes a measure, and lists the fields that were asked for: nil for all.
	Measure(name string, files []measure.File) (result json.RawMessage, fields []string, err error)
}

// ErrUnknown is a Host's answer to what only a run can tell.
var ErrUnknown = errors.New("only a run can tell")

var hosted = sync.OnceValue(func() map[string]func(Host) function.Function {
	optional := &function.Parameter{Name: "default", Type: cty.String, AllowNull: true}
	return map[string]func(Host) function.Function{
		"file":         asks(cty.String, file, nil, stringParam("path")),
		"fileexists":   asks(cty.Bool, fileExists, nil, stringParam("path")),
		"fileset":      asks(cty.List(cty.String), fileSet, &function.Parameter{Name: "min_age", Type: cty.DynamicPseudoType, AllowDynamicType: true}, stringParam("glob")),
		"templatefile": asks(cty.String, templateFile, nil, stringParam("path"), anyParam("vars")),
		"env":          asks(cty.String, env, optional, stringParam("name")),
	}
})

func asks(result cty.Type, impl func(Host, []cty.Value) (cty.Value, error), rest *function.Parameter, params ...function.Parameter) func(Host) function.Function {
	for i := range params {
		params[i].AllowDynamicType = true // so that the result has its type even when an argument has none yet
	}
	return func(host Host) function.Function {
		return function.New(&function.Spec{
			Params: params, VarParam: rest, Type: function.StaticReturnType(result),
			Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
				v, err := impl(host, args)
				if errors.Is(err, ErrUnknown) {
					return cty.UnknownVal(result), nil
				}
				return v, err
			},
		})
	}
}

func read(host Host, path cty.Value) (label string, text []byte, err error) {
	source, err := host.Open(path.AsString())
	if err != nil {
		return "", nil, err
	}
	text, err = syntax.Read(source.Path)
	if pathError := (*fs.PathError)(nil); errors.As(err, &pathError) {
		err = pathError.Err
	}
	if err == nil && !utf8.Valid(text) {
		err = errors.New("it is not UTF-8 text")
	}
	if err != nil {
		return "", nil, fmt.Errorf("cannot read %s: %w", source.Label, err)
	}
	return source.Label, text, nil
}

func file(host Host, args []cty.Value) (cty.Value, error) {
	_, text, err := read(host, args[0])
	return cty.StringVal(string(text)), err
}

func fileExists(host Host, args []cty.Value) (cty.Value, error) {
	exists, err := host.Exists(args[0].AsString())
	return cty.BoolVal(exists), err
}

func fileSet(host Host, args []cty.Value) (cty.Value, error) {
	if _, err := values.Convert(args[0], schema.Glob); err != nil {
		return cty.NilVal, err
	}
	var minAge time.Duration
	if len(args) > 1 {
		age, err := values.Convert(args[1], schema.Pause)
		if err != nil {
			return cty.NilVal, fmt.Errorf(`it takes one glob with the folder in it, and then a least age, as in fileset("clips/*.mp4", "5m"), but %w`, err)
		}
		minAge = time.Duration(values.Int(age))
	}
	paths, err := host.Glob(args[0].AsString(), minAge)
	return values.StringList(paths), err
}

func env(host Host, args []cty.Value) (cty.Value, error) {
	if len(args) > 2 {
		return cty.NilVal, errors.New("write env(NAME) or env(NAME, DEFAULT)")
	}
	value, set, err := host.Env(args[0].AsString(), len(args) == 1)
	if err == nil && !set {
		return args[1], nil
	}
	return cty.StringVal(value), err
}

func templateFile(host Host, args []cty.Value) (cty.Value, error) {
	if !values.IsMap(args[1].Type()) {
		return cty.NilVal, function.NewArgErrorf(1, "it takes an object such as { name = var.name }, but this is %s", values.Describe(args[1]))
	}
	label, text, err := read(host, args[0])
	if err != nil {
		return cty.NilVal, err
	}
	parsed, diags := syntax.Template(label, text)
	if diags.HasErrors() {
		return cty.NilVal, diags[0]
	}
	template, diags := expr.CompileTemplate(parsed)
	if diags.HasErrors() {
		return cty.NilVal, diags[0]
	}
	v, diags := (&expr.Evaluation{Scope: templateScope(args[1].AsValueMap())}).Value(template)
	switch {
	case diags.HasErrors():
		return cty.NilVal, diags[0]
	case !v.IsKnown():
		return cty.NilVal, ErrUnknown
	}
	rendered, err := values.Text(v)
	return cty.StringVal(rendered), err
}

// templateScope holds what a template file is given. It has no function that looks outside, so a template cannot include itself.
type templateScope map[string]cty.Value

func (s templateScope) Lookup(ref expr.Ref) (cty.Value, hcl.Diagnostics) {
	v, ok := s[ref.Root]
	if !ok {
		return cty.DynamicVal, expr.Errorf(ref.Range, "Unknown name", "The template is not given %q.%s", ref.Root, suggest.Hint(ref.Root, "", slices.Collect(maps.Keys(s))))
	}
	var diags hcl.Diagnostics
	for _, name := range []string{ref.Name, ref.Field} {
		if name != "" && diags == nil {
			v, diags = hcl.GetAttr(v, name, &ref.Range)
		}
	}
	return v, diags
}

func (s templateScope) Function(name string) (function.Function, bool) {
	f, ok := pure()[name]
	return f, ok
}

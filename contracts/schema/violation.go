package schema

import (
	"cmp"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"baton/contracts/textfile"
)

// violation is one rule that a value breaks.
type violation struct {
	path    []string
	keyword string
	message string
	missing string // the property, for the keyword required
}

// violations flattens the validator's tree of errors, in an order that is the same every time.
func violations(err error) []violation {
	if err == nil {
		return nil
	}
	tree, ok := errors.AsType[*jsonschema.ValidationError](err)
	if !ok {
		return []violation{{message: err.Error()}}
	}
	all := flatten(tree)
	slices.SortFunc(all, func(a, b violation) int {
		return cmp.Or(slices.CompareFunc(a.path, b.path, compareSteps), cmp.Compare(a.message, b.message))
	})
	return slices.CompactFunc(all, func(a, b violation) bool { return a.message == b.message && slices.Equal(a.path, b.path) })
}

// compareSteps puts item 9 before item 10.
func compareSteps(a, b string) int { return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b)) }

func flatten(e *jsonschema.ValidationError) []violation {
	v := violation{path: e.InstanceLocation}
	if keywords := e.ErrorKind.KeywordPath(); len(keywords) > 0 {
		v.keyword = keywords[0]
	}
	var all []violation
	switch k := e.ErrorKind.(type) {
	case *kind.Schema, *kind.Group, *kind.Reference, *kind.AllOf:
		for _, cause := range e.Causes {
			all = append(all, flatten(cause)...)
		}
		return all
	case *kind.Required:
		for _, name := range k.Missing {
			v.missing, v.message = name, fmt.Sprintf("%q is required and missing", name)
			all = append(all, v)
		}
		return all
	case *kind.AnyOf, *kind.OneOf:
		if len(e.Causes) > 0 {
			v.message = "fits none of the choices: " + describeChoices(e)
			return []violation{v}
		}
	}
	v.message = describe(e.ErrorKind)
	return []violation{v}
}

func describeChoices(e *jsonschema.ValidationError) string {
	const shown = 4
	var reasons []string
	for _, choice := range e.Causes[:min(len(e.Causes), shown)] {
		first := violations(choice)[0]
		if len(first.path) > len(e.InstanceLocation) {
			first.message = fmt.Sprintf("at %s: %s", pointerTo(first.path), first.message)
		}
		reasons = append(reasons, first.message)
	}
	if len(e.Causes) > shown {
		reasons = append(reasons, "…")
	}
	return strings.Join(reasons, "; ")
}

// describe rewords the library's messages where they leave out the value, round it or quote all of it.
func describe(k jsonschema.ErrorKind) string {
	switch k := k.(type) {
	case *kind.Minimum:
		return fmt.Sprintf("%s is below the minimum of %s", decimal(k.Got), decimal(k.Want))
	case *kind.Maximum:
		return fmt.Sprintf("%s is above the maximum of %s", decimal(k.Got), decimal(k.Want))
	case *kind.ExclusiveMinimum:
		return fmt.Sprintf("%s must be above %s", decimal(k.Got), decimal(k.Want))
	case *kind.ExclusiveMaximum:
		return fmt.Sprintf("%s must be below %s", decimal(k.Got), decimal(k.Want))
	case *kind.MultipleOf:
		return fmt.Sprintf("%s is not a multiple of %s", decimal(k.Got), decimal(k.Want))
	case *kind.Pattern:
		return fmt.Sprintf("%s does not match the pattern %s", textfile.Quote(k.Got), k.Want)
	case *kind.Format:
		return fmt.Sprintf("%s is not a valid %s", textfile.Quote(fmt.Sprint(k.Got)), k.Want)
	case *kind.FalseSchema:
		return "is not allowed"
	case *kind.AdditionalProperties:
		slices.Sort(k.Properties)
	}
	text := k.LocalizedString(message.NewPrinter(language.English))
	if enum, ok := k.(*kind.Enum); ok {
		if got, ok := enum.Got.(string); ok {
			text = fmt.Sprintf("got %s, but the %s", textfile.Quote(got), text)
		}
	}
	return fmt.Sprintf("%.400s", strings.ReplaceAll(text, address, ""))
}

func decimal(r *big.Rat) string {
	const longest = 40
	if digits, exact := r.FloatPrec(); exact && digits < longest && r.Num().BitLen() < 4*longest {
		return r.FloatString(digits)
	}
	nearest, _ := r.Float64()
	return strconv.FormatFloat(nearest, 'g', -1, 64)
}

func pointerTo(path []string) string {
	var pointer jsontext.Pointer
	for _, step := range path {
		pointer = pointer.AppendToken(step)
	}
	return string(pointer)
}

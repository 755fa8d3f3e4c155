package hclspec

import (
	"strings"

	"github.com/zclconf/go-cty/cty"

	"baton/pipeline/hclspec/values"
	"baton/stages/secrets"
)

// hide notes the strings in v that go by a name like a key, token or password: its own, or that of a field.
func (l *loader) hide(name string, v cty.Value) {
	switch {
	case !v.IsKnown() || v.IsNull():
	case secrets.LooksSecret(name):
		for _, text := range textsOf(v) {
			if quoted := values.HCL(cty.StringVal(text)); text != "" {
				l.def.Hidden = append(l.def.Hidden, text, quoted[1:len(quoted)-1]) // Variables and Params show it escaped
			}
		}
	case values.IsMap(v.Type()):
		for field, element := range v.AsValueMap() {
			l.hide(field, element)
		}
	case values.IsList(v.Type()):
		for _, element := range v.AsValueSlice() {
			l.hide("", element)
		}
	}
}

// shortestMasked keeps a value such as sort_key = "id" from blotting out words of a message.
const shortestMasked = 6

// maskDiagnostics is needed because a load that fails gives the caller no Hidden to mask with.
func (l *loader) maskDiagnostics() {
	for _, diag := range l.diags {
		for _, text := range l.def.Hidden {
			if len(text) >= shortestMasked {
				diag.Detail = strings.ReplaceAll(diag.Detail, text, "***")
			}
		}
	}
}

func (l *loader) hideSighting(s sighting) {
	if s.env != "" {
		l.hide(s.env, cty.StringVal(s.answer))
	}
}

package script

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// assignment walks NAME=VALUE, NAME[INDEX]=VALUE or NAME=(...), and returns the flow of a VALUE.
func (a *analysis) assignment(as *syntax.Assign, s scope) *flow {
	name := as.Name.Value
	if as.Index != nil || as.Array != nil {
		a.attributes[name] += "a"
	}
	a.subscript(name, as.Index, s)
	if as.Array != nil {
		var elements []word
		for _, element := range as.Array.Elems {
			a.subscript(name, element.Index, s)
			if element.Index == nil {
				elements = append(elements, a.field(element.Value, s))
			} else if element.Value != nil {
				elements = append(elements, a.word(element.Value, bare, s))
			}
		}
		if as.Append {
			a.variable(name).receive(linked(laterWord, flowOf(elements)))
		} else {
			a.variable(name).receive(series(elements))
		}
	}
	if as.Value == nil {
		return nil
	}
	s.numeric = strings.Contains(a.attributes[name], "i")
	value := a.word(as.Value, bare, s)
	a.mention(value)
	a.variable(name).receive(value.flow)
	return value.flow
}

// subscript walks an index, which is arithmetic unless the array was declared associative.
func (a *analysis) subscript(array string, index syntax.ArithmExpr, s scope) {
	if strings.Contains(a.attributes[array], "A") && !s.numeric {
		a.operands(index, bare, s)
		return
	}
	a.sum(index, arithmetic, s)
}

// declaration walks declare, local, export, readonly and typeset.
func (a *analysis) declaration(d *syntax.DeclClause, s scope) {
	var options string
	for _, as := range d.Args {
		var name string
		var value *flow
		if as.Name != nil {
			name = as.Name.Value
			a.declare(d, name, options)
			value = a.assignment(as, s)
		} else {
			w := a.word(as.Value, bare, s)
			arg := w.argument()
			if arg.complete && arg.isOption() {
				options += arg.text[1:]
				continue
			}
			var assigns bool
			name, _, assigns = strings.Cut(arg.text, "=")
			if !arg.complete && (!assigns || !syntax.ValidName(name)) {
				a.demand(w.flow, asName)
				continue
			}
			a.declare(d, name, options)
			value = w.flow
			a.variable(name).receive(value)
		}
		a.atEnd = append(a.atEnd, func() {
			if as.Index == nil && strings.ContainsAny(a.attributes[name], "aA") {
				a.demand(value, asArray)
			}
		})
	}
}

func (a *analysis) declare(d *syntax.DeclClause, name, options string) {
	if d.Variant.Value == "export" {
		options = strings.ReplaceAll(options, "n", "") // here it means "stop exporting"
	}
	if !strings.Contains(options, "f") {
		a.attributes[name] += options
		return
	}
	a.atEnd = append(a.atEnd, func() {
		for _, i := range a.bodies[name] {
			a.refuse(i, exportedFunction)
		}
	})
}

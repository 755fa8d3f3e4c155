package hclspec

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"baton/pipeline"
	"baton/pipeline/hclspec/expr"
	"baton/pipeline/hclspec/values"
)

// repeater is what stages, gates and modules have in common: an address, and instances.
type repeater struct {
	addr     pipeline.Address
	written  *body
	repeated bool
	forEach  *repetition // nil also when an error keeps it from being known
	serial   bool
	after    []link
	when     *attribute
	decoded  bool

	// One of these is set.
	asStage  *stageBlock
	asGate   *gateBlock
	asModule *moduleBlock
}

// repetition is a for_each. Blocks that name another for its keys share that one's.
type repetition struct {
	*attribute
	owner   *repeater
	element cty.Type // of each.value, as far as the load can tell
	fixed   *keySet  // when the load can tell the keys
}

// keySet is the instances of a repetition in one scope.
type keySet struct {
	keys    []string
	values  map[string]cty.Value
	sources map[string]source // the outputs that the values hold
	found   bool              // the keys come of looking at files or results
	reads   decisiveReads
	// unexpanded says why the keys cannot be told. There is then one, which is empty: that of the stand-in.
	unexpanded *pipeline.Unexpanded
}

func openSet(why *pipeline.Unexpanded) *keySet { return &keySet{keys: []string{""}, unexpanded: why} }

func (set *keySet) held() map[string]source {
	if set == nil {
		return nil
	}
	return set.sources
}

func (l *loader) declareRepeater(kind pipeline.Kind, b *body) *repeater {
	block := &repeater{addr: pipeline.Address{Module: l.declared.prefix, Kind: kind, Name: b.name}, written: b, repeated: b.has("for_each")}
	l.blocks[kind][b.name], l.blockList = block, append(l.blockList, block)
	if block.repeated {
		l.def.Repeated[block.addr] = true
	}
	return block
}

func (l *loader) decodeRepetition(block *repeater) {
	if block.decoded {
		return
	}
	block.decoded = true
	b := block.written
	l.requires(b, "for_each", "serial")
	if !block.repeated {
		return
	}
	block.serial = l.settingsNamed(b, "serial").flag("serial", false)
	if model := l.modelOf(b); model != nil {
		l.decodeRepetition(model)
		if block.forEach = model.forEach; !model.repeated {
			l.errorf(b.rangeOf("for_each"), "Invalid for_each", "%s has no for_each, so it has no keys to give.", model.addr)
		} else if model.forEach == nil && !l.diags.HasErrors() {
			l.errorf(b.rangeOf("for_each"), "Blocks take their keys from each other", "The for_each of %s leads back to this one. Give one of them %s.", model.addr, b.spec.Attribute("for_each").Type)
		}
		return
	}
	a := l.attribute(b, "for_each")
	block.forEach = &repetition{attribute: a, owner: block, element: cty.DynamicPseudoType}
	ev, before := l.probe(), len(l.diags)
	ev.final = !l.allowUnset && !a.late && !a.varies
	v := ev.required(a)
	set := ev.keySetOf(a, v)
	if a.broken = a.broken || len(l.diags) > before; !a.broken {
		l.hide("", v)
		block.forEach.element = elementOf(v)
	}
	if !a.late && !a.varies {
		block.forEach.fixed = set
	}
}

// modelOf gives the block that a for_each names for its keys, or nil.
func (l *loader) modelOf(b *body) *repeater {
	written, ok := b.attributes["for_each"].Expr.(*hclsyntax.ScopeTraversalExpr)
	if !ok || len(written.Traversal) != 2 {
		return nil
	}
	ref, _ := expr.RefOf(written.Traversal)
	return l.blocks[pipeline.Kind(ref.Root)][ref.Name]
}

// takesValueForModel reports whether a reference looks in each.value for an output of the block that for_each names.
func (l *loader) takesValueForModel(block *repeater, ref expr.Ref) bool {
	model, element := l.modelOf(block.written), block.forEach.element
	switch {
	case model == nil || model.asGate != nil || ref.Name != "value" || ref.Field == "":
		return false
	case element.IsObjectType():
		return !element.HasAttribute(ref.Field) && model.asStage != nil && hasKey(model.asStage.outputs, ref.Field)
	}
	return element.IsPrimitiveType()
}

// repeatsLike reports whether two blocks of one folder have the same for_each.
func (r *repeater) repeatsLike(other *repeater) bool {
	if r.forEach == nil || other.forEach == nil || r.addr.Module != other.addr.Module {
		return false
	}
	return slices.Equal(written(r.forEach.block, "for_each"), written(other.forEach.block, "for_each"))
}

// elementOf is the type that every each.value of a for_each has.
func elementOf(v cty.Value) cty.Type {
	if values.IsList(v.Type()) {
		return cty.String
	}
	if t := values.Collect(v).Type(); t.IsMapType() {
		return t.ElementType()
	}
	return cty.DynamicPseudoType
}

// keySetOf checks the value of a for_each. It gives nil when that is wrong or not known.
func (ev *evaluation) keySetOf(a *attribute, v cty.Value) *keySet {
	invalid := func(problem string, args ...any) *keySet {
		ev.errorf(a.Range(), "Invalid for_each", "for_each takes %s, but "+problem, append([]any{a.to}, args...)...)
		return nil
	}
	isMap := values.IsMap(v.Type())
	switch {
	case !isMap && !values.IsList(v.Type()) && v.Type() != cty.DynamicPseudoType:
		return invalid(`this is %s. Write a list in [ ], or for files fileset("inbox/*").`, values.Describe(v))
	case !isSet(v):
		return nil
	}
	set := &keySet{values: make(map[string]cty.Value, v.LengthInt()), found: a.looks || a.found || a.late}
	for it := v.ElementIterator(); it.Next(); {
		name, value := it.Element()
		if !isMap {
			name = value
		}
		key, err := values.Text(name)
		switch {
		case err != nil:
			return invalid("element %d is %s. Make a map, as in { for x in LIST : x.name => x }.", len(set.keys)+1, values.Describe(name))
		case key == "":
			return invalid("one key is empty. Leave it out, as with compact(LIST).")
		case hasKey(set.values, key):
			advice := "Leave one out, as with distinct(LIST)."
			if set.found && strings.ContainsFunc(key, func(r rune) bool { return r > '~' }) {
				advice += " Two files count as one when their names differ only in how accents are encoded."
			}
			return invalid("the key %q is there twice. %s", key, advice)
		case !isMap:
			value = cty.StringVal(key)
		}
		set.keys, set.values[key] = append(set.keys, key), value
	}
	if len(a.reads) > 0 {
		set.sources = ev.sourcesIn(v, nil)
	}
	return set
}

// each is each.key or each.value. In a fix they are those of its gate.
func (ev *evaluation) each(name string) cty.Value {
	at, b := ev.instance, ev.current.block
	if b.owner.gate != nil && ev.sender.scope != nil {
		at = ev.sender
	}
	if at.key == "" && name == "value" {
		return cty.UnknownVal(b.owner.each.forEach.element)
	}
	return at.each(name)
}

func (at instance) each(name string) cty.Value {
	switch {
	case at.key == "":
		return cty.UnknownVal(cty.String)
	case name == "key":
		return cty.StringVal(at.key)
	}
	return at.set.values[at.key]
}

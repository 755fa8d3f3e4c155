package hclspec

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"baton/pipeline"
	"baton/pipeline/hclspec/expr"
	"baton/pipeline/hclspec/functions"
	"baton/pipeline/hclspec/schema"
)

// link is a reference that names a block, not its value: in guards, after and the like.
type link struct {
	*attribute
	target   *repeater
	repeated bool      // the target, or a module on the way to it, has for_each
	whole    *repeater // the block on the way whose instances are all meant, if there is one
}

// references reads an attribute that lists things by reference. A lone reference counts as a list of one.
// Those that lead to a block are compiled, for their keys, and handed to block.
func (l *loader) references(b *body, name string, block func(*attribute, expr.Ref) bool, roots ...string) []expr.Ref {
	if !b.has(name) {
		return nil
	}
	written, to := []hclsyntax.Expression{b.attributes[name].Expr}, b.spec.Attribute(name).Type
	if list, ok := written[0].(*hclsyntax.TupleConsExpr); ok && to == schema.References {
		written = list.Exprs
	}
	var refs []expr.Ref
	for _, element := range written {
		compiled, _ := expr.Compile(element, functions.Reads) // whatever is wrong, it is then no reference
		ref, sole := compiled.Sole()
		switch sole = sole && slices.Contains(roots, ref.Root); {
		case sole && !expr.IsBlock(ref.Root) && ref.Field == "":
			refs = append(refs, ref)
			continue
		case sole && expr.IsBlock(ref.Root):
			a := l.compile(b, element, name, to, schema.Var|schema.Local|schema.Each)
			if a.broken || block(a, ref) {
				b.faulty = b.faulty || a.broken
				continue
			}
		}
		b.faulty = true
		l.errorf(element.Range(), "Invalid reference", "%s takes %s, with no quotes or functions. Write %s.", name, to, l.referenceMeant(b, element, roots))
	}
	return refs
}

// referenceMeant guesses the reference that something should have been.
func (l *loader) referenceMeant(b *body, element hclsyntax.Expression, roots []string) string {
	if written, ok := element.(*hclsyntax.ScopeTraversalExpr); !ok || written.Traversal.RootName() != "each" || !expr.IsBlock(roots[0]) {
		return roots[0] + "." + nameMeant(element, roots[0])
	}
	if block := b.owner.each; block != nil && block.repeated {
		if model := l.modelOf(block.written); model != nil && slices.Contains(roots, string(model.addr.Kind)) {
			return string(model.addr.Kind) + "." + model.addr.Name + "[each.key]"
		}
	}
	return roots[0] + ".NAME[each.key]"
}

// nameMeant guesses the name in something that should have been a reference.
func nameMeant(element hclsyntax.Expression, root string) string {
	switch n := element.(type) {
	case *hclsyntax.ScopeTraversalExpr:
		ref, _ := expr.RefOf(n.Traversal)
		return cmp.Or(ref.Name, ref.Root)
	case *hclsyntax.TemplateExpr:
		if v, _ := n.Value(nil); n.IsStringLiteral() && v.Type() == cty.String {
			return strings.TrimPrefix(v.AsString(), root+".")
		}
	}
	return "NAME"
}

// endOfLink checks a reference to a block, and gives the spot that it leads to.
func (l *loader) endOfLink(a *attribute) (end spot, ok bool) {
	ev, before := l.probe(), len(l.diags)
	ev.arrive = func(at spot) { end = at }
	ev.value(a)
	a.broken = len(l.diags) > before || end.scope == nil
	a.block.faulty = a.block.faulty || a.broken
	return end, !a.broken
}

// links reads an attribute that names blocks of the given kinds, here or inside modules.
func (l *loader) links(b *body, name string, kinds ...pipeline.Kind) (links []link) {
	roots := []string{string(pipeline.KindModule)}
	for _, kind := range slices.Backward(kinds) {
		roots = slices.Insert(roots, 0, string(kind))
	}
	l.references(b, name, func(a *attribute, ref expr.Ref) bool {
		end, ok := l.endOfLink(a)
		if !ok {
			return true
		}
		named := link{attribute: a, target: end.block}
		if end.kind == "" {
			named.target = end.module.repeater
		}
		if named.target == nil || end.output != nil || !slices.Contains(kinds, named.target.addr.Kind) {
			return false
		}
		for i := range ref.Path {
			if at := l.endOf(expr.Ref{Root: ref.Root, Path: ref.Path[:i+1]}); at.isRepeated() {
				named.repeated = true
				if i+1 == len(ref.Path) || ref.Path[i+1].Splat {
					named.whole = cmp.Or(named.whole, at.block)
				}
			}
		}
		links = append(links, named)
		return true
	}, roots...)
	return links
}

// visit calls found for each stage and gate that the links name. A module stands for all that is in it.
func (ev *evaluation) visit(links []link, found func(instance, *repeater)) {
	var spread func(at spot)
	w := walk{evaluation: ev}
	spread = func(at spot) {
		switch {
		case at.kind == "":
			for _, block := range at.blockList {
				next, _ := w.child(spot{instance: at.instance, kind: block.addr.Kind}, block.addr.Name)
				spread(next)
			}
		case at.isRepeated():
			for _, key := range at.set.keys {
				spread(w.choose(at, key))
			}
		default:
			found(at.instance, at.block)
		}
	}
	ev.arrive = spread
	for _, named := range links {
		ev.value(named.attribute)
	}
	ev.arrive = nil
}

func (ev *evaluation) addresses(links ...link) (addresses []pipeline.Address) {
	if len(links) > 0 {
		ev.visit(links, func(at instance, block *repeater) { addresses = append(addresses, at.address(block)) })
	}
	return distinct(addresses)
}

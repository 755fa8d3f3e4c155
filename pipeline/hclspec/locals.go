package hclspec

import (
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"baton/pipeline/hclspec/schema"
)

// maxLocalChain bounds how many locals may lead one to the next, since each takes a level of recursion.
const maxLocalChain = 1000

// local is a named expression. One that needs no result or measure has its value from the load on.
type local struct {
	*attribute // nil until it is resolved
	name       string
	block      *body
	syntax     *hclsyntax.Attribute
	value      cty.Value
	chain      int
	resolving  bool
	used       bool
}

func (l *loader) declareLocals(blocks []*body) {
	for _, b := range blocks {
		for name, written := range b.attributes {
			if earlier := l.locals[name]; earlier != nil {
				l.errorf(written.NameRange, "Duplicate local", "local.%s is already declared at %s. Rename one of them.", name, sourceOf(earlier.syntax.NameRange))
				continue
			}
			l.locals[name] = &local{name: name, block: b, syntax: written, value: cty.DynamicVal}
		}
	}
}

func (l *loader) resolveLocals() {
	for _, name := range slices.Sorted(maps.Keys(l.locals)) {
		l.resolveLocal(l.locals[name])
	}
}

// resolveLocal compiles a local after those that it uses. It gives false when the local is part of a cycle.
func (l *loader) resolveLocal(this *local) bool {
	switch {
	case this.attribute != nil:
		return true
	case this.resolving:
		var path []string
		for _, waiting := range l.resolving[slices.Index(l.resolving, this):] {
			path = append(path, "local."+waiting.name)
		}
		l.errorf(this.syntax.NameRange, "Locals use each other", "%s -> %s. Take one of these references out.", strings.Join(path, " -> "), path[0])
		return false
	case len(l.resolving) >= maxLocalChain:
		l.chainTooLong(this)
		return false
	}
	this.resolving, l.resolving = true, append(l.resolving, this)
	a := l.compile(this.block, this.syntax.Expr, "local."+this.name, schema.LocalValue.Type, schema.LocalValue.Sees)
	this.attribute, l.resolving = a, l.resolving[:len(l.resolving)-1]
	for _, ref := range a.Refs {
		if used := l.locals[ref.Name]; ref.Root == "local" && used != nil {
			this.chain = max(this.chain, used.chain+1)
		}
	}
	if this.chain == maxLocalChain && !a.broken {
		l.chainTooLong(this)
	}
	a.broken = a.broken || this.chain >= maxLocalChain
	for _, text := range a.Literals {
		l.literals[text] = true
	}
	if !a.late {
		before := len(l.diags)
		this.value = l.settle(a)
		if a.varies {
			l.varyingLocals = append(l.varyingLocals, this)
		}
		a.broken = a.broken || len(l.diags) > before
		l.hide(this.name, this.value)
	}
	return true
}

func (l *loader) chainTooLong(this *local) {
	l.errorf(this.syntax.NameRange, "Too many locals in a chain", "The limit is %d locals that each use the next.", maxLocalChain)
}

// probeLocals checks the locals that wait for a run, each after those that it uses, so that an error is reported once.
func (l *loader) probeLocals() {
	byChain := slices.SortedFunc(maps.Values(l.locals), func(a, b *local) int { return a.chain - b.chain })
	for _, this := range byChain {
		if this.late && !this.broken {
			before := len(l.diags)
			l.hide(this.name, l.probe().value(this.attribute))
			this.broken = len(l.diags) > before
		}
	}
}

func (ev *evaluation) local(l *local) (cty.Value, hcl.Diagnostics) {
	if !l.late || l.broken {
		return ev.earlyLocal(l), nil
	}
	if v, ok := ev.localsAtHand[l.name]; ok {
		return v, nil
	}
	if kept := ev.keep(l); kept != nil {
		if !slices.Contains(ev.borrowed, kept) {
			ev.borrowed = append(ev.borrowed, kept)
		}
		return kept.value, nil
	}
	outer := ev.current
	ev.current = l.attribute
	v, diags := ev.running.Value(l.Expr)
	if ev.current = outer; diags == nil {
		if ev.localsAtHand == nil {
			ev.localsAtHand = map[string]cty.Value{}
		}
		ev.localsAtHand[l.name] = v
	}
	return v, diags[:min(len(diags), 1)]
}

// keptLocal is the value of a local that names outputs and reads none.
type keptLocal struct {
	value   cty.Value
	sources map[string]source
}

// keep works out such a local once, since it may name the outputs of a whole batch and be used by each of its keys.
// It gives nil for any other local, and for one that has no value yet.
func (ev *evaluation) keep(l *local) *keptLocal {
	if l.looks || ev.scope == ev.declared {
		return nil
	}
	if kept, ok := ev.kept.Load(l); ok {
		return kept.(*keptLocal)
	}
	var kept *keptLocal
	other := ev.aside(instance{scope: ev.scope})
	if v := other.value(l.attribute); v.IsWhollyKnown() && other.hindrance == nil {
		kept = &keptLocal{v, other.allSources()}
	}
	ev.kept.Store(l, kept)
	return kept
}

// reach lists the variables and locals that expressions use, directly or through locals, sorted by name.
func (p *program) reach(attributes []*attribute) (variables []*variable, locals []*local) {
	variableSet, localSet := map[string]*variable{}, map[string]*local{}
	for pending := slices.Clone(attributes); len(pending) > 0; pending = pending[1:] {
		for _, ref := range pending[0].Refs {
			if v := p.variables[ref.Name]; ref.Root == "var" && v != nil {
				variableSet[ref.Name] = v
			}
			if used := p.locals[ref.Name]; ref.Root == "local" && used != nil && localSet[ref.Name] == nil {
				localSet[ref.Name] = used
				pending = append(pending, used.attribute)
			}
		}
	}
	return byName(variableSet), byName(localSet)
}

func byName[V any](m map[string]V) []V {
	var sorted []V
	for _, name := range slices.Sorted(maps.Keys(m)) {
		sorted = append(sorted, m[name])
	}
	return sorted
}

// warnUnused keeps quiet after an error, which may have hidden a use. What a module leaves unused is told when it runs alone.
func (l *loader) warnUnused() {
	if l.diags.HasErrors() {
		return
	}
	for name, v := range l.variables {
		if !v.used {
			l.warnf(v.at, "Unused variable", "Nothing reads var.%s, so setting it changes nothing. Use it or remove it.", name)
		}
	}
	for name, this := range l.locals {
		if !this.used {
			l.warnf(this.syntax.NameRange, "Unused local", "Nothing reads local.%s. Use it or remove it.", name)
		}
	}
	for _, stage := range l.stageList {
		for name, read := range stage.paramsRead {
			if !read {
				l.warnf(keyRange(stage.body, "params", name), "Unused param", "Nothing in %s or its fixes reads param.%s. Use it or remove it.", stage.decl.Addr, name)
			}
		}
	}
}

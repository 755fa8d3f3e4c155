package hclspec

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"baton/pipeline"
	"baton/pipeline/hclspec/schema"
	"baton/pipeline/hclspec/suggest"
)

// maxModules bounds the folders to decode, which double at each level where a module uses another twice.
const maxModules = 1000

type moduleBlock struct {
	*body
	*repeater
	decl   *pipeline.Module
	inside *program
	// arguments is vars, in one piece or, where it is written out, with one for each of names.
	// So a stage waits only for the outputs in the variables that it uses.
	arguments []*attribute
	names     []string
}

// argument is a value in a module's vars.
type argument struct {
	value cty.Value
	from  *attribute
}

// declareModules gives false when the files of one could not be parsed.
func (l *loader) declareModules(blocks []*body) bool {
	ok := true
	for _, b := range l.unique(blocks) {
		module := &moduleBlock{body: b, repeater: l.declareRepeater(pipeline.KindModule, b)}
		module.asModule, module.decl = module, &pipeline.Module{Addr: module.addr, Source: sourceOf(b.at)}
		b.own(owner{each: module.repeater})
		l.def.Modules = append(l.def.Modules, module.decl)
		source, found := l.sourceOfModule(b)
		if !found {
			ok = false
			continue
		}
		folder := l.newFolder(l.setup)
		folder.module, folder.dir, folder.place = module, l.inProject(source), below(l.place, source)
		folder.declared.prefix, folder.declared.caller = module.addr.String(), instance{scope: l.declared}
		module.inside = folder.program
		if ok = folder.declare() && ok; len(l.folders) > maxModules && !ok {
			break
		}
	}
	return ok
}

func (l *loader) sourceOfModule(b *body) (string, bool) {
	at := b.rangeOf("source")
	if !b.has("source") {
		if !l.diags.HasErrors() {
			l.errorf(at, "Missing source", "A module needs the folder that holds its %s.", mainFile)
		}
		return "", false
	}
	if names := b.attributes["source"].Expr.Variables(); len(names) > 0 {
		l.errorf(names[0].SourceRange(), "Invalid source", `It is read before any name has a value. Spell the folder out, as in source = "modules/clip".`)
		return "", false
	}
	before := len(l.diags)
	written, _ := l.settingsNamed(b, "source").text("source")
	if len(l.diags) > before {
		return "", false
	}
	source, _ := l.onDisk(filepath.Clean(written))
	dir := l.inProject(source)
	if _, err := os.ReadDir(dir); err != nil {
		l.errorf(at, "Cannot read the module's folder", "%s: %s. source is a folder on this machine, from the folder of this file.", dir, reason(err))
		return "", false
	}
	if _, err := os.Stat(filepath.Join(dir, mainFile)); err != nil {
		l.errorf(at, "No pipeline in the module's folder", "%s has no %s. Write one, or name another folder.", dir, mainFile)
		return "", false
	}
	if cycle := l.cycleTo(dir); cycle != nil {
		l.errorf(at, "Modules use each other", "%s. Take one of these module blocks out.", strings.Join(cycle, " -> "))
		return "", false
	}
	if len(l.folders) > maxModules {
		l.errorf(at, "Too many modules", "The limit is %d module blocks, with those inside modules. Use for_each in place of copies.", maxModules)
		return "", false
	}
	return source, true
}

// cycleTo lists the folders from dir down to this one and dir again, when dir is among those that lead here.
func (l *loader) cycleTo(dir string) []string {
	named, _ := os.Stat(dir) // it has just been listed
	cycle := []string{filepath.Base(dir)}
	for s := l.declared; s != nil; s = s.caller.scope {
		cycle = slices.Insert(cycle, 0, filepath.Base(s.dir))
		if info, err := os.Stat(s.dir); err == nil && os.SameFile(info, named) {
			return cycle
		}
	}
	return nil
}

// decodeModule gives the variables of a module's folder their values, as far as they are the same for every instance.
func (l *loader) decodeModule(folder *loader) {
	module := folder.module
	module.decl.Budget = l.settings(module.body).budget()
	l.compileArguments(module)
	ev, before := l.probe(), len(l.diags)
	given, open := ev.arguments(module)
	mayBeMeant := len(l.diags) > before
	for name, v := range folder.variables {
		description := folder.assignDefault(v)
		argument, ok := given[name]
		v.fallback = v.value
		if open {
			argument.value, argument.from, ok = cty.DynamicVal, module.arguments[0], true
		}
		if !ok {
			if !v.has("default") && !mayBeMeant {
				l.lacks(module.body, "No value for var."+name, "%s", strings.TrimSpace(description+" Give it in vars, as in vars = { "+name+" = VALUE }."))
			}
			l.hide(name, v.value)
			continue
		}
		a := argument.from
		v.given, v.varies = a, a.late || len(a.passed) > 0 || a.varies && !argument.value.IsWhollyKnown()
		v.origin = module.origin()
		if v.value = ev.conform(v, argument.value, v.origin, a.Range()); v.varies {
			v.value = cty.UnknownVal(v.value.Type())
		}
		l.hide(name, v.value)
	}
}

func (m *moduleBlock) origin() string {
	return fmt.Sprintf("the vars of %s at %s", m.addr, sourceOf(m.rangeOf("vars")))
}

func (l *loader) compileArguments(module *moduleBlock) {
	b := module.body
	entries := items(b, "vars")
	computed := func(entry hclsyntax.ObjectConsItem) bool { return hcl.ExprAsKeyword(entry.KeyExpr) == "" }
	if len(entries) == 0 || slices.ContainsFunc(entries, computed) {
		if b.has("vars") {
			module.arguments = []*attribute{l.attribute(b, "vars")}
		}
		return
	}
	for _, entry := range entries {
		name := hcl.ExprAsKeyword(entry.KeyExpr)
		if slices.Contains(module.names, name) {
			l.errorf(entry.KeyExpr.Range(), "Duplicate key", "This object sets %s twice. Remove one.", name)
		}
		module.names = append(module.names, name)
		module.arguments = append(module.arguments, l.compile(b, entry.ValueExpr, "vars", schema.Any, b.spec.Attribute("vars").Sees))
	}
}

// arguments evaluates a module's vars. open says that not even their names are known.
func (ev *evaluation) arguments(module *moduleBlock) (given map[string]argument, open bool) {
	given = make(map[string]argument, len(module.names))
	for i, a := range module.arguments {
		if ev.inquiry != nil && !a.varies && !a.late {
			continue // the load has given it to every instance
		}
		ev.final = !ev.allowUnset && !a.late && (!a.varies || ev.inquiry != nil)
		switch v := ev.value(a); {
		case module.names != nil:
			given[module.names[i]] = argument{v, a}
		case v.IsNull():
		case !v.IsKnown():
			return nil, true
		default:
			for name, value := range v.AsValueMap() {
				given[name] = argument{value, a}
			}
		}
	}
	for name := range given {
		if variables := module.inside.variables; variables[name] == nil {
			ev.errorf(keyRange(module.body, "vars", name), "Unknown variable", "%s declares no variable %q.%s", module.addr, name, suggest.Hint(name, "", slices.Collect(maps.Keys(variables))))
		}
	}
	return given, false
}

// bind gives one instance of a module the variables and locals that are its own, and holds them to their rules.
func (ev *evaluation) bind(inner *scope, given map[string]argument) {
	module := inner.module
	for name, v := range inner.variables {
		if !v.varies {
			continue
		}
		if inner.bound == nil {
			inner.bound = map[*variable]cty.Value{}
		}
		switch argument, ok := given[name]; {
		case ok:
			inner.bound[v] = ev.conform(v, argument.value, v.origin, argument.from.Range())
			if len(argument.from.reads) > 0 {
				inner.passedIn = ev.sourcesIn(argument.value, inner.passedIn)
			}
		case v.has("default"):
			inner.bound[v], inner.defaulted = v.fallback, append(inner.defaulted, v)
		default:
			ev.errorf(module.rangeOf("vars"), "No value for var."+name, "These vars leave out %s, which has no default.", name)
		}
	}
	own := ev.aside(instance{scope: inner})
	own.diags, own.seen, own.final = ev.diags, ev.seen, !ev.allowUnset
	for _, l := range inner.varyingLocals {
		if inner.boundLocals == nil {
			inner.boundLocals = map[*local]cty.Value{}
		}
		inner.boundLocals[l] = own.value(l.attribute)
	}
	for _, varying := range inner.varyingRules {
		own.settings(varying.rule).validate(varying.variable)
	}
}

package hclspec

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"baton/pipeline"
	"baton/pipeline/hclspec/expr"
	"baton/pipeline/hclspec/schema"
	"baton/pipeline/hclspec/suggest"
)

// checkRef reports whether a reference is sound, and notes in a what it needs.
func (l *loader) checkRef(b *body, a *attribute, ref expr.Ref) bool {
	if (a.to == schema.Reference || a.to == schema.References) && ref.Range == a.Range() {
		return true // links follows it
	}
	at := slices.IndexFunc(schema.Roots(), func(root schema.Root) bool { return root.Name == ref.Root })
	if at < 0 {
		l.errorf(ref.Range, "Unknown name", "There is nothing named %q here.%s", ref.Root, l.adviseRoot(b, ref))
		return false
	}
	switch root := schema.Roots()[at]; {
	case expr.IsBlock(ref.Root):
		return l.checkOutputRef(b, a, ref)
	case !a.sees.Has(root.Needs):
		l.errorf(ref.Range, ref.Root+" cannot be used in "+a.name, "%s", root.Doc)
		return false
	case ref.Read && (ref.Root == "output" || ref.Root == "report"):
		l.errorf(ref.Range, "The file is not there yet", "Expressions are evaluated before the command runs, so they cannot read what it writes. Read it in a check or a later stage.")
		return false
	}
	switch ref.Root {
	case "var":
		v, ok := find(l, ref, l.variables)
		if ok && b.spec.Name != "validation" {
			v.used = true
		}
		return ok && l.checkVariableRef(a, ref, v)
	case "each":
		return l.checkEachRef(b, a, ref)
	case "local":
		return l.checkLocalRef(b, a, ref)
	case "check":
		return l.checkValueRef(b.owner.gate, ref)
	case "run":
		return l.checkRunRef(a, ref)
	case "input", "param":
		if b.has("do") {
			l.errorf(ref.Range, ref.Root+" cannot be used here", "A fix with do reruns no stage, so it has no inputs or params.")
			return false
		}
	case "stdout", "report":
		if !b.has("run") || ref.Name != "" {
			l.errorf(ref.Range, "Invalid use of "+ref.Root, "%s It is a string, and needs a run in the same check.", schema.Roots()[at].Doc)
			return false
		}
		return true
	}
	return l.checkOwnRef(b.owner.stage, a, ref)
}

// find looks up the name that follows a reference's root.
func find[V any](l *loader, ref expr.Ref, names map[string]V) (V, bool) {
	found, ok := names[ref.Name]
	switch {
	case ok:
	case ref.Name == "":
		l.errorf(ref.Range, "Incomplete reference", "Write %s.NAME, with the name spelled out. To choose among several, put them in a map and index that.", ref.Root)
	default:
		l.errorf(ref.Range, "Unknown "+strings.Replace(ref.Root, "var", "variable", 1), "%s.%s is not declared.%s", ref.Root, ref.Name, hint(l, ref.Name, ref.Root+".", names))
	}
	return found, ok
}

// adviseRoot guesses what a name that starts no reference was meant to be.
func (l *loader) adviseRoot(b *body, ref expr.Ref) string {
	var roots []string
	for _, root := range schema.Roots() {
		roots = append(roots, root.Name)
	}
	stage, meant := b.owner.stage, ""
	switch name := ref.Root; {
	case stage != nil && stage.inputs[name] != nil:
		meant = "input." + name
	case stage != nil && stage.outputs[name] != nil:
		meant = "output." + name
	case stage != nil && stage.paramsRead != nil && hasKey(stage.paramsRead, name):
		meant = "param." + name
	case l.variables[name] != nil:
		meant = "var." + name
	case l.locals[name] != nil:
		meant = "local." + name
	case l.blocks[pipeline.KindStage][name] != nil && ref.Name != "":
		meant = "stage." + name + "." + ref.Name
	case name == "variable":
		meant = "var." + ref.Name
	case ref.Name != "" && suggest.Closest(name, roots) != "":
		meant = suggest.Closest(name, roots) + "." + ref.Name
	case !ref.InText && name != strings.ToUpper(name):
		meant = suggest.Closest(name, []string{"stdout", "report", "true", "false", "null"})
	}
	advice := ""
	if meant != "" {
		advice = " Did you mean " + meant + "?"
	}
	switch {
	case ref.Name != "":
	case ref.InText || b.has(b.commandName()) && b.rangeOf(b.commandName()).Overlaps(ref.Range):
		advice += " For a shell variable, write $${" + string(l.textAt(ref.Range)) + "}."
	case meant == "":
		advice = ` For text, write "` + ref.Root + `" in quotes.`
	}
	return advice
}

func hasKey[V any](m map[string]V, key string) bool {
	_, ok := m[key]
	return ok
}

// mayWait reports whether an attribute may depend on something that only a run can tell.
func (l *loader) mayWait(a *attribute, at hcl.Range, what string) bool {
	if !a.sees.Has(schema.Results) {
		l.errorf(at, a.name+" must be known before the run", "It cannot depend on %s. Use variables, and locals that need no result or measure.", what)
	}
	return a.sees.Has(schema.Results)
}

// inherit takes on what a name brings with it: that it differs between instances, and the outputs that it may hold.
func (l *loader) inherit(a *attribute, ref expr.Ref, varies bool, passed []pipeline.OutputRef) bool {
	if varies && !a.sees.Has(schema.Each) {
		l.errorf(ref.Range, a.name+" must be the same for every instance", "%s.%s depends on each.* or on an output, through the vars of %s. Give it one value there.", ref.Root, ref.Name, l.module.addr)
		return false
	}
	a.varies, a.passed, a.reads = a.varies || varies, append(a.passed, passed...), append(a.reads, passed...)
	return true
}

func (l *loader) checkVariableRef(a *attribute, ref expr.Ref, v *variable) bool {
	if v.given == nil {
		if l.module != nil {
			a.lead(ref, origins{typed: textsOf(v.value)})
		}
		return true
	}
	a.lead(ref, origins{given: []*variable{v}})
	a.found = a.found || v.given.found || v.given.looks
	return l.inherit(a, ref, v.varies, v.given.held())
}

func (l *loader) checkEachRef(b *body, a *attribute, ref expr.Ref) bool {
	switch block := b.owner.each; {
	case block == nil || !block.repeated || a.name == "for_each":
		l.errorf(ref.Range, "each cannot be used here", "each.key and each.value belong to the other attributes of a stage, gate or module that has for_each. A module gets them through its vars.")
	case ref.Name != "key" && ref.Name != "value":
		l.errorf(ref.Range, "Unknown name", "Write each.key or each.value.")
	case block.forEach != nil && l.takesValueForModel(block, ref):
		model := l.modelOf(block.written)
		l.errorf(ref.Range, "each.value is not the "+string(model.addr.Kind), "for_each = %s.%s gives that block's keys and values, not its outputs. Write %[1]s.%[2]s[each.key].%s.", model.addr.Kind, model.addr.Name, ref.Field)
	case block.forEach != nil:
		a.lead(ref, block.forEach.origins)
		if ref.Name == "key" {
			return l.inherit(a, ref, true, nil)
		}
		return l.inherit(a, ref, true, block.forEach.held())
	}
	return false
}

func (l *loader) checkOutputRef(b *body, a *attribute, ref expr.Ref) bool {
	outputs, diags := l.outputsBehind(ref)
	if l.diags = append(l.diags, diags...); diags != nil {
		return false
	}
	if len(outputs) == 0 {
		l.errorf(ref.Range, "Unknown output", "%s.%s has no output.", ref.Root, ref.Name)
		return false
	}
	if _, sole := a.Sole(); sole && ref.Range == a.Range() && a.name != "for_each" && !l.checkIsOutput(a, ref, outputs[0]) {
		return false
	}
	a.late = true
	return l.mayWait(a, ref.Range, outputs[0].String()) && l.noteOutputs(b, a, ref, outputs, outputs)
}

func (l *loader) checkLocalRef(b *body, a *attribute, ref expr.Ref) bool {
	used, ok := find(l, ref, l.locals)
	if !ok {
		return false
	}
	used.used = true
	if !l.resolveLocal(used) {
		return false
	}
	if !l.inherit(a, ref, used.varies, used.passed) {
		return false
	}
	a.looks, a.found = a.looks || used.looks, a.found || used.found
	a.lead(ref, used.origins)
	if !used.late {
		return !used.broken
	}
	a.late, a.fields = true, slices.Concat(a.fields, used.fields)
	return l.mayWait(a, ref.Range, "local."+ref.Name+", which needs a result or a measure") && l.noteOutputs(b, a, ref, used.reads, used.paths)
}

// noteOutputs adds the outputs behind a reference to a. Their paths mean nothing in a stage's folder.
func (l *loader) noteOutputs(b *body, a *attribute, ref expr.Ref, reads, paths []pipeline.OutputRef) bool {
	if stage := b.owner.stage; stage != nil {
		if at := slices.IndexFunc(reads, func(read pipeline.OutputRef) bool { return read.Stage == stage.decl.Addr }); at >= 0 {
			l.errorf(ref.Range, "A stage cannot use its own result",
				"%s does not exist until the stage has run. A command writes it as output.%s; a fix learns of it through check.NAME.value or feedback.", reads[at], reads[at].Output)
			return false
		}
	}
	a.reads = append(a.reads, reads...)
	if ref.Read || len(paths) == 0 {
		return true
	}
	a.paths = append(a.paths, paths...)
	first := paths[0]
	written := first.String()
	if expr.IsBlock(ref.Root) && ref.Field == first.Output {
		written = string(l.textAt(ref.Range)) // with its keys
	}
	switch {
	case a.sees.Has(schema.ResultPaths):
		return true
	case a.name == "path" || a.name == "glob":
		l.errorf(ref.Range, "An output is taken with from", "Write from = %s.", written)
	case b.owner.stage != nil:
		l.errorf(ref.Range, "Undeclared handoff", "A stage sees only its inputs. Declare input %q { from = %s } in %s, and write input.%s here.", first.Output, written, b.owner.stage.decl.Addr, first.Output)
	default:
		l.errorf(ref.Range, "An output has no path here", "In %s, %s can only be handed to a function that reads it, such as file.", a.name, first)
	}
	return false
}

// checkOwnRef checks a reference to the stage's inputs, outputs or params. The stage is nil where a fix's is not known.
func (l *loader) checkOwnRef(stage *stageBlock, a *attribute, ref expr.Ref) (ok bool) {
	switch {
	case stage == nil:
		return false
	case ref.Root == "param":
		if stage.params != nil {
			a.lead(ref, stage.params.origins)
		}
		if a.name != "set" {
			stage.noteParamRead(ref.Name)
		}
		if ok = ref.Name == "" || stage.paramsRead == nil; !ok {
			_, ok = find(l, ref, stage.paramsRead)
		}
	case ref.Name == "":
		return true
	case ref.Root == "input":
		_, ok = find(l, ref, stage.inputs)
	default:
		_, ok = find(l, ref, stage.outputs)
	}
	return ok
}

func (l *loader) checkValueRef(gate *gateBlock, ref expr.Ref) bool {
	check, ok := find(l, ref, gate.checks)
	switch {
	case !ok:
	case check.decl.Kind != pipeline.CheckValue:
		l.errorf(ref.Range, "This check has no value", "check.%s gives no number. Only a check with limits does.", ref.Name)
	case ref.Field != "value":
		l.errorf(ref.Range, "Invalid use of a check", "Write check.%s.value.", ref.Name)
	default:
		return true
	}
	return false
}

package hclspec

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"baton/contracts"
	"baton/contracts/store"
	"baton/pipeline"
	"baton/pipeline/hclspec/expr"
	"baton/pipeline/hclspec/functions"
	"baton/pipeline/hclspec/syntax"
	"baton/pipeline/hclspec/values"
)

// watchingProbe is a probe that lists what its expressions find outside the definition.
func (l *loader) watchingProbe() (*evaluation, *[]sighting) {
	ev, sightings := l.probe(), new([]sighting)
	ev.seen = func(s sighting) {
		l.hideSighting(s)
		*sightings = append(*sightings, s)
	}
	return ev, sightings
}

// written spells the named attributes of a block without layout or comments.
func written(b *body, names ...string) []string {
	var fields []string
	for _, name := range b.given(names...) {
		fields = append(fields, name, expr.Canonical(b.attributes[name].Expr))
	}
	return fields
}

func variableFields(variables []*variable) []string {
	var fields []string
	for _, v := range variables {
		fields = append(fields, "var."+v.name, values.HCL(v.value))
	}
	return fields
}

// checkDigest also covers what the check's expressions read of the project and the environment, which no key would,
// and the scripts that its command names, so that mending one gives a stopped case a new start.
func (l *loader) checkDigest(ev *evaluation, check *checkBlock, uses []string, sightings []sighting) contracts.Digest {
	variables, locals := l.reach(check.compiled)
	check.variation = l.variationOf(check.compiled)
	fields := slices.Concat([]string{check.name}, written(check.body, slices.Sorted(maps.Keys(check.attributes))...), variableFields(variables))
	for _, used := range locals {
		fields = append(fields, "local."+used.name, expr.Canonical(used.syntax.Expr), values.HCL(used.value))
	}
	if check.run != nil {
		fields = append(fields, l.fileFields(ev, check.run, check.compiled, uses)...)
	}
	if pending := check.decl.Pending; pending != nil {
		fields = append(fields, fmt.Sprint(*pending))
	}
	for _, ref := range check.guarded {
		fields = append(fields, ref.String())
	}
	for _, s := range distinct(sightings) {
		fields = append(fields, s.file, l.top.stamp(s.file), s.env, s.answer)
	}
	return contracts.DigestOfFields(fields...)
}

// digestFix keeps the values of variables out of Digest, so that hit rates carry over from one input to the next.
func (l *loader) digestFix(ev *evaluation, fix *fixBlock, uses []string, sightings []sighting) {
	doing := []string{"set", "run", "do", "uses", "secrets", "ignore", "feedback"}
	attributes := slices.DeleteFunc(slices.Clone(fix.compiled), func(a *attribute) bool { return !slices.Contains(doing, a.name) })
	variables, locals := l.reach(attributes)
	fix.variation = l.variationOf(attributes)
	fields := append(written(fix.body, doing...), fix.stageName())
	for _, used := range locals {
		fields = append(fields, "local."+used.name, expr.Canonical(used.syntax.Expr))
		attributes = append(attributes, used.attribute)
	}
	fields = append(fields, l.fileFields(ev, fix.run, attributes, uses)...)
	fix.decl.Digest = contracts.DigestOfFields(fields...)

	variant := slices.Concat([]string{fix.decl.Digest.String(), strconv.Itoa(fix.decl.Repeat)}, slices.Sorted(slices.Values(fix.decl.On)), variableFields(variables))
	for _, used := range locals {
		variant = append(variant, values.HCL(used.value))
	}
	for _, s := range distinct(sightings) {
		variant = append(variant, s.env, s.answer)
	}
	fix.decl.Variant = contracts.DigestOfFields(variant...)
}

// fileFields stands for the project files that a command and its block's attributes name in so many words.
func (l *loader) fileFields(ev *evaluation, run *command, attributes []*attribute, uses []string) []string {
	words := run.literalWords()
	for _, a := range attributes {
		words = append(words, a.Literals...)
	}
	// A glob that is put together from variables names other files for each input.
	uses = slices.DeleteFunc(uses, func(pattern string) bool { return !slices.Contains(words, pattern) })
	var fields []string
	for _, file := range l.namedFiles(ev, words, uses) {
		fields = append(fields, file, l.stamp(file))
	}
	return fields
}

// stageName is the same whether its folder runs alone or as a module.
func (fix *fixBlock) stageName() string {
	if fix.decl.Do {
		return ""
	}
	return pipeline.StageAddress(fix.decl.Stage.Name).String()
}

// variation is what sets the instances of a check or fix apart.
type variation struct {
	variables []*variable
	locals    []*local
	each      []string     // key, value
	sighted   []*attribute // those that may look outside the definition at something of an instance's own
}

func (l *loader) variationOf(attributes []*attribute) (v variation) {
	variables, locals := l.reach(attributes)
	v.variables = slices.DeleteFunc(variables, func(used *variable) bool { return !used.varies })
	v.locals = slices.DeleteFunc(slices.Clone(locals), func(used *local) bool { return !used.varies || used.late })
	for _, a := range attributes {
		for _, ref := range a.Refs {
			if ref.Root == "each" {
				v.each = append(v.each, ref.Name)
			}
		}
		if _, locals := l.reach([]*attribute{a}); a.varies && (a.sights() || slices.ContainsFunc(locals, func(used *local) bool { return used.late && used.sights() })) {
			v.sighted = append(v.sighted, a)
		}
	}
	v.each = distinct(v.each)
	return v
}

// sights reports whether the attribute itself may look at a project file or the environment.
func (a *attribute) sights() bool {
	return slices.ContainsFunc(a.Calls, func(call expr.Call) bool {
		return call.Name == "env" || functions.Reads(call.Name, 0) && !call.OnBlocks
	})
}

// vary makes a block's digest that of an instance.
func (ev *evaluation) vary(digest contracts.Digest, v variation, more ...string) contracts.Digest {
	fields := more
	for _, used := range v.variables {
		fields = append(fields, values.HCL(ev.variable(used)))
	}
	for _, used := range v.locals {
		fields = append(fields, values.HCL(ev.earlyLocal(used)))
	}
	for _, name := range v.each {
		fields = append(fields, values.HCL(ev.instance.each(name)))
	}
	for _, a := range v.sighted {
		if ev.expander.hasty {
			break
		}
		other := ev.aside(ev.instance)
		if stage := a.block.owner.stage; stage != nil {
			other.imitate(stage)
		}
		other.seen = func(s sighting) { fields = append(fields, s.file, ev.expander.stamp(s.file), s.env, s.answer) }
		other.value(a)
	}
	if len(fields) == 0 {
		return digest
	}
	return contracts.DigestOfFields(append(fields, digest.String())...)
}

// namedFiles lists the project files that words name, by the rule for a command's words, and those that globs match.
func (l *loader) namedFiles(ev *evaluation, words, globs []string) []string {
	var files []string
	list := func(folder, pattern string) {
		matches, _ := store.Glob(l.inProject(folder), pattern, l.stateDir) // a run reports a folder that cannot be read
		for _, match := range matches {
			files = append(files, filepath.Join(folder, match))
		}
	}
	for _, word := range words {
		place := filepath.Clean(word)
		isTool := slices.ContainsFunc(l.tools, func(tool string) bool { return within(place, tool) })
		if !strings.ContainsAny(word, "/.") || !isInside(word) || isTool || place == ".env" || ev.isOwnPath(word) {
			continue
		}
		place, _ = l.onDisk(place)
		if info, err := os.Stat(l.inProject(place)); err == nil && info.IsDir() {
			list(place, "**")
		} else if err == nil {
			files = append(files, place)
		}
	}
	for _, pattern := range globs {
		list("", pattern)
	}
	return slices.Compact(slices.Sorted(slices.Values(files)))
}

// stamp stands for a project file's content. A file too large to read at every load counts by its size.
func (p *program) stamp(file string) string {
	spelled, _ := store.Spelling(p.inProject(file))
	info, err := os.Stat(spelled)
	if err != nil || !info.Mode().IsRegular() {
		return ""
	}
	if info.Size() <= syntax.MaxFileSize {
		if data, err := os.ReadFile(spelled); err == nil {
			return contracts.DigestOf(data).String()
		}
	}
	return strconv.FormatInt(info.Size(), 10)
}

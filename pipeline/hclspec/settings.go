package hclspec

import (
	"path/filepath"
	"regexp"
	"time"

	"github.com/hashicorp/hcl/v2"

	"baton/pipeline"
	"baton/pipeline/hclspec/values"
)

const defaultKeep = 14 * 24 * time.Hour

func (l *loader) decodePipeline(blocks []*body) {
	if len(blocks) == 0 {
		start := hcl.Range{Filename: mainFile, Start: hcl.InitialPos, End: hcl.InitialPos}
		l.errorf(start, "Missing pipeline block", `Add pipeline "NAME" {} to %s. Runs and hit rates are kept under that name.`, mainFile)
		return
	}
	b := blocks[0]
	for _, extra := range blocks[1:] {
		l.errorf(extra.at, "Duplicate pipeline block", "A folder holds one pipeline, and this one is declared at %s. Merge the two.", sourceOf(b.at))
	}
	l.def.Name, l.def.Source, l.def.Budget = b.name, sourceOf(b.at), l.budget(b)
	l.def.Description, _ = l.text(b, "description")
	l.def.Keep = l.duration(b, "keep", defaultKeep)
	l.decodePools(b)
	l.decodeTools(b)
	for _, pattern := range l.texts(b, "mask") {
		switch compiled, err := regexp.Compile(pattern); {
		case err != nil:
			l.errorf(b.rangeOf("mask"), "Invalid mask", "Each is a regular expression in RE2 syntax: %s.", err)
		case compiled.MatchString(""):
			l.errorf(b.rangeOf("mask"), "Invalid mask", "%q matches empty text. Make it match at least one character, as with + in place of *.", pattern)
		default:
			l.def.Mask = append(l.def.Mask, compiled)
		}
	}
	l.shared = pipeline.Task{Uses: l.texts(b, "uses"), PassEnv: l.texts(b, "pass_env")}
	env := l.settle(l.attribute(b, "env"))
	l.hide("", env)
	l.shared.Env = withEnv(nil, env)
}

// decodePools leaves Pools nil when their names are not known.
func (l *loader) decodePools(b *body) {
	pools := l.settle(l.attribute(b, "pools"))
	if !pools.IsKnown() {
		return
	}
	l.def.Pools = map[string]int{}
	if pools.IsNull() {
		return
	}
	for name, size := range pools.AsValueMap() {
		l.def.Pools[name] = 1
		if size.IsNull() {
			l.errorf(keyRange(b, "pools", name), "Invalid pools", "The size of %s is null. Write a whole number, 1 or more.", name)
		} else if size.IsKnown() {
			l.def.Pools[name] = int(values.Int(size))
		}
	}
}

func (l *loader) decodeTools(b *body) {
	tools, ok := l.setting(b, "tools")
	if !ok {
		l.def.Tools = []string{".venv", "venv", "node_modules"}
		return
	}
	for _, tool := range textsOf(tools) {
		if tool = filepath.Clean(tool); !filepath.IsLocal(tool) || tool == "." || isReserved(tool) {
			l.errorf(b.rangeOf("tools"), "Invalid tools", "%q cannot be linked into an attempt. Name a folder inside the project, other than in and previous.", tool)
		}
		tool, _ = l.onDisk(tool)
		l.def.Tools = append(l.def.Tools, tool)
	}
	l.def.Tools = distinct(l.def.Tools)
}

func (l *loader) budget(parent *body) pipeline.Budget {
	var budget pipeline.Budget
	for _, b := range parent.blocksOf("budget") {
		if !b.has("time") {
			l.lacks(b, "Empty budget", `It bounds nothing. Write time = "30m" or the like, or remove it.`)
		}
		budget.Time = l.duration(b, "time", 0)
	}
	return budget
}

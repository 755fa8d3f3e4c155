package hclspec

import (
	"cmp"
	"path/filepath"
	"regexp"
	"time"

	"github.com/hashicorp/hcl/v2"

	"baton/pipeline/hclspec/values"
)

const defaultKeep = 14 * 24 * time.Hour

func (l *loader) decodePipeline(blocks []*body) {
	if len(blocks) == 0 {
		file := filepath.Join(l.place, mainFile)
		start := hcl.Range{Filename: file, Start: hcl.InitialPos, End: hcl.InitialPos}
		l.errorf(start, "Missing pipeline block", `Add pipeline "NAME" {} to %s. Runs and hit rates are kept under that name.`, file)
		l.header = &body{}
		return
	}
	b := blocks[0]
	for _, extra := range blocks[1:] {
		l.errorf(extra.at, "Duplicate pipeline block", "A folder holds one pipeline, and this one is declared at %s. Merge the two.", sourceOf(b.at))
	}
	s := l.settings(b)
	l.header = b
	if budget := s.budget(); l.module == nil {
		l.def.Name, l.def.Source, l.def.Budget, l.def.Keep = b.name, sourceOf(b.at), budget, s.duration("keep", defaultKeep)
		l.def.Description, _ = s.text("description")
	} else if len(l.module.blocksOf("budget")) == 0 {
		l.module.decl.Budget = budget
	}
	l.decodePools(s)
	l.decodeTools(s)
	for _, pattern := range s.texts("mask") {
		switch compiled, err := regexp.Compile(pattern); {
		case err != nil:
			l.errorf(b.rangeOf("mask"), "Invalid mask", "Each is a regular expression in RE2 syntax: %s.", err)
		case compiled.MatchString(""):
			l.errorf(b.rangeOf("mask"), "Invalid mask", "%q matches empty text. Make it match at least one character, as with + in place of *.", pattern)
		default:
			l.def.Mask = append(l.def.Mask, compiled)
		}
	}
	l.hide("", s.value("env"))
}

// decodePools merges the folder's pools with the others. The pipeline's own size holds, and else the smallest.
func (l *loader) decodePools(s settings) {
	pools := s.value("pools")
	if l.pools == nil {
		l.pools = map[string]int{}
	}
	if l.poolsOpen = l.poolsOpen || !pools.IsKnown(); !pools.IsKnown() || pools.IsNull() {
		return
	}
	own := settings{s.ev, l.top.header}.value("pools").Type()
	for name, written := range pools.AsValueMap() {
		size := 1
		if written.IsNull() {
			l.errorf(keyRange(s.b, "pools", name), "Invalid pools", "The size of %s is null. Write a whole number, 1 or more.", name)
		} else if written.IsKnown() {
			size = int(values.Int(written))
		}
		if l.module == nil || !own.IsObjectType() || !own.HasAttribute(name) {
			l.pools[name] = min(size, cmp.Or(l.pools[name], size))
		}
	}
}

func (l *loader) decodeTools(s settings) {
	tools := []string{".venv", "venv", "node_modules"}
	if isSet(s.value("tools")) {
		tools = s.texts("tools")
	}
	for _, tool := range tools {
		if tool = filepath.Clean(tool); !filepath.IsLocal(tool) || tool == "." || isReserved(tool) {
			l.errorf(s.b.rangeOf("tools"), "Invalid tools", "%q cannot be linked into an attempt. Name a folder inside the project, other than in and previous.", tool)
		}
		tool, _ = l.onDisk(tool)
		l.tools = append(l.tools, tool)
	}
	if l.tools = distinct(l.tools); l.module == nil {
		l.def.Tools = l.tools
	}
}

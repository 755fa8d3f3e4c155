package hclspec

import (
	"slices"

	"baton/pipeline/hclspec/expr"
)

// warnEarlyListings points out a for_each that seems to wait for its block's after, and does not.
func (l *loader) warnEarlyListings() {
	if l.diags.HasErrors() {
		return
	}
	for _, folder := range l.folders {
		for _, block := range folder.blockList {
			if block.forEach == nil || block.forEach.owner != block {
				continue
			}
			// One that goes over the same files is not what brings them.
			at := slices.IndexFunc(block.after, func(before link) bool { return !block.repeatsLike(before.target) })
			if at < 0 || !folder.listsEarly(block.forEach.attribute) {
				continue
			}
			before, maker := block.after[at].target, "stage.NAME"
			if before.asStage != nil {
				maker = string(l.textAt(block.after[at].Range()))
			}
			l.warnf(block.forEach.Range(), "The files are listed too early",
				"fileset lists them when the run starts, before %s has run, so files that come of that wait for the next run. "+
					`Give the stage that brings them a dir output and write for_each = fileset("${%s.OUTPUT}/*"), or an output that lists them, and read that in for_each.`,
				before.addr, maker)
		}
	}
}

// listsEarly reports whether an expression takes a fileset that waits for no result: itself, or through locals and a module's vars.
func (p *program) listsEarly(a *attribute) bool {
	lists := func(a *attribute) bool {
		return !a.late && slices.ContainsFunc(a.Calls, func(call expr.Call) bool { return call.Name == "fileset" })
	}
	variables, locals := p.reach([]*attribute{a})
	return lists(a) || slices.ContainsFunc(locals, func(used *local) bool { return lists(used.attribute) }) ||
		slices.ContainsFunc(variables, func(v *variable) bool { return v.given != nil && p.declared.caller.listsEarly(v.given) })
}

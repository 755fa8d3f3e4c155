package hclspec

import (
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"baton/pipeline"
	"baton/pipeline/hclspec/expr"
)

// readsOf gives the outputs that expressions may use in this instance. It evaluates no more than their keys where it can.
func (ev *evaluation) readsOf(attributes ...*attribute) []pipeline.OutputRef {
	return refsOf(ev.membersOf(attributes...))
}

func refsOf(members []pipeline.Member) []pipeline.OutputRef {
	var refs []pipeline.OutputRef
	for _, member := range members {
		refs = append(refs, *member.From)
	}
	return distinct(refs)
}

// membersOf is readsOf with the place of each output. It may give one twice.
func (ev *evaluation) membersOf(attributes ...*attribute) []pipeline.Member {
	ev.touched = nil
	var visited []*local
	for _, a := range attributes {
		ev.touch(a, &visited)
	}
	return ev.touched
}

func (ev *evaluation) touch(a *attribute, visited *[]*local) {
	if a == nil || len(a.reads) == 0 {
		return
	}
	whole := false
	for _, ref := range a.Refs {
		ev.begin(a, nil)
		switch ref.Root {
		case "stage", "module":
			// A key that is missing may be one that try or a condition has in mind.
			if _, ok := ev.part(ref); !ok {
				whole = true
			}
		case "local":
			used := ev.locals[ref.Name]
			if len(used.reads) > 0 && !slices.Contains(*visited, used) && (ref.Part == nil || used.looks || !ev.touchHeld(ref)) {
				*visited = append(*visited, used)
				ev.touch(used.attribute, visited)
			}
		case "var":
			if v := ev.variables[ref.Name]; v.given != nil && len(v.given.held()) > 0 && !ev.touchHeld(ref) {
				ev.touched = append(ev.touched, ev.aside(ev.caller).membersOf(v.given)...)
			}
		case "each":
			if forEach := a.block.owner.each.forEach; ref.Name == "value" && len(forEach.reads) > 0 && !ev.touchHeld(ref) {
				ev.touch(forEach.attribute, visited)
			}
		}
	}
	if whole {
		ev.value(a)
	}
}

func (ev *evaluation) part(ref expr.Ref) (cty.Value, bool) {
	if ref.Part == nil {
		return cty.DynamicVal, false
	}
	v, diags := ev.running.Value(ref.Part)
	return v, diags == nil
}

// touchHeld notes the outputs in the value of a name, or in the element that is taken of it. It gives false when it cannot tell them.
func (ev *evaluation) touchHeld(ref expr.Ref) bool {
	v, ok := ev.part(ref)
	if !ok || !v.IsWhollyKnown() {
		if ref.Root == "local" {
			return false
		}
		if v, _ = ev.Lookup(ref); !v.IsWhollyKnown() {
			return false
		}
	}
	for _, text := range textsOf(v) {
		if s, _, ok := ev.trace(text); ok {
			ev.touched = append(ev.touched, s.Member)
		} else if ref.Root == "local" && strings.Contains(text, inputFolder+"/stage.") {
			return false // it has been worked into other text
		}
	}
	return true
}

// taken gives the outputs that an input takes. A from counts for what it evaluates to, unless only a run can tell.
func (ev *evaluation) taken(input *inputBlock) []pipeline.OutputRef {
	if from := input.source; input.kind == "from" && !from.mentions("param") {
		ev.hindrance, ev.looked = nil, false
		if v := ev.value(from); v.IsWhollyKnown() && ev.hindrance == nil && !ev.looked {
			return ev.outputsIn(from, v)
		}
	}
	return ev.readsOf(input.source)
}

// decisiveReads are the outputs that a for_each has read. Each of its instances comes after them.
type decisiveReads []readsOfBlock

type readsOfBlock struct {
	all   []pipeline.OutputRef
	byKey map[string][]pipeline.OutputRef
}

func groupReads(reads []pipeline.OutputRef) (grouped decisiveReads) {
	index := map[pipeline.Address]int{}
	for _, ref := range distinct(reads) {
		block := ref.Stage.Block()
		if _, ok := index[block]; !ok {
			index[block], grouped = len(grouped), append(grouped, readsOfBlock{byKey: map[string][]pipeline.OutputRef{}})
		}
		group := &grouped[index[block]]
		group.all = append(group.all, ref)
		for _, step := range ref.Stage.Path() {
			group.byKey[step.Key] = append(group.byKey[step.Key], ref)
		}
	}
	return grouped
}

// of gives those for one key. Where a for_each has sifted another block's instances, each needs only its own.
func (grouped decisiveReads) of(key string) (reads []pipeline.OutputRef) {
	for _, group := range grouped {
		if own := group.byKey[key]; key != "" && own != nil {
			reads = append(reads, own...)
		} else {
			reads = append(reads, group.all...)
		}
	}
	return reads
}

// decisive lists the outputs that decided that there is this instance.
func (at instance) decisive() []pipeline.OutputRef {
	if at.set == nil {
		return at.decidedBy
	}
	return slices.Concat(at.decidedBy, at.set.reads.of(at.key))
}

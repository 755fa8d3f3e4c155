package audit

import (
	"slices"

	"baton/pipeline"
)

// blocks is the declared edges of a definition, for questions about whole sets of blocks.
type blocks struct {
	stages       map[pipeline.Address]*pipeline.Stage
	needs, feeds map[pipeline.Address][]pipeline.Address
	// guarded are the stages that a gate guards, and gated the blocks whose publishing waits for some gate.
	guarded, gated map[pipeline.Address]bool
}

func blocksOf(def *pipeline.Definition) blocks {
	g := blocks{
		stages: map[pipeline.Address]*pipeline.Stage{}, guarded: map[pipeline.Address]bool{},
		needs: map[pipeline.Address][]pipeline.Address{}, feeds: map[pipeline.Address][]pipeline.Address{},
	}
	declare := func(block pipeline.Address, needs []pipeline.Address) {
		for _, need := range needs {
			for _, from := range membersOf(def, need.Block()) {
				g.needs[block], g.feeds[from] = append(g.needs[block], from), append(g.feeds[from], block)
			}
		}
	}
	for _, stage := range def.Stages {
		g.stages[stage.Addr] = stage
		declare(stage.Addr, slices.Concat(stagesOf(stage.Reads), stage.After))
	}
	var held []pipeline.Address
	for _, gate := range def.Gates {
		declare(gate.Addr, slices.Concat(stagesOf(gate.Reads), gate.Guards, gate.After))
		for _, guard := range gate.Guards {
			g.guarded[guard.Block()], held = true, append(held, guard.Block())
		}
		held = append(held, sentBack(gate)...)
	}
	g.gated = reach(g.feeds, held...)
	return g
}

// membersOf gives a module's stages and gates, and any other block as it is.
func membersOf(def *pipeline.Definition, block pipeline.Address) (members []pipeline.Address) {
	if block.Kind != pipeline.KindModule {
		return []pipeline.Address{block}
	}
	for _, stage := range def.Stages {
		members = append(members, stage.Addr)
	}
	for _, gate := range def.Gates {
		members = append(members, gate.Addr)
	}
	return slices.DeleteFunc(members, func(member pipeline.Address) bool { return !block.Covers(member) })
}

func stagesOf(refs []pipeline.OutputRef) (stages []pipeline.Address) {
	for _, ref := range refs {
		stages = append(stages, ref.Stage.Block())
	}
	return stages
}

// sentBack lists the stages that the gate's fixes rerun.
func sentBack(gate *pipeline.Gate) (stages []pipeline.Address) {
	for _, fix := range gate.Fixes {
		if !fix.Do && !slices.Contains(stages, fix.Stage.Block()) {
			stages = append(stages, fix.Stage.Block())
		}
	}
	return stages
}

// reach gives starts and all that the edges lead to from them.
func reach(edges map[pipeline.Address][]pipeline.Address, starts ...pipeline.Address) map[pipeline.Address]bool {
	seen := map[pipeline.Address]bool{}
	for queue := slices.Clone(starts); len(queue) > 0; queue = queue[1:] {
		if at := queue[0]; !seen[at] {
			seen[at], queue = true, append(queue, edges[at]...)
		}
	}
	return seen
}

package engine

import (
	"path"
	"slices"
	"strings"

	"baton/contracts"
	"baton/pipeline"
	"baton/pipeline/ledger"
)

// origin says what a result was made from, in a way that survives its being collected
// and made again, with other bytes or other fixes. Only irreversible stages need it.
type origin struct {
	digest contracts.Digest
	// byHand says that a person forced or edited this result or one before it, and so means it to count as new.
	byHand bool
}

// upstream is the outputs that a stage reads, whether as inputs or in expressions.
type upstream []upstreamOutput

type upstreamOutput struct {
	content contracts.Digest
	origin  origin
}

func upstreamOf(stage *pipeline.Stage, view world) upstream {
	var outputs upstream
	for _, ref := range stage.Reads {
		if content, ok := view.content(ref); ok {
			outputs = append(outputs, upstreamOutput{content.Digest, view.stages[ref.Stage].origin})
		}
	}
	return outputs
}

func (u upstream) byHand() bool {
	return slices.ContainsFunc(u, func(output upstreamOutput) bool { return output.origin.byHand })
}

func (u upstream) origins() []string {
	var digests []string
	for _, output := range u {
		digests = append(digests, output.origin.digest.String())
	}
	slices.Sort(digests)
	return slices.Compact(digests)
}

func definitionsOf(gates []*gateRun) []string {
	var digests []string
	for _, g := range gates {
		for _, check := range g.def.Checks {
			digests = append(digests, check.Digest.String())
		}
		for _, fix := range g.def.Fixes {
			digests = append(digests, fix.Variant.String())
		}
	}
	return digests
}

// originOf is a stage's recipe with the origins of earlier results in place of their bytes.
// Which of its gates' fixes were applied does not change it, but editing those gates does.
func originOf(job stageJob, d *draft, attempt *ledger.Attempt) origin {
	o := origin{digest: job.unfixed, byHand: job.upstream.byHand()}
	if attempt != nil && (attempt.Reason == forcedReason || attempt.Reason == ledger.EditedReason) {
		o.byHand = true
	}
	if len(job.layers) > 0 {
		return o
	}
	own := slices.DeleteFunc(slices.Clone(d.recipe), func(i pipeline.Ingredient) bool { return len(i.From) > 0 })
	fields := slices.Concat(job.upstream.origins(), job.senders, []string{own.Key().String()})
	if attempt != nil && (!d.cache.Enabled || d.cache.MaxAge > 0) {
		// It brings something in from the world, so its bytes are a source.
		for _, output := range attempt.Outputs {
			fields = append(fields, output.Digest.String())
		}
	}
	o.digest = contracts.DigestOfFields(fields...)
	return o
}

// deed identifies what an irreversible stage does: the stage and the data that it is given, and nothing that an edit can change.
func (w *worker) deed(d *draft, read upstream) ledger.Deed {
	var contents, sources []string
	taken := map[contracts.Digest]bool{}
	for _, input := range d.attempt.Inputs {
		for _, member := range input.Members {
			// A member's name counts, and the input's own does not.
			name, _ := strings.CutPrefix(member.At, path.Join("in", input.Name)+"/")
			if name == member.At {
				name = ""
			}
			contents, taken[member.Content.Digest] = append(contents, member.Content.Digest.String()+name), true
			if !strings.HasPrefix(member.Content.Path, w.store.Dir()+"/") {
				sources = append(sources, contents[len(contents)-1])
			}
		}
	}
	for _, output := range read {
		if !taken[output.content] {
			contents = append(contents, output.content.String())
		}
	}
	// A key that is a path may be spelled from the pipeline's folder or from the root.
	stage := []string{w.Definition.Name, strings.ReplaceAll(d.attempt.Owner, `["`+w.Definition.Dir+"/", `["`), string(d.attempt.Summary)}
	if len(contents) == 0 {
		// With no input, its command and files are all the data it has. Otherwise it would be done once for ever.
		stage = append(stage, d.key.String())
	}
	slices.Sort(contents)
	slices.Sort(sources)
	return ledger.Deed{
		Inputs: contracts.DigestOfFields(slices.Concat([]string{"inputs"}, stage, contents)...),
		Origin: contracts.DigestOfFields(slices.Concat([]string{"origin"}, stage, sources, read.origins())...),
	}
}

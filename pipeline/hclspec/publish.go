package hclspec

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/hashicorp/hcl/v2"
	"golang.org/x/text/unicode/norm"

	"baton/pipeline"
)

// publish is a path from the pipeline's folder, in a module too.
func (s settings) publish(p promise) (place string, unpublished bool) {
	v := s.value("publish")
	if !isSet(v) {
		return "", v.IsNull()
	}
	written := v.AsString()
	if written == "" || !p.Folder && strings.HasSuffix(written, "/") {
		s.errorf("publish", "Invalid publish", "It is the path of the copy, name and all. Write %q or the like.", written+filepath.Base(p.At))
		return "", false
	}
	return filepath.Clean(written), false
}

// spellCopy finds the folder that a copy goes into, and an earlier copy, however their accents are encoded.
func (p *program) spellCopy(place string) string {
	if norm.NFD.IsNormalString(place) {
		return place // looking for another spelling would list the folder for each copy of a batch
	}
	folder, name := filepath.Split(place)
	folder, _ = p.onDisk(folder)
	spelled, _ := p.onDisk(folder + name)
	return spelled
}

// checkPublishing checks the copies that are the same for every instance. An expansion checks the others.
func (l *loader) checkPublishing() {
	published := newPlaces()
	for _, stage := range l.allStages() {
		_ = stage.probed.checkCopies(published) // they are among the diagnostics already
	}
}

// clash is a copy that would land on an earlier one.
type clash struct {
	*hcl.Diagnostic
	earlier  string // that one's output
	samePath bool   // and not one inside the other
}

// checkCopies refuses a copy that would land on another, on baton's own files, or on what its stage reads.
func (ev *evaluation) checkCopies(published places) (clashes []clash) {
	for i, p := range ev.promises {
		if p.Publish == "" {
			continue
		}
		output := ev.stage.outputList[i]
		ref := pipeline.OutputRef{Stage: ev.address(ev.stage.repeater), Output: p.Name}
		target, at := ev.top.inProject(p.Publish), output.rangeOf("publish")
		other, input := published.add(target, ref.String()), ev.inputAt(target, p.Folder)
		switch folder := filepath.Dir(target); {
		case within(ev.top.dir, target) || within(ev.dir, target):
			ev.errorf(at, "Publishing over the pipeline", "%q holds the pipeline itself. Publish to a place of its own, such as %q.", p.Publish, "out/"+output.name)
		case overlap(target, ev.stateDir):
			ev.errorf(at, "Publishing into the state folder", "baton keeps its results in %s. Publish to another place, such as %q.", ev.stateDir, "out/"+output.name)
		case (folder == ev.top.dir || folder == ev.dir) && isDefinitionFile(filepath.Base(target)):
			ev.errorf(at, "Publishing over a definition file", "%s is read as part of this pipeline. Publish to another place.", filepath.Base(target))
		case other != "":
			cure := "Change one of them."
			if strings.Contains(other, "[") {
				cure = fmt.Sprintf("Give each instance a path of its own in place of %q, with something from its key.", p.Publish)
			}
			ev.errorf(at, "Two outputs published to one place", "%s is published to the same path as %s, or one inside the other. %s", ref, other, cure)
			clashes = append(clashes, clash{(*ev.diags)[len(*ev.diags)-1], other, published.taken[target] == other})
		case input != nil:
			ev.errorf(at, "Publishing over the stage's own input", "%q would be part of input.%s, so every run would change what the next one reads. Publish to another place.", p.Publish, input.name)
		}
	}
	return clashes
}

// inputAt finds an input of the stage that a copy at target would change.
func (ev *evaluation) inputAt(target string, folder bool) *inputBlock {
	for _, input := range ev.stage.inputList {
		if input.kind == "from" {
			continue
		}
		probe := ev.aside(ev.instance)
		probe.params = ev.stage.probed.params
		for _, known := range textsOf(probe.value(input.source)) {
			fixed, pattern := known, ""
			if input.kind == "glob" {
				fixed, pattern = doublestar.SplitPattern(known)
			}
			fixed = ev.home(input.source, known).inProject(fixed)
			if known == "" || !overlap(target, fixed) {
				continue
			}
			below := strings.TrimPrefix(strings.TrimPrefix(target, fixed), "/")
			if pattern == "" || within(fixed, target) || !folder && doublestar.MatchUnvalidated(pattern, below) {
				return input
			}
		}
	}
	return nil
}

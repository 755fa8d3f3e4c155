package hclspec

import (
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

func (l *loader) decodePublish(output *outputBlock) string {
	v := l.settle(l.attribute(output.body, "publish"))
	if output.unpublished = v.IsNull(); !isSet(v) {
		return ""
	}
	written := v.AsString()
	if written == "" || !output.task.Folder && strings.HasSuffix(written, "/") {
		l.errorf(output.rangeOf("publish"), "Invalid publish", "It is the path of the copy, name and all. Write %q or the like.", written+filepath.Base(output.task.At))
		return ""
	}
	// The copy goes into a folder that is there already, however its accents are encoded.
	folder, name := filepath.Split(filepath.Clean(written))
	folder, _ = l.onDisk(folder)
	spelled, _ := l.onDisk(folder + name)
	return spelled
}

// checkPublishing refuses a copy that would land on another, on baton's own files, or on what its stage reads.
func (l *loader) checkPublishing() {
	published := newPlaces()
	for _, stage := range l.stageList {
		for _, output := range stage.outputList {
			if output.task.Publish == "" {
				continue
			}
			target, at := l.inProject(output.task.Publish), output.rangeOf("publish")
			other, input := published.add(target, output.ref.String()), l.inputAt(stage, target, output.task.Folder)
			switch {
			case within(l.dir, target):
				l.errorf(at, "Publishing over the pipeline", "%q holds the pipeline itself. Publish to a place of its own, such as %q.", output.task.Publish, "out/"+output.name)
			case overlap(target, l.stateDir):
				l.errorf(at, "Publishing into the state folder", "baton keeps its results in %s. Publish to another place, such as %q.", l.stateDir, "out/"+output.name)
			case filepath.Dir(target) == l.dir && isDefinitionFile(filepath.Base(target)):
				l.errorf(at, "Publishing over a definition file", "%s is read as part of this pipeline. Publish to another place.", filepath.Base(target))
			case other != "":
				l.errorf(at, "Two outputs published to one place", "%s is published to the same path as %s, or one inside the other. Change one of them.", output.ref, other)
			case input != nil:
				l.errorf(at, "Publishing over the stage's own input", "%q would be part of input.%s, so every run would change what the next one reads. Publish to another place.", output.task.Publish, input.name)
			}
		}
	}
}

// inputAt finds an input of the stage that a copy at target would change.
func (l *loader) inputAt(stage *stageBlock, target string, folder bool) *inputBlock {
	for _, input := range stage.inputList {
		for _, known := range input.known {
			fixed, pattern := known, ""
			if input.kind == "glob" {
				fixed, pattern = doublestar.SplitPattern(known)
			}
			fixed, _ = l.onDisk(fixed)
			fixed = l.inProject(fixed)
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

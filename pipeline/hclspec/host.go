package hclspec

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/zclconf/go-cty/cty"

	"baton/contracts"
	"baton/contracts/store"
	"baton/gates/measure"
	"baton/pipeline"
	"baton/pipeline/hclspec/expr"
	"baton/pipeline/hclspec/functions"
	"baton/stages"
)

// source is what lies behind a path in an attempt's folder. That folder does not exist
// while expressions are evaluated, so a function that is given such a path goes to the source.
type source struct {
	pipeline.Member
	extension string // of an output
	input     int    // its place among the laid inputs, counted from 1; 0 when it is not an input
}

// sighting is something outside the definition that an expression looked at.
type sighting struct {
	file   string // a project file, from the pipeline's folder
	env    string
	answer string
}

func (ev *evaluation) note(s sighting) {
	if ev.seen != nil {
		ev.seen(s)
	}
}

func (ev *evaluation) addSource(s source) {
	if ev.sources == nil {
		ev.sources = map[string]source{}
	}
	ev.sources[s.At] = s
}

// resultPath is the value of stage.S.O: where it would be laid for a check's command.
func (ev *evaluation) resultPath(at instance, stage *stageBlock, output *outputBlock) cty.Value {
	ref, extension := pipeline.OutputRef{Stage: at.address(stage.repeater), Output: output.name}, output.extension()
	if output.placeVaries {
		extension = ev.aside(at).promisedPlace(output).extension()
	}
	// A key may be any text, and this path must be safe anywhere.
	name := "stage." + stage.name + "." + output.name
	if ref.Stage.Module != "" || ref.Stage.Key != "" {
		name += "-" + contracts.DigestOfFields(ref.Stage.Module, ref.Stage.Key).String()[:instanceDigits]
	}
	place := inputFolder + "/" + name + extension
	member := pipeline.Member{At: place, From: &ref}
	ev.addSource(source{Member: member, extension: extension})
	ev.touched = append(ev.touched, member)
	return cty.StringVal(place)
}

// instanceDigits is how many hexadecimal digits tell the outputs of a block's instances apart.
const instanceDigits = 16

// sourceTables lists where the paths that the evaluation can meet are noted.
func (ev *evaluation) sourceTables(yield func(map[string]source) bool) {
	for _, table := range [...]map[string]source{ev.sources, ev.passedIn, ev.set.held(), ev.sender.set.held()} {
		if !yield(table) {
			return
		}
	}
	for _, kept := range ev.borrowed {
		if !yield(kept.sources) {
			return
		}
	}
}

func (ev *evaluation) allSources() map[string]source {
	all := map[string]source{}
	for table := range ev.sourceTables {
		maps.Copy(all, table)
	}
	return all
}

// sourcesIn adds to a table the outputs that a value holds.
func (ev *evaluation) sourcesIn(v cty.Value, table map[string]source) map[string]source {
	for _, text := range textsOf(v) {
		if s, _, ok := ev.trace(text); ok {
			if table == nil {
				table = map[string]source{}
			}
			table[s.At] = s
		}
	}
	return table
}

// trace finds the source that a path is, or lies within, and the rest of the path below it.
func (ev *evaluation) trace(written string) (s source, rest string, ok bool) {
	written = path.Clean(written)
	for at := written; at != "." && at != "/"; at = path.Dir(at) {
		for table := range ev.sourceTables {
			if s, ok := table[at]; ok {
				return s, strings.TrimPrefix(written[len(at):], "/"), true
			}
		}
	}
	return source{}, "", false
}

func (ev *evaluation) sourceFile(s source) (measure.File, error) {
	switch {
	case s.From == nil:
		return measure.File{Path: ev.top.inProject(s.Path), Label: s.Path}, nil
	case ev.world == nil || ev.inquiry != nil && !ev.inquiry.open(*s.From):
		return measure.File{}, functions.ErrUnknown
	}
	stored, ok := ev.world.Output(*s.From)
	if !ok {
		return measure.File{}, &pipeline.SkippedError{Needs: *s.From}
	}
	return measure.File{Path: stored, Label: s.From.String()}, nil
}

// locate finds the file that a path stands for, as it is spelled on disk.
func (ev *evaluation) locate(written string) (file measure.File, exists bool, err error) {
	ev.looked = true
	file.Label = ev.fromTop(ev.current, written)
	file.Path = ev.top.inProject(file.Label)
	s, rest, traced := ev.trace(written)
	if traced {
		if file, err = ev.sourceFile(s); err != nil {
			return file, false, err
		}
		file = measure.File{Path: filepath.Join(file.Path, rest), Label: path.Join(file.Label, rest)}
	}
	file.Path, exists = store.Spelling(file.Path)
	return file, exists && written != "", nil
}

// Open implements functions.Host.
func (ev *evaluation) Open(written string) (measure.File, error) {
	file, exists, err := ev.locate(written)
	if err != nil {
		return file, err
	}
	ev.note(sighting{file: ev.fromTop(ev.current, written)})
	if !exists {
		return file, ev.missing(fmt.Errorf("%q does not exist", file.Label))
	}
	if s, _, _ := ev.trace(written); s.input > 0 {
		ev.laid[s.input-1].Read = stages.ReadExpression
	}
	return file, nil
}

// missing excuses in a probe what may be there by the time of a run.
func (ev *evaluation) missing(err error) error {
	if ev.world == nil && !ev.final {
		return functions.ErrUnknown
	}
	return err
}

// Exists implements functions.Host.
func (ev *evaluation) Exists(written string) (bool, error) {
	_, exists, err := ev.locate(written)
	if skipped := (*pipeline.SkippedError)(nil); errors.As(err, &skipped) {
		return false, nil
	}
	ev.note(sighting{answer: fmt.Sprint(exists)})
	return exists, err
}

// Glob implements functions.Host. Within an input or a result it gives paths that lead back to it.
func (ev *evaluation) Glob(pattern string, minAge time.Duration) ([]string, error) {
	ev.looked = true
	s, rest, traced := ev.trace(pattern)
	if !traced {
		home := ev.home(ev.current, pattern)
		paths, err := store.Glob(home.dir, pattern, ev.stateDir)
		if minAge > 0 {
			paths = slices.DeleteFunc(paths, func(file string) bool {
				info, err := os.Stat(home.inProject(file))
				return err != nil || ev.now.Sub(info.ModTime()) < minAge
			})
		}
		ev.note(sighting{answer: strings.Join(paths, "\x00")})
		return paths, err
	}
	if minAge > 0 {
		return nil, errors.New("an input or output is complete, and its files have no age; leave the second argument out")
	}
	folder, err := ev.sourceFile(s)
	if err != nil {
		return nil, err
	}
	paths, err := store.Glob(folder.Path, cmp.Or(rest, "**"))
	for i := range paths {
		paths[i] = path.Join(s.At, paths[i])
	}
	return paths, err
}

// Env implements functions.Host.
func (ev *evaluation) Env(name string, required bool) (value string, set bool, err error) {
	value, set = ev.environ[name]
	ev.note(sighting{env: name, answer: value})
	if !set && required {
		err = fmt.Errorf("%s is not set; set it, or write env(%q, DEFAULT)", name, name)
		if ev.allowUnset {
			err = ev.missing(err)
		}
	}
	return value, set, err
}

// Measure implements functions.Host.
func (ev *evaluation) Measure(name string, files []measure.File) (json.RawMessage, []string, error) {
	if ev.world == nil {
		return nil, nil, functions.ErrUnknown
	}
	result, err := ev.world.Measure(ev.ctx, name, files, ev.fields)
	if tool := (*measure.ToolError)(nil); errors.As(err, &tool) || err != nil && ev.ctx.Err() != nil {
		err = &expr.Fault{Err: err}
	}
	return result, ev.fields, err
}

func (p *program) inProject(written string) string {
	if filepath.IsAbs(written) {
		return filepath.Clean(written)
	}
	return filepath.Join(p.dir, written)
}

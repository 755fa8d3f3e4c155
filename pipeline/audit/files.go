package audit

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"baton/pipeline"
)

// Given is a word that followed --good or --bad.
type Given struct {
	Label Label
	// Word is a file, folder or glob, from the working folder. OUTPUT= before it says which output it stands for.
	Word string
	// Follows says that it came after another word of the same flag, and so stands for the same output.
	Follows bool
}

// column is the files given for one output under one label.
type column struct {
	paths []string
	// many says that they were given by a folder or glob, so that even a single one is not meant for every sample.
	many bool
}

// Samples finds the files that were given, and puts together those that belong to one sample.
// Every error is a fault in what was given.
func (b *Bench) Samples(check *pipeline.Check, given []Given) (samples []Sample, err error) {
	var outputs []pipeline.OutputRef
	for _, ref := range check.Reads {
		if !slices.Contains(outputs, blockRef(ref)) {
			outputs = append(outputs, blockRef(ref))
		}
	}
	if len(outputs) == 0 {
		return nil, fmt.Errorf("check.%s reads no output, so no file can stand in; leave out --good and --bad to go by its history", check.Name)
	}
	columns := map[Label]map[pipeline.OutputRef]column{Good: {}, Bad: {}}
	var output pipeline.OutputRef
	for _, g := range given {
		named, pattern := cutOutput(g.Word, outputs)
		switch {
		case named != nil:
			output = *named
		case len(outputs) == 1:
			output = outputs[0]
		case !g.Follows:
			return nil, fmt.Errorf("check.%s reads %d outputs, so say which %q stands for. Write\n  %s", check.Name, len(outputs), g.Word, usage(g.Label, outputs))
		}
		paths, err := find(pattern, b.isFolder(output))
		if err != nil {
			return nil, fmt.Errorf("--%s %s: %w", g.Label, g.Word, err)
		}
		c := columns[g.Label][output]
		columns[g.Label][output] = column{append(c.paths, paths...), c.many || paths[0] != filepath.Clean(pattern)}
	}
	labels := map[string]Label{}
	for _, label := range []Label{Good, Bad} {
		joined, err := join(label, outputs, columns[label])
		if err != nil {
			return nil, err
		}
		for _, sample := range joined {
			if other, known := labels[fmt.Sprint(sample.outputs)]; known && other != label {
				return nil, fmt.Errorf("%s is given as both good and bad", sample.Name)
			}
			labels[fmt.Sprint(sample.outputs)] = label
		}
		samples = append(samples, joined...)
	}
	return samples, nil
}

func usage(label Label, outputs []pipeline.OutputRef) string {
	var words []string
	for _, output := range outputs {
		words = append(words, fmt.Sprintf("--%s %s.%s=FILES", label, output.Stage.Name, output.Output))
	}
	return strings.Join(words, " ")
}

func cutOutput(word string, outputs []pipeline.OutputRef) (*pipeline.OutputRef, string) {
	name, pattern, ok := strings.Cut(word, "=")
	for _, output := range outputs {
		if ok && (name == output.String() || strings.TrimPrefix(name, "stage.") == output.Stage.Name+"."+output.Output) {
			return &output, pattern
		}
	}
	return nil, word
}

func (b *Bench) isFolder(output pipeline.OutputRef) bool {
	return slices.ContainsFunc(b.def.Stages, func(stage *pipeline.Stage) bool {
		return stage.Addr == output.Stage && slices.ContainsFunc(stage.Outputs, func(o pipeline.Output) bool { return o.Name == output.Output && o.Folder })
	})
}

// find gives at least one path. A folder stands for the files in it, unless the output is a folder itself.
func find(pattern string, wantsFolders bool) (paths []string, err error) {
	matches := []string{filepath.Clean(pattern)}
	if _, err := os.Lstat(pattern); err != nil {
		if matches, err = doublestar.FilepathGlob(pattern, doublestar.WithFailOnIOErrors(), doublestar.WithNoHidden()); err != nil {
			return nil, err
		}
	}
	for _, match := range matches {
		if info, err := os.Stat(match); wantsFolders || err != nil || !info.IsDir() {
			paths = append(paths, match)
			continue
		}
		err := fs.WalkDir(os.DirFS(match), ".", func(path string, entry fs.DirEntry, err error) error {
			switch hidden := path != "." && strings.HasPrefix(filepath.Base(path), "."); {
			case err != nil:
				return err
			case hidden && entry.IsDir():
				return fs.SkipDir
			case !hidden && !entry.IsDir():
				paths = append(paths, filepath.Join(match, path))
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	if len(paths) == 0 || pattern == "" {
		return nil, errors.New("there is no such file")
	}
	return paths, nil
}

// join makes samples of the columns' files. An output that was given one file by name has it in every sample.
func join(label Label, outputs []pipeline.OutputRef, columns map[pipeline.OutputRef]column) ([]Sample, error) {
	if len(columns) == 0 {
		return nil, nil
	}
	shared, varying := map[pipeline.OutputRef]string{}, map[pipeline.OutputRef][]string{}
	for i, output := range outputs {
		paths := distinctPaths(columns[output].paths)
		switch isLast := i == len(outputs)-1; {
		case len(paths) == 0:
			return nil, fmt.Errorf("no %s file stands for %s, which the check reads too; add %s", label, output, usage(label, outputs[i:i+1]))
		case len(paths) == 1 && !columns[output].many && (!isLast || len(varying) > 0):
			shared[output] = absolute(paths[0])
		default:
			varying[output] = paths
		}
	}
	keyOf, err := pairing(varying)
	if err != nil {
		return nil, err
	}
	var samples []Sample
	places := map[string]int{}
	for _, output := range outputs {
		for _, path := range varying[output] {
			if _, known := places[keyOf(path)]; !known {
				places[keyOf(path)], samples = len(samples), append(samples, Sample{Name: path, Label: label, outputs: maps.Clone(shared)})
			}
			samples[places[keyOf(path)]].outputs[output] = absolute(path)
		}
	}
	for i, sample := range samples {
		if lacking := slices.DeleteFunc(slices.Clone(outputs), func(ref pipeline.OutputRef) bool { return sample.outputs[ref] != "" }); len(lacking) > 0 {
			samples[i].Problem = fmt.Sprintf("no file for %s goes with it", series(lacking))
		}
	}
	return samples, nil
}

// pairing finds what the files of one sample share: their name less its extension, or else their folder.
// It never goes by order, in which one missing file would shift all the rest.
func pairing(columns map[pipeline.OutputRef][]string) (keyOf func(string) string, err error) {
	if len(columns) == 1 {
		return absolute, nil
	}
	stem := func(path string) string { return strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)) }
	folder := func(path string) string { return filepath.Dir(absolute(path)) }
	for _, keyOf := range []func(string) string{stem, folder} {
		all, files, repeats := map[string]bool{}, 0, false
		for _, paths := range columns {
			keys := map[string]bool{}
			for _, path := range paths {
				keys[keyOf(path)], all[keyOf(path)] = true, true
			}
			files, repeats = files+len(paths), repeats || len(keys) < len(paths)
		}
		if !repeats && len(all) < files {
			return keyOf, nil
		}
	}
	return nil, errors.New("it is not clear which files belong together; give those of one sample the same name, as in 1.mp4 and 1.srt, or a folder of their own")
}

func distinctPaths(paths []string) []string {
	seen := map[string]bool{}
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		repeated := seen[absolute(path)]
		seen[absolute(path)] = true
		return repeated
	})
}

func absolute(path string) string {
	if resolved, err := filepath.Abs(path); err == nil {
		return resolved
	}
	return path // with no working folder, opening it gives the error
}

package hclspec

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"baton/pipeline"
	"baton/pipeline/hclspec/schema"
	"baton/pipeline/hclspec/syntax"
)

const mainFile = "baton.hcl"

// isDefinitionFile passes over hidden files, such as an editor's locks and macOS's ._ files.
func isDefinitionFile(name string) bool {
	return name == mainFile || strings.HasSuffix(name, "."+mainFile) && !strings.HasPrefix(name, ".")
}

// parseFiles gives the blocks of all the definition's files, or nil when some file could not be parsed.
func (l *loader) parseFiles() *body {
	sources, ok := l.scanFiles()
	top := &body{spec: schema.File()}
	for _, source := range sources {
		parsed, diags := source.Body()
		l.diags = append(l.diags, diags...)
		if parsed == nil {
			ok = false
			continue
		}
		l.files[parsed.SrcRange.Filename].Body = parsed
		top.blocks = append(top.blocks, l.decodeBody(&hclsyntax.Block{Body: parsed}, top.spec).blocks...)
	}
	if !ok {
		return nil
	}
	return top
}

// scanFiles reads the files and holds them to the limits before any is parsed.
func (l *loader) scanFiles() (sources []*syntax.Source, ok bool) {
	entries, err := os.ReadDir(l.dir)
	if err != nil {
		l.commandLineError("Cannot read the pipeline's folder", "%s: %s. Name the folder that holds %s with -C.", l.dir, reason(err), mainFile)
		return nil, false
	}
	if !slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() == mainFile }) {
		l.commandLineError("No pipeline here", "%s has no %s. Write one, or name another folder with -C.", l.dir, mainFile)
		return nil, false
	}
	stages := 0
	for _, entry := range entries {
		if !isDefinitionFile(entry.Name()) {
			continue
		}
		if source := l.scanFile(filepath.Join(l.dir, entry.Name()), filepath.Join(l.place, entry.Name()), syntax.Scan); source != nil {
			sources = append(sources, source)
			stages += source.Stages
		}
		if stages > pipeline.MaxInstances {
			l.commandLineError("Too many stages", "With %s the pipeline goes past the limit of %d stages. Split it into several pipelines.", entry.Name(), pipeline.MaxInstances)
			return nil, false
		}
	}
	return sources, !l.diags.HasErrors()
}

func (l *loader) scanFile(path, name string, scan func(string, []byte) (*syntax.Source, hcl.Diagnostics)) *syntax.Source {
	text, err := syntax.Read(path)
	if err != nil {
		l.commandLineError("Cannot read "+name, "%s: %s.", path, reason(err))
		return nil
	}
	l.files[name] = &hcl.File{Bytes: text}
	source, diags := scan(name, text)
	l.diags = append(l.diags, diags...)
	return source
}

// reason is an error less the operation and path that the os package puts before it.
func reason(err error) error {
	if pathError := (*fs.PathError)(nil); errors.As(err, &pathError) {
		return pathError.Err
	}
	return err
}

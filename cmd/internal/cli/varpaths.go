package cli

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"baton/cmd/internal/term"
)

// settlePaths deals with each --var that names a file from where the user stands, though a relative path is the
// pipeline's own. Where the meaning is certain it makes the path absolute, in place, and reports that it did.
// Otherwise it says what to type.
func (a *app) settlePaths(place term.Place, files map[string]*hcl.File) (changed bool) {
	for i, option := range a.vars {
		name, value, _ := strings.Cut(option, "=")
		if value == "" || filepath.IsAbs(value) {
			continue
		}
		mine, theirs := filepath.Join(place.Here, value), filepath.Join(place.Dir, value)
		here, err := os.Stat(mine)
		if err != nil {
			continue
		}
		there, err := os.Stat(theirs)
		switch isPath := isInputPath(files, name); {
		case err == nil && os.SameFile(here, there):
		case err != nil && isPath:
			a.vars[i], changed = name+"="+mine, true
		case isPath || strings.ContainsAny(value, "/."):
			a.warnf("as a path, --var %s means %s, in the pipeline's folder. For the one here, write --var %s",
				term.Quote(option), place.Path(theirs), term.Quote(name+"="+mine))
		}
	}
	return changed
}

// isInputPath reports whether some input has path = var.NAME.
func isInputPath(files map[string]*hcl.File, name string) bool {
	for _, file := range files {
		body, ok := file.Body.(*hclsyntax.Body)
		if !ok {
			continue
		}
		for _, stage := range body.Blocks {
			for _, input := range stage.Body.Blocks {
				if path := input.Body.Attributes["path"]; input.Type == "input" && path != nil && isVariable(path.Expr, name) {
					return true
				}
			}
		}
	}
	return false
}

func isVariable(expression hcl.Expression, name string) bool {
	traversal, diagnostics := hcl.AbsTraversalForExpr(expression)
	if diagnostics.HasErrors() || len(traversal) != 2 || traversal.RootName() != "var" {
		return false
	}
	attribute, ok := traversal[1].(hcl.TraverseAttr)
	return ok && attribute.Name == name
}

// Package schema checks JSON, JSON Lines and CSV files against a JSON Schema.
package schema

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"baton/contracts"
	"baton/contracts/textfile"
)

// address stands for the schema's own file, so that messages do not depend on where the project lies.
const address = "schema:///root"

// Schema is a JSON Schema that is ready for use, from several goroutines at once.
type Schema struct {
	root *jsonschema.Schema
	list *list // set if a JSON array can be checked one item at a time
}

// Load reads a schema. It refuses one that refers to another file, or that holds a rule that would not be checked.
func Load(path string) (*Schema, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var faults report
	s, err := compile(file, &faults)
	if err == nil {
		err = locate(file, faults.kept)
	}
	if err != nil {
		return nil, err
	}
	var errs []error
	for _, finding := range faults.findings() {
		finding.File = filepath.Base(path)
		errs = append(errs, errors.New(finding.String()))
	}
	return s, errors.Join(errs...)
}

// compile returns nil if it adds to faults.
func compile(file *os.File, faults *report) (*Schema, error) {
	doc, err := readDocument(file)
	if err != nil {
		return nil, faults.addIfContent(err)
	}
	if vet(doc, faults); faults.total > 0 {
		return nil, nil
	}
	compiler := jsonschema.NewCompiler()
	compiler.DefaultDraft(jsonschema.Draft2020)
	compiler.UseLoader(jsonschema.SchemeURLLoader{}) // knows no scheme, so loads nothing
	compiler.AssertFormat()
	compiler.AssertContent()
	if err := compiler.AddResource(address, doc); err != nil {
		return nil, err
	}
	root, err := compiler.Compile(address)
	if err == nil {
		return &Schema{root: root, list: asList(doc, root)}, nil
	}
	if invalid, ok := errors.AsType[*jsonschema.SchemaValidationError](err); ok {
		for _, v := range violations(invalid.Err) {
			faults.addAt(v, 0)
		}
	} else {
		faults.add(fault{Finding: contracts.Finding{Message: strings.ReplaceAll(err.Error(), address, "")}})
	}
	return nil, nil
}

// Applies reports whether a schema can be checked on a file of this name.
func Applies(name string) bool {
	return slices.Contains([]string{".json", ".jsonl", ".ndjson", ".csv", ".tsv"}, extension(name))
}

func extension(name string) string { return strings.ToLower(filepath.Ext(name)) }

// Check returns what is wrong with the file at path: at most 20 findings, and then one that counts the rest.
// With a nil schema it checks only that a .json parses. The error is for a file that could not be read.
func Check(path string, s *Schema) ([]contracts.Finding, error) {
	kind := extension(path)
	if s == nil && kind != ".json" {
		return nil, nil
	}
	if !Applies(path) {
		return []contracts.Finding{{Message: "a schema can be checked only on a .json, .jsonl, .ndjson, .csv or .tsv file"}}, nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()

	var faults report
	switch {
	case s == nil:
		err = checkSyntax(file)
	case kind == ".json":
		err = s.checkJSON(file, &faults)
	case kind == ".csv" || kind == ".tsv":
		err = s.checkTable(file, &faults)
	default:
		err = s.checkLines(file, &faults)
	}
	if err := faults.addIfContent(err); err != nil {
		return nil, err
	}
	if err := locate(file, faults.kept); err != nil {
		return nil, err
	}
	return faults.findings(), nil
}

const maxFindings = 20

// fault is a finding whose line may have to be looked up.
type fault struct {
	contracts.Finding
	pointer *string // into the file's one JSON value
}

// report keeps the first faults and counts them all.
type report struct {
	kept  []fault
	total int
}

func (r *report) add(f fault) {
	if r.total++; r.total <= maxFindings {
		r.kept = append(r.kept, f)
	}
}

// addAt adds a violation in the JSON value on a line or, when line is zero, in the file's one value.
func (r *report) addAt(v violation, line int) {
	f := fault{Finding: contracts.Finding{Line: line, Kind: v.keyword, Message: v.message}}
	pointer := pointerTo(v.path)
	if pointer != "" {
		f.Message = fmt.Sprintf("at %s: %s", pointer, v.message)
	}
	if line == 0 {
		f.pointer = &pointer
	}
	r.add(f)
}

// addIfContent takes err as a fault if the file's content is to blame, and otherwise returns it.
func (r *report) addIfContent(err error) error {
	content, ok := errors.AsType[*textfile.Error](err)
	if !ok {
		return err
	}
	r.add(fault{Finding: contracts.Finding{Line: content.Line, Kind: "syntax", Message: content.Cause}})
	return nil
}

func (r *report) findings() []contracts.Finding {
	var findings []contracts.Finding
	for _, f := range r.kept {
		findings = append(findings, f.Finding)
	}
	slices.SortStableFunc(findings, func(a, b contracts.Finding) int { return a.Line - b.Line })
	if rest := r.total - len(r.kept); rest > 0 {
		findings = append(findings, contracts.Finding{Message: fmt.Sprintf("and %d more", rest)})
	}
	return findings
}

package local

import (
	"context"
	"fmt"
	"path"
	"slices"
	"sync"

	"baton/contracts"
	"baton/contracts/schema"
	"baton/contracts/store"
	"baton/stages"
)

// schemas compiles each schema once, however many attempts promise it.
type schemas struct {
	mu       sync.Mutex
	compiled map[contracts.Digest]*schema.Schema
}

// loadAll finds a faulty schema before the command has spent any time.
func (s *schemas) loadAll(outputs []stages.Output) error {
	for _, output := range outputs {
		if _, err := s.of(output); err != nil {
			return err
		}
	}
	return nil
}

func (s *schemas) of(output stages.Output) (*schema.Schema, error) {
	if output.Schema == nil {
		return nil, nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	content := output.Schema.Content
	if compiled := s.compiled[content.Digest]; compiled != nil {
		return compiled, nil
	}
	compiled, err := schema.Load(content.Path)
	if err != nil {
		return nil, fmt.Errorf("the schema of output %q: %w", output.Name, err)
	}
	if s.compiled == nil {
		s.compiled = map[contracts.Digest]*schema.Schema{}
	}
	s.compiled[content.Digest] = compiled
	return compiled, nil
}

func (s *schemas) forget(digest contracts.Digest) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.compiled, digest)
}

// checkForm holds a file against its schema, or a .json against JSON. A folder's schema is for each data file in it.
func (a *attempt) checkForm(ctx context.Context, output stages.Output, at string, manifest contracts.Manifest) error {
	compiled, err := a.schemas.of(output)
	if err != nil || compiled == nil && output.Folder {
		return err
	}
	fault := "is not valid JSON"
	if compiled != nil {
		fault = "does not fit its schema " + output.Schema.Origin
		source := &laid{File: *output.Schema}
		source.At = source.Origin
		if same, err := a.checkSource(ctx, source); !same {
			a.schemas.forget(output.Schema.Content.Digest)
			return err
		}
	}
	var places []contracts.Finding
	if output.Folder {
		manifest = slices.DeleteFunc(manifest, func(entry contracts.Entry) bool {
			return entry.Mode == contracts.ModeFolder || !schema.Applies(entry.Path)
		})
	}
	if len(manifest) == 0 {
		places = append(places, contracts.Finding{File: output.At, Message: "it holds no JSON, JSON Lines or CSV file"})
	}
	for _, entry := range manifest {
		findings, err := schema.Check(store.EntryPath(at, entry), compiled)
		if err != nil {
			return err
		}
		for _, finding := range findings {
			finding.File = path.Join(output.At, entry.Path)
			for _, text := range []*string{&finding.Message, &finding.Expected, &finding.Actual} {
				*text = a.masker.String(*text)
			}
			places = append(places, finding)
		}
	}
	if len(places) > 0 {
		a.breach(contracts.OutputMalformed, output.Name, "output %q of %s %s: %s", output.Name, a.Owner, fault, places[0])
		a.breaches[len(a.breaches)-1].Places = places
	}
	return nil
}

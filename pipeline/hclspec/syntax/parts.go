package syntax

import (
	"bytes"
	"errors"
	"runtime"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"golang.org/x/sync/errgroup"
)

// partSize is about how much of a long file is parsed at a time. HCL keeps a hundred bytes for
// each token, in one growing list, so a long file in parts takes far less memory and time.
const partSize = 4 << 10

var errNotPlain = errors.New("the part holds more than sound blocks")

// parseInParts parses the top-level blocks between the cuts side by side.
// It gives nil when there is anything to report, which a parse of the whole then does.
func (s *Source) parseInParts() *hclsyntax.Body {
	if len(s.cuts) == 0 {
		return nil
	}
	parts := make([]*hclsyntax.Body, len(s.cuts)+1)
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	next := hcl.InitialPos
	for i, end := range append(slices.Clone(s.cuts), len(s.text)) {
		start, text := next, s.text[next.Byte:end]
		next.Byte, next.Line = end, next.Line+bytes.Count(text, []byte("\n"))
		group.Go(func() error {
			file, diags := hclsyntax.ParseConfig(text, s.name, start)
			if parts[i] = file.Body.(*hclsyntax.Body); len(diags) > 0 || len(parts[i].Attributes) > 0 {
				return errNotPlain
			}
			return nil
		})
	}
	if group.Wait() != nil {
		return nil
	}
	whole := parts[0]
	for _, part := range parts[1:] {
		whole.Blocks = append(whole.Blocks, part.Blocks...)
		whole.SrcRange.End, whole.EndRange = part.SrcRange.End, part.EndRange
	}
	return whole
}

package values

import (
	"fmt"

	"github.com/zclconf/go-cty/cty"
)

// The limits on what an expression may build. A few lines can ask for more than any machine holds.
const (
	MaxElements = 1_000_000
	MaxText     = 16 << 20
)

// ErrTooLarge refuses a value past the limits.
var ErrTooLarge = fmt.Errorf("it goes past the limit of %d elements or %d MiB of text; do work of this size in a stage", MaxElements, MaxText>>20)

// Size is how much a value holds.
type Size struct{ Elements, Text int }

// Add counts all that v holds, and reports whether the total fits. It stops early once it does not.
func (s *Size) Add(v cty.Value) bool {
	switch {
	case !v.IsKnown() || v.IsNull():
	case v.Type() == cty.String:
		s.Text += len(v.AsString())
	case v.CanIterateElements():
		for it := v.ElementIterator(); it.Next(); {
			_, element := it.Element()
			s.Elements++
			if !s.Add(element) {
				return false
			}
		}
	}
	return s.Fits()
}

// Fits reports whether the size is within the limits.
func (s Size) Fits() bool { return s.Elements <= MaxElements && s.Text <= MaxText }

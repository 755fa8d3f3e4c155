package contracts

import (
	"fmt"
	"strings"
)

// Finding is one thing that a check holds against a result.
type Finding struct {
	Message  string `json:"message" cty:"message"`
	File     string `json:"file,omitempty" cty:"file"`
	Line     int    `json:"line,omitempty" cty:"line"`
	Kind     string `json:"kind,omitempty" cty:"kind"` // a rule, an error code or a test's name
	Expected string `json:"expected,omitempty" cty:"expected"`
	Actual   string `json:"actual,omitempty" cty:"actual"`
}

// Identity tells findings apart across rounds. The line is left out, since any edit above it moves it.
func (f Finding) Identity() string {
	return strings.Join([]string{f.File, f.Kind, f.Message}, "\x00")
}

func (f Finding) String() string {
	switch {
	case f.File != "" && f.Line > 0:
		return fmt.Sprintf("%s:%d: %s", f.File, f.Line, f.Message)
	case f.File != "":
		return f.File + ": " + f.Message
	}
	return f.Message
}

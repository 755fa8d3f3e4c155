// Package script turns a command template and its values into a command in which every value stays data.
package script

// Command is a resolved command: either Argv, run with no shell, or a Script and the Values it refers to.
type Command struct {
	Argv   []string `json:"argv,omitempty"`
	Script string   `json:"script,omitempty"`
	Values []Value  `json:"values,omitempty"`
	// Words are the command's words whose text is known before it runs, less redirection targets.
	// Those that name project files are laid in and tracked.
	Words []string `json:"-"`
	// Patterns are those of Words that the shell expands, with what was quoted in them escaped.
	Patterns []string `json:"-"`
	// Targets are the files that redirections write, as far as they are known before the command runs.
	Targets []string `json:"-"`
	// Text is the command as a person would type it, with its values quoted in place. It is for display only.
	Text string `json:"-"`
}

// Shape is what kind of value an interpolation gives.
type Shape string

// The shapes. Unknown stands for a value that only a run can tell.
const (
	Unknown Shape = ""
	String  Shape = "string"
	Integer Shape = "integer"
	List    Shape = "list"
)

// Value is what one interpolation gave: one word, or for a List any number.
type Value struct {
	Shape Shape    `json:"shape"`
	Words []string `json:"words"`
}

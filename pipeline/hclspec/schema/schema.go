// Package schema describes the pipeline language as data: its blocks, attributes and names.
package schema

// Block is a kind of block.
type Block struct {
	Name       string
	Doc        string
	Labelled   bool // it takes one label, its name
	MayBeBare  bool // its label may be left out
	Single     bool // at most one in its parent
	Open       bool // its attributes are named by the user
	Planned    bool // part of the language, but refused until it is built
	Attributes []*Attribute
	Blocks     []*Block
}

// Attribute is a setting of a block.
type Attribute struct {
	Name     string
	Type     Type
	Sees     Names
	Doc      string
	Required bool
	Planned  bool
	// Elsewhere lists what other tools call it, for suggestions.
	Elsewhere []string
}

// IsSetting reports whether the attribute has a value that is known before its block runs.
func (a *Attribute) IsSetting() bool {
	return a.Sees&(Results|Facts) == 0 && a.Type != Constraint && a.Type != Reference && a.Type != References
}

// Attribute finds an attribute by name, or gives nil.
func (b *Block) Attribute(name string) *Attribute {
	for _, attribute := range b.Attributes {
		if attribute.Name == name {
			return attribute
		}
	}
	return nil
}

// Block finds a nested kind of block by name, or gives nil.
func (b *Block) Block(name string) *Block {
	for _, block := range b.Blocks {
		if block.Name == name {
			return block
		}
	}
	return nil
}

// Type is what an attribute takes, in the words that messages use.
type Type string

// The types of value.
const (
	Any       Type = "any value"
	Bool      Type = "true or false"
	String    Type = "a string"
	Number    Type = "a number"
	Count     Type = "a whole number, 0 or more"
	Positive  Type = "a whole number, 1 or more"
	Duration  Type = `a duration such as "90s", "2h" or "7d"`
	Pause     Type = `a duration such as "0s", "500ms" or "1m"`
	Freshness Type = `true, false or a longest age such as "12h"`
	Strings   Type = "a list of strings"
	Glob      Type = "a glob"
	Globs     Type = "a list of globs"
	EnvName   Type = "the name of an environment variable"
	EnvNames  Type = "a list of names of environment variables"
	Env       Type = "a map of environment variables"
	ExitCodes Type = "a list of exit statuses from 1 to 255"
	Sizes     Type = "a map of whole numbers, 1 or more"
	Object    Type = "an object"
	Paths     Type = "a path, or a list or map of paths"
	Outputs   Type = "an output such as stage.NAME.OUTPUT, or a list or map of outputs"
	Keys      Type = "a set, map or list of strings"
	Findings  Type = "a list of strings, or of objects with a message"
)

// The types that are read as they are written, not evaluated.
const (
	Command    Type = "a script, or a list of words"
	Constraint Type = "a type such as string or list(number)"
	Reference  Type = "a reference"
	References Type = "a list of references"
)

// Names is a set of the names that an expression may start with.
type Names uint

// The names.
const (
	Var Names = 1 << iota
	Local
	// Each lets a value differ from one instance to the next: by each.*, or by a variable that a module is given.
	Each
	// Results lets an expression wait for a run: it may take measures and hand stage.S.O to a function that reads it.
	Results
	// ResultPaths lets it use stage.S.O as a value too.
	ResultPaths
	Input
	Output
	Param
	Check
	Stdout
	Report
	// Facts are run.id, run.status and run.summary.
	Facts
)

// Has reports whether all of names are in n.
func (n Names) Has(names Names) bool { return n&names == names }

// Root is a name that a reference starts with.
type Root struct {
	Name  string
	Needs Names
	Doc   string
}

// Roots lists the names that a reference may start with.
func Roots() []Root { return roots }

var roots = []Root{
	{Name: "var", Needs: Var, Doc: "var.NAME is a variable's value."},
	{Name: "local", Needs: Local, Doc: "local.NAME is a local's value."},
	{Name: "stage", Needs: Results, Doc: "stage.NAME.OUTPUT is an output of a stage."},
	{Name: "input", Needs: Input, Doc: "input.NAME is where an input is laid, in a stage and in its fixes."},
	{Name: "output", Needs: Output, Doc: "output.NAME is where to write an output, in the run and env of a stage and the run of its fixes."},
	{Name: "param", Needs: Param, Doc: "param.NAME is a param's value, in a stage and in its fixes."},
	{Name: "check", Needs: Check, Doc: "check.NAME.value is the number that a check gave, in the set of a fix."},
	{Name: "stdout", Needs: Stdout, Doc: "stdout is what a check's run printed, in its value, limits, assert, message and findings."},
	{Name: "report", Needs: Report, Doc: "report is the file that a check's run may write its findings to, in its run and env."},
	{Name: "each", Needs: Each, Doc: "each.key and each.value belong to one instance of a block with for_each, and this is the same for all of them."},
	{Name: "run", Needs: Var, Doc: "run.scheduled_at and run.date are a run's planned time. A notify also has run.id, run.status and run.summary."},
	{Name: "module", Needs: Results, Doc: "module.NAME.stage.STAGE.OUTPUT is an output of a module."},
}

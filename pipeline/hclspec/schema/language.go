package schema

import "sync"

// What the attributes of each place can see.
const (
	early    = Var | Local
	keyed    = early | Each
	late     = keyed | Results
	judging  = late | ResultPaths
	observed = judging | Stdout
	inStage  = late | Input | Param
)

// File describes a definition file.
var File = sync.OnceValue(func() *Block {
	return &Block{Blocks: []*Block{
		pipeline(), variable(),
		{Name: "locals", Open: true, Doc: "Named values, read as local.NAME."},
		stage(), gate(), module(),
		schedule(), notify(),
	}}
})

// LocalValue describes every attribute of a locals block.
var LocalValue = &Attribute{Type: Any, Sees: judging}

func pipeline() *Block {
	return &Block{
		Name: "pipeline", Labelled: true, Doc: "Names the pipeline and holds what applies to all of it.",
		Attributes: []*Attribute{
			{Name: "description", Type: String, Sees: early, Doc: "What the pipeline is for."},
			{Name: "pools", Type: Sizes, Sees: early, Doc: "How many commands of each pool may run at once."},
			{Name: "tools", Type: Strings, Sees: early, Doc: "Folders linked into every attempt, with their bin on PATH."},
			{Name: "mask", Type: Strings, Sees: early, Doc: "Regular expressions whose matches are hidden in logs."},
			uses(keyed), env(keyed), passEnv(),
			{Name: "keep", Type: Duration, Sees: early, Doc: "How long unused results stay."},
		},
		Blocks: []*Block{budget("Bounds one run.")},
	}
}

func variable() *Block {
	return &Block{
		Name: "variable", Labelled: true, Doc: "A value that is given from outside, read as var.NAME.",
		Attributes: []*Attribute{
			{Name: "type", Type: Constraint, Doc: "The type that the value is converted to."},
			{Name: "default", Type: Any, Doc: "The value when none is given.", Elsewhere: []string{"value"}},
			{Name: "description", Type: String, Doc: "What the variable is for."},
		},
		Blocks: []*Block{{
			Name: "validation", Doc: "A rule that the value must meet.",
			Attributes: []*Attribute{
				{Name: "condition", Type: Bool, Sees: keyed, Required: true, Doc: "True for a good value."},
				{Name: "error_message", Type: String, Sees: keyed, Required: true, Doc: "What to say of a bad one.", Elsewhere: []string{"message"}},
			},
		}},
	}
}

func stage() *Block {
	return &Block{
		Name: "stage", Labelled: true, Doc: "A command with its inputs and outputs.",
		Attributes: []*Attribute{
			run(inStage|Output, "The command."),
			{Name: "params", Type: Object, Sees: late | Input, Doc: "The defaults that fixes may change, read as param.NAME."},
			uses(inStage), env(inStage | Output), passEnv(), secrets(), timeout(inStage), pool(),
			{Name: "cpus", Type: Positive, Sees: keyed, Doc: "How many job slots the command takes.", Elsewhere: []string{"threads"}},
			after(), when(), cache(), forEach(), serial(),
			{Name: "always", Type: Bool, Sees: early, Doc: "Run once all that it depends on has settled, failed or not."},
			{Name: "irreversible", Type: Bool, Sees: early, Doc: "Never repeat it for the same inputs."},
		},
		Blocks: []*Block{
			input(), output(),
			{
				Name: "retry", Single: true, Doc: "Rides out passing faults.",
				Attributes: []*Attribute{
					{Name: "attempts", Type: Positive, Sees: keyed, Doc: "How many attempts to make in all."},
					{Name: "backoff", Type: Pause, Sees: keyed, Doc: "The wait before the second attempt, doubled for each after it.", Elsewhere: []string{"delay"}},
					{Name: "on_exit", Type: ExitCodes, Sees: keyed, Doc: "Try again only after these exit statuses."},
				},
			},
			agent(),
			{Name: "workspace", Single: true, Planned: true, Doc: "Work in a real folder."},
		},
	}
}

func input() *Block {
	return &Block{
		Name: "input", Labelled: true, Doc: "Something that the command reads, laid into its folder.",
		Attributes: []*Attribute{
			{Name: "from", Type: Outputs, Sees: judging | Param, Doc: "The outputs to take."},
			{Name: "path", Type: Paths, Sees: late | Param, Doc: "The files or folders to take.", Elsewhere: []string{"file", "dir"}},
			{Name: "glob", Type: Glob, Sees: late | Param, Doc: "A pattern of the files to take."},
			{Name: "as", Type: String, Sees: keyed, Doc: "Where to lay it, in place of in/NAME."},
			{Name: "optional", Type: Bool, Sees: keyed, Doc: "Go on without it when it is missing or its stage was skipped."},
			{Name: "must_read", Type: Bool, Sees: keyed, Doc: "Whether leaving it unopened is a breach."},
		},
	}
}

func output() *Block {
	return &Block{
		Name: "output", Labelled: true, Doc: "Something that the command must leave in its folder.",
		Attributes: []*Attribute{
			{Name: "file", Type: String, Sees: keyed, Doc: "The file that it writes.", Elsewhere: []string{"path"}},
			{Name: "dir", Type: String, Sees: keyed, Doc: "The folder that it fills.", Elsewhere: []string{"folder", "directory"}},
			{Name: "publish", Type: String, Sees: keyed, Doc: "Where to copy the result once its gates have passed."},
			{Name: "schema", Type: String, Sees: keyed, Doc: "A JSON Schema file that the result must satisfy."},
			{Name: "allow_empty", Type: Bool, Sees: keyed, Doc: "Accept an empty file or folder."},
			{Name: "supersedes", Type: References, Doc: "The drafts that this output replaces."},
		},
	}
}

func gate() *Block {
	return &Block{
		Name: "gate", Labelled: true, Doc: "Judges results, and sends stages back until they pass.",
		Attributes: []*Attribute{
			{Name: "guards", Type: References, Doc: "The stages that it judges.", Elsewhere: []string{"stages"}},
			after(), when(),
			{Name: "fail_fast", Type: Bool, Sees: keyed, Doc: "Skip the remaining checks after the first failure."},
			{Name: "rounds", Type: Count, Sees: keyed, Doc: "The most rounds in a case.", Elsewhere: []string{"max_rounds"}},
			{Name: "stall", Type: Positive, Sees: keyed, Doc: "How many rounds in a row that are not better use up a repeating fix."},
			{Name: "order", Type: String, Sees: keyed, Doc: `How fixes are ordered: "ranked" or "written".`},
			forEach(), serial(),
		},
		Blocks: []*Block{check(), fix(), budget("Bounds one case.")},
	}
}

func check() *Block {
	return &Block{
		Name: "check", Labelled: true, Doc: "One test of a result.",
		Attributes: []*Attribute{
			run(judging|Report, "A command that judges by its exit status, or prints a value."),
			{Name: "value", Type: Number, Sees: observed, Doc: "A number to hold against the limits."},
			{Name: "warn_above", Type: Number, Sees: observed, Doc: "Warn when the value is greater."},
			{Name: "fail_above", Type: Number, Sees: observed, Doc: "Fail when the value is greater.", Elsewhere: []string{"max"}},
			{Name: "warn_below", Type: Number, Sees: observed, Doc: "Warn when the value is less."},
			{Name: "fail_below", Type: Number, Sees: observed, Doc: "Fail when the value is less.", Elsewhere: []string{"min"}},
			{Name: "assert", Type: Bool, Sees: observed, Doc: "Fail when it is false.", Elsewhere: []string{"condition"}},
			{Name: "message", Type: String, Sees: observed, Doc: "What to say when assert is false.", Elsewhere: []string{"error_message"}},
			{Name: "findings", Type: Findings, Sees: observed, Doc: "Fail when the list is not empty. Beside a value it only explains."},
			{Name: "approve", Type: String, Sees: late, Doc: "A question for a person."},
			{Name: "show", Type: Outputs, Sees: judging, Doc: "The outputs to show with the question."},
			when(), uses(late), env(judging | Report), passEnv(), secrets(), timeout(late), pool(), cache(),
		},
		Blocks: []*Block{agent(), pending()},
	}
}

func fix() *Block {
	return &Block{
		Name: "fix", Labelled: true, Doc: "Another way to do a stage, tried when a check fails.",
		Attributes: []*Attribute{
			{Name: "stage", Type: Reference, Doc: "The stage to rerun."},
			{Name: "on", Type: References, Doc: "The checks that it answers."},
			{Name: "set", Type: Object, Sees: inStage | Check, Doc: "New values for the stage's params.", Elsewhere: []string{"params"}},
			run(inStage|Output, "A command in place of the stage's."),
			uses(inStage), secrets(),
			{Name: "ignore", Type: References, Doc: "The inputs that its run need not read."},
			{Name: "feedback", Type: Bool, Sees: keyed, Doc: "Rerun with the findings and the last result at hand."},
			{Name: "repeat", Type: Positive, Sees: keyed, Doc: "How many rounds it may take."},
			{Name: "last_resort", Type: Bool, Sees: keyed, Doc: "Try it only after the others."},
			{Name: "do", Type: Command, Sees: late | Check, Doc: "A command that acts on the world."},
			{Name: "undo", Type: Bool, Planned: true, Doc: "Whether a round that is not better is undone."},
		},
		Blocks: []*Block{agent()},
	}
}

func pending() *Block {
	return &Block{
		Name: "pending", Single: true, Doc: "Exit statuses that mean: ask again later.",
		Attributes: []*Attribute{
			{Name: "exit", Type: ExitCodes, Sees: keyed, Doc: "The exit statuses that mean it is too early to tell.", Elsewhere: []string{"on_exit"}},
			{Name: "every", Type: Duration, Sees: keyed, Doc: "The wait before asking again.", Elsewhere: []string{"interval"}},
			{Name: "timeout", Type: Duration, Sees: keyed, Doc: "How long it may be pending before it fails."},
		},
	}
}

func schedule() *Block {
	return &Block{
		Name: "schedule", Doc: "When to run.",
		Attributes: []*Attribute{
			{Name: "cron", Type: String, Sees: early, Doc: "The times to run at, in the five fields of cron."},
			{Name: "timezone", Type: String, Sees: early, Doc: "The IANA name of the zone for cron and run.date.", Elsewhere: []string{"tz"}},
			{Name: "catch_up", Type: String, Sees: early, Doc: `Which missed times of a cron still run: "latest", "all" or "none".`},
			{Name: "every", Type: Duration, Sees: early, Doc: "A fixed interval.", Elsewhere: []string{"interval"}},
			{Name: "until", Type: Reference, Doc: "End the loop when this gate passes."},
			{Name: "times", Type: Positive, Sees: early, Doc: "End the loop after so many runs."},
		},
		Blocks: []*Block{
			{
				Name: "paced", Single: true, Doc: "Each run chooses the time of the next with wake_in.",
				Attributes: []*Attribute{
					{Name: "min", Type: Duration, Sees: early, Doc: "The shortest wait."},
					{Name: "max", Type: Duration, Sees: early, Doc: "The longest wait."},
				},
			},
			budget("Bounds the whole loop."),
		},
	}
}

func notify() *Block {
	return &Block{
		Name: "notify", Labelled: true, MayBeBare: true, Doc: "Whom to tell about a run.",
		Attributes: []*Attribute{
			{Name: "on", Type: Strings, Sees: early, Doc: `The ends of a run to tell of: "failed", "waiting", "passed".`},
			{Name: "message", Type: String, Sees: early | Facts, Doc: "What to say."},
			{Name: "url_secret", Type: EnvName, Sees: early, Doc: "The secret that holds the URL to send to.", Elsewhere: []string{"url"}},
			run(early|Facts, "A command that does the telling."),
			uses(early | Facts), env(early | Facts), secrets(),
		},
	}
}

func module() *Block {
	return &Block{
		Name: "module", Labelled: true, Doc: "Another pipeline's folder, used as a part of this one.",
		Attributes: []*Attribute{
			{Name: "source", Type: String, Required: true, Doc: "The folder that holds its baton.hcl.", Elsewhere: []string{"path", "dir"}},
			{Name: "vars", Type: Object, Sees: judging, Doc: "Values for its variables.", Elsewhere: []string{"variables", "inputs"}},
			forEach(), serial(),
		},
		Blocks: []*Block{budget("Bounds each instance.")},
	}
}

func budget(doc string) *Block {
	return &Block{
		Name: "budget", Single: true, Doc: doc,
		Attributes: []*Attribute{
			{Name: "time", Type: Duration, Sees: keyed, Doc: "How long the work may take."},
			{Name: "cost", Type: Number, Planned: true, Doc: "How many US dollars it may spend."},
			{Name: "calls", Type: Count, Planned: true, Doc: "How many agent calls it may make."},
		},
	}
}

func agent() *Block {
	return &Block{Name: "agent", Labelled: true, Single: true, Planned: true, Doc: "Have a model do the work."}
}

func run(sees Names, doc string) *Attribute {
	return &Attribute{Name: "run", Type: Command, Sees: sees, Doc: doc, Elsewhere: []string{"command", "cmd", "script", "shell"}}
}

func uses(sees Names) *Attribute {
	return &Attribute{Name: "uses", Type: Globs, Sees: sees, Doc: "Further project files that the command needs.", Elsewhere: []string{"deps"}}
}

func env(sees Names) *Attribute {
	return &Attribute{Name: "env", Type: Env, Sees: sees, Doc: "Environment variables for the command.", Elsewhere: []string{"environment"}}
}

func passEnv() *Attribute {
	return &Attribute{Name: "pass_env", Type: Globs, Sees: keyed, Doc: "Environment variables that the command inherits."}
}

func secrets() *Attribute {
	return &Attribute{Name: "secrets", Type: EnvNames, Sees: early, Doc: "Environment variables that are read from the environment or .env, and masked."}
}

func timeout(sees Names) *Attribute {
	return &Attribute{Name: "timeout", Type: Duration, Sees: sees, Doc: "How long one attempt may take."}
}

func pool() *Attribute {
	return &Attribute{Name: "pool", Type: String, Sees: keyed, Doc: "The pool that the command takes a place in."}
}

func cache() *Attribute {
	return &Attribute{Name: "cache", Type: Freshness, Sees: keyed, Doc: "Whether, or for how long, a later run may reuse the result."}
}

func after() *Attribute {
	return &Attribute{Name: "after", Type: References, Doc: "Stages, gates and modules to wait for, without a handoff.", Elsewhere: []string{"depends_on", "needs"}}
}

func when() *Attribute {
	return &Attribute{Name: "when", Type: Bool, Sees: judging, Doc: "Skip it when this is false.", Elsewhere: []string{"if", "enabled"}}
}

func forEach() *Attribute {
	return &Attribute{Name: "for_each", Type: Keys, Sees: judging, Doc: "One instance for each element.", Elsewhere: []string{"foreach", "matrix"}}
}

func serial() *Attribute {
	return &Attribute{Name: "serial", Type: Bool, Sees: early, Doc: "Finish one instance before the next."}
}

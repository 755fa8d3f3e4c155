package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"baton/cmd/internal/term"
	"baton/pipeline"
	"baton/pipeline/ledger"
)

func (a *app) whyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "why STAGE|GATE|FILE",
		Short: "Tell why a stage ran, what a gate decided, or what is behind a published file",
		Args:  arguments(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.withProject(toInspect, func(p *project) error { return a.why(cmd.Context(), p, args[0]) })
		},
	}
	a.addJSONFlag(cmd)
	return cmd
}

func (a *app) why(ctx context.Context, p *project, given string) error {
	name, err := p.resolve(given, aStage, aGate, aModule)
	if err != nil {
		return a.whyFile(ctx, p, given, err)
	}
	if name, err = p.oneInstance(name); err != nil {
		return err
	}
	step, err := p.ledger.LastStep(p.def.Name, name.address())
	if err != nil {
		return orElse(err, "%s has not been in a run yet; %s tells why it would run", name.address(), p.place.Command("plan"))
	}
	record, err := p.explainedStep(*step)
	if err != nil {
		return err
	}
	if a.json {
		return a.out.JSON(record)
	}
	a.printExplained(record)
	questions, err := p.ledger.Questions(p.def.Name)
	for _, question := range questions {
		if question.Gate == step.Address {
			a.out.Printf("\n")
			a.out.Asking(&question)
			a.out.Exhibits(p.place, p.ledger.Store(), &question)
			a.out.Answering(p.place, &question, "")
		}
	}
	return err
}

// explainedStep is a step's record with all that went into its attempt.
func (p *project) explainedStep(step ledger.Step) (stepRecord, error) {
	record, err := p.stepRecord(step)
	if err == nil && record.Attempt != nil {
		record.Recipe, err = p.ledger.Recipe(record.Attempt.ID)
	}
	return record, err
}

func (a *app) printExplained(step stepRecord) {
	var about facts
	if isGate(step.Address) {
		a.printGate(step)
		if step.Verdict != nil {
			var outputs []string
			for _, output := range step.Verdict.Subject {
				outputs = append(outputs, output.Ref()+" "+output.Digest.Short())
			}
			a.out.Block("  ", term.Dim.Of(fmt.Sprintf("In run %d, on %s", step.Run, strings.Join(outputs, ", "))))
		}
		return
	}
	attempt, reason := step.Attempt, step.Detail
	if step.Status == ledger.Reused {
		reason = fmt.Sprintf("nothing that it depends on has changed since run %d", attempt.Run)
	}
	first, rest, _ := strings.Cut(reason, "\n")
	a.out.Printf("%s %s in run %d: %s\n", term.Bold.Of(step.Address), term.Status(step.Status), step.Run, first)
	a.out.Block("  ", term.Plain.Of(rest))
	if attempt == nil {
		return
	}
	if step.Status != ledger.Ran {
		about.add("ran because", attempt.Reason)
	}
	about.add("started", term.Join(", ", term.Moment(attempt.StartedAt), "took "+term.Seconds(attempt.Seconds), term.Dollars(attempt.Dollars)))
	about.add("command", describeIngredients(step.Recipe, pipeline.CommandIngredient, func(i pipeline.Ingredient) string { return strings.TrimSpace(i.Text) }))
	about.add("params", assignments(attempt.Params))
	about.add("fixes", strings.Join(attempt.Fixes, "\n"))
	about.add("inputs", describeIngredients(step.Recipe, pipeline.InputIngredient, func(i pipeline.Ingredient) string { return i.Name + ": " + i.Text }))
	about.add("audit", describeReadings(attempt.Readings))
	about.add("files", describeIngredients(step.Recipe, pipeline.FileIngredient, func(i pipeline.Ingredient) string {
		return term.Join(" ", i.Name, i.Digest.Short(), i.Text)
	}))
	about.add("env", describeIngredients(step.Recipe, pipeline.EnvIngredient, func(i pipeline.Ingredient) string { return i.Name }))
	var outputs []string
	for _, output := range attempt.Outputs {
		outputs = append(outputs, fmt.Sprintf("%s: %s %s (%s)", output.Name, output.File(), output.Digest.Short(), term.Size(output.Size)))
	}
	about.add("outputs", strings.Join(outputs, "\n"))
	about.add("notes", strings.Join(attempt.Notes, "\n"))
	a.out.Table("  ", &about.Table)
}

func describeIngredients(recipe pipeline.Recipe, kind pipeline.IngredientKind, describe func(pipeline.Ingredient) string) string {
	var lines []string
	for _, ingredient := range recipe {
		if ingredient.Kind == kind {
			lines = append(lines, describe(ingredient))
		}
	}
	return strings.Join(lines, "\n")
}

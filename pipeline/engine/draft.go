package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"

	"baton/contracts"
	"baton/contracts/store"
	"baton/pipeline"
	"baton/stages"
	"baton/stages/local"
)

// draft is an attempt that is ready to be made, with its recipe and key.
type draft struct {
	attempt stages.Attempt
	recipe  pipeline.Recipe
	key     contracts.Key
	cache   pipeline.Cache
	fixes   []string
	params  map[string]string
}

// membersNamed is the most members of one input, or tracked files, that a recipe lists one by one.
const membersNamed = 200

// draft reads all that a task depends on. Each thing goes into the attempt and the recipe in the same step.
func (w *worker) draft(ctx context.Context, address string, task *pipeline.Task, view world, told briefing) (*draft, error) {
	d := &draft{cache: task.Cache, attempt: stages.Attempt{
		Owner: address, Command: task.Command, Env: task.Env, PassEnv: task.PassEnv, Secrets: task.Secrets, Timeout: task.Timeout, Project: task.Project,
	}}
	d.add(pipeline.Ingredient{Kind: pipeline.OwnerIngredient, Digest: contracts.DigestOfFields(w.Definition.Name, address)})
	d.add(pipeline.Ingredient{Kind: pipeline.CommandIngredient, Digest: contracts.DigestOfFields(task.Command.Fields()...), Text: task.Command.Text})
	for _, name := range slices.Sorted(maps.Keys(task.Env)) {
		d.add(pipeline.Ingredient{Kind: pipeline.EnvIngredient, Name: name, Digest: contracts.DigestOfFields(task.Env[name])})
	}
	for _, input := range task.Inputs {
		if err := w.addInput(ctx, d, input, view); err != nil {
			return nil, err
		}
	}
	var outputPaths []string
	for _, output := range task.Outputs {
		if err := w.addOutput(ctx, d, output); err != nil {
			return nil, err
		}
		outputPaths = append(outputPaths, output.At)
		if output.Publish != "" {
			outputPaths = append(outputPaths, store.Resolve(w.Definition.Dir, output.Publish))
		}
	}
	project := cmp.Or(task.Project, &stages.Project{Dir: w.Definition.Dir, Tools: w.Definition.Tools})
	files, err := local.ProjectFiles(ctx, w.store, project.Dir, project.Tools, task.Command, task.Uses, outputPaths)
	if err != nil {
		return nil, err
	}
	d.addFiles(files)
	if err := w.addBriefing(ctx, d, told); err != nil {
		return nil, err
	}
	d.key = d.recipe.Key()
	return d, nil
}

func (d *draft) add(ingredient pipeline.Ingredient) { d.recipe = append(d.recipe, ingredient) }

// addMembers lists the members, or sums them up under one name when they are many.
func (d *draft) addMembers(whole string, members pipeline.Recipe) {
	if len(members) <= membersNamed {
		d.recipe = append(d.recipe, members...)
		return
	}
	sum := pipeline.Ingredient{Kind: members[0].Kind, Name: whole, Digest: contracts.Digest(members.Key()), Text: fmt.Sprintf("%d files", len(members))}
	for _, member := range members {
		sum.From = append(sum.From, member.From...)
	}
	d.add(sum)
}

func (w *worker) addInput(ctx context.Context, d *draft, input pipeline.TaskInput, view world) error {
	laid := stages.Input{Name: input.Name, Read: input.Read}
	var members pipeline.Recipe
	for _, member := range input.Members {
		file, ingredient := stages.File{At: member.At, Origin: member.Path}, pipeline.Ingredient{Kind: pipeline.InputIngredient, Name: input.Name}
		if member.From != nil {
			var ok bool
			if file.Content, ok = view.content(*member.From); !ok {
				return &pipeline.SkippedError{Needs: *member.From}
			}
			file.Origin, ingredient.From = member.From.String(), []string{member.From.Stage.String()}
		} else {
			var err error
			if file.Content, err = w.store.Scan(ctx, store.Resolve(w.Definition.Dir, member.Path)); err != nil {
				return fmt.Errorf("%s: input %q: %w", input.Source, input.Name, err)
			}
		}
		if len(input.Members) > 1 {
			ingredient.Name += " (" + member.At + ")"
		}
		// The rule is part of the key, since a result made under a waiver was never held to it.
		ingredient.Digest = contracts.DigestOfFields(member.At, string(input.Read), string(file.Content.Digest[:]))
		ingredient.Text = file.Origin + " " + file.Content.Digest.Short()
		laid.Members, members = append(laid.Members, file), append(members, ingredient)
	}
	d.attempt.Inputs = append(d.attempt.Inputs, laid)
	d.addMembers(input.Name, members)
	return nil
}

func (w *worker) addOutput(ctx context.Context, d *draft, output pipeline.TaskOutput) error {
	fields := []string{output.At, strconv.FormatBool(output.Folder), strconv.FormatBool(output.AllowEmpty)}
	if output.SchemaPath != "" {
		content, err := w.store.Scan(ctx, store.Resolve(w.Definition.Dir, output.SchemaPath))
		if err != nil {
			return fmt.Errorf("the schema of output %q: %w", output.Name, err)
		}
		output.Schema = &stages.File{Origin: output.SchemaPath, Content: content}
		fields = append(fields, content.Digest.String())
	}
	d.attempt.Outputs = append(d.attempt.Outputs, output.Output)
	d.add(pipeline.Ingredient{Kind: pipeline.OutputIngredient, Name: output.Name, Digest: contracts.DigestOfFields(fields...), Text: output.At})
	return nil
}

func (d *draft) addFiles(files []stages.File) {
	var members pipeline.Recipe
	for _, file := range files {
		name := file.At
		if name == "" {
			name = file.Origin
		}
		members = append(members, pipeline.Ingredient{Kind: pipeline.FileIngredient, Name: name, Digest: file.Content.Digest})
	}
	d.attempt.Files = append(d.attempt.Files, files...)
	d.addMembers("a project file", members)
}

// briefing is what the run, and not the definition, hands to a command.
type briefing struct {
	feedback json.RawMessage
	previous []contracts.Stored
	summary  *reportSummary
	// keepStdout makes what a check prints part of its result.
	keepStdout bool
}

func (w *worker) addBriefing(ctx context.Context, d *draft, told briefing) (err error) {
	if d.attempt.KeepStdout = told.keepStdout; told.keepStdout {
		d.add(pipeline.Ingredient{Kind: pipeline.OutputIngredient, Name: "stdout"})
	}
	if told.summary != nil {
		if d.attempt.Summary, err = json.MarshalIndent(told.summary, "", "  "); err != nil {
			return err
		}
		d.add(pipeline.Ingredient{Kind: pipeline.SummaryIngredient, Digest: contracts.DigestOf(d.attempt.Summary)})
	}
	if told.feedback == nil {
		return nil
	}
	d.attempt.Feedback = told.feedback
	d.add(pipeline.Ingredient{Kind: pipeline.FeedbackIngredient, Digest: contracts.DigestOf(told.feedback)})
	var files []stages.File
	for _, output := range told.previous {
		content, err := w.store.Get(ctx, output.File(), output.Digest)
		if err != nil {
			return fmt.Errorf("the previous result of output %q: %w", output.Name, err)
		}
		files = append(files, stages.File{At: path.Join("previous", output.At), Origin: "the previous result", Content: content})
	}
	d.addFiles(files)
	return nil
}

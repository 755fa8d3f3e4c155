package pipeline

import (
	"fmt"
	"strings"

	"baton/contracts"
)

// Recipe is everything that decides what an attempt gives. Its key and the
// explanation of a rerun are both read off this one list, so they cannot disagree.
type Recipe []Ingredient

// IngredientKind says what part of an attempt an ingredient is.
type IngredientKind string

// The kinds of ingredient.
const (
	OwnerIngredient    IngredientKind = "owner" // the pipeline and the stage or check
	CommandIngredient  IngredientKind = "command"
	EnvIngredient      IngredientKind = "env"
	InputIngredient    IngredientKind = "input"
	FileIngredient     IngredientKind = "file" // a tracked project file, or an earlier result given as feedback
	OutputIngredient   IngredientKind = "output"
	FeedbackIngredient IngredientKind = "feedback"
	SummaryIngredient  IngredientKind = "summary"
)

// Ingredient is one part of a recipe.
type Ingredient struct {
	Kind   IngredientKind   `json:"kind"`
	Name   string           `json:"name,omitempty"`
	Digest contracts.Digest `json:"digest"`
	// Text is for people and no part of the key: the command as typed, or where an input came from.
	Text string `json:"text,omitempty"`
	// From lists the stages whose outputs an input takes.
	From []string `json:"from,omitempty"`
}

// Key identifies the recipe.
func (r Recipe) Key() contracts.Key {
	fields := make([]string, 0, 3*len(r))
	for _, ingredient := range r {
		fields = append(fields, string(ingredient.Kind), ingredient.Name, string(ingredient.Digest[:]))
	}
	return contracts.Key(contracts.DigestOfFields(fields...))
}

// changesNamed is how many differences an explanation spells out.
const changesNamed = 4

// ChangesSince says how the recipe differs from an earlier one.
func (r Recipe) ChangesSince(earlier Recipe) string {
	was := make(map[string]contracts.Digest, len(earlier))
	for _, ingredient := range earlier {
		was[ingredient.title()] = ingredient.Digest
	}
	var changes []string
	for _, ingredient := range r {
		title := ingredient.title()
		switch digest, known := was[title]; {
		case !known:
			changes = append(changes, title+" is new")
		case digest != ingredient.Digest:
			changes = append(changes, title+" changed")
		}
		delete(was, title)
	}
	for _, ingredient := range earlier {
		if _, gone := was[ingredient.title()]; gone {
			changes = append(changes, ingredient.title()+" is gone")
		}
	}
	if more := len(changes) - changesNamed; more > 0 {
		changes = append(changes[:changesNamed], fmt.Sprintf("and %d more", more))
	}
	return strings.Join(changes, ", ")
}

func (i Ingredient) title() string {
	switch i.Kind {
	case FileIngredient:
		return i.Name
	case OutputIngredient:
		return "the declaration of output " + i.Name
	case EnvIngredient, InputIngredient:
		return string(i.Kind) + " " + i.Name
	}
	return "the " + string(i.Kind)
}

package script

import "slices"

// FromList is the command for a list that is run as it stands, with no shell. A refusal is a *Problem.
func FromList(words []string) (Command, error) {
	switch {
	case len(words) == 0 || words[0] == "":
		return Command{}, emptyCommand.at(-1, 0)
	case slices.ContainsFunc(words, hasNUL):
		return Command{}, nulByte.at(-1, 0)
	}
	return Command{Argv: words, Words: withOptionValues(words), Text: displayWords(words)}, nil
}

// CheckList refuses a list that hands a value to a shell as code. It takes one Piece per element,
// a hole wherever the element is not a literal.
func CheckList(words []Piece) []Problem {
	if len(words) == 0 || !words[0].Hole && words[0].Text == "" {
		return []Problem{*emptyCommand.at(-1, 0)}
	}
	args := make([]argument, len(words))
	holes := make([]int, len(words))
	count := 0
	for i, w := range words {
		if w.Hole {
			holes[i] = count
			count++
		} else {
			args[i] = argument{text: w.Text, complete: true}
		}
	}
	var problems []Problem
	for _, u := range programUses(args) {
		if u.role == asCode && u.index != standardInput && words[u.index].Hole {
			problems = append(problems, Problem{
				Hole: holes[u.index], Summary: valueAsCode.summary,
				Detail: `Keep the code fixed and pass the value after it: ["sh", "-c", "tool \"$1\"", "sh", VALUE].`,
			})
		}
	}
	return slices.Compact(problems)
}

package cli

import (
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"baton/cmd/internal/term"
	"baton/pipeline/ledger"
)

const answerHelp = "NAME is a gate, one of its checks, a module, or a question's id. It may be left out when one question waits."

// shortestID is how much of a question's id must be typed.
const shortestID = 4

// questionRecord is a question as --json prints it.
type questionRecord struct {
	ID string `json:"id"`
	ledger.Question
}

func questionRecords(questions []ledger.Question) []questionRecord {
	records := make([]questionRecord, len(questions))
	for i := range questions {
		records[i] = questionRecord{term.QuestionID(&questions[i]), questions[i]}
	}
	return records
}

func (a *app) approveCommand() *cobra.Command {
	var all, edit bool
	cmd := &cobra.Command{
		Use:   "approve [NAME]",
		Short: "Say yes to a question that waits",
		Long:  "Say yes to a question that waits. " + answerHelp,
		Args:  arguments(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if all && edit {
				return usagef("--edit takes one question at a time; leave out --all")
			}
			return a.answer(args, all, func(p *project, q *ledger.Question) error {
				if edit {
					return a.approveEdited(cmd.Context(), p, q)
				}
				if _, err := os.Stat(p.editDir(q)); err == nil {
					a.warnf("this approves the stage's own result. Your unfinished edit stays in %s", p.place.Path(p.editDir(q)))
				}
				q.Answer = ledger.Approved
				return p.ledger.SaveAnswer(q)
			})
		},
	}
	cmd.Flags().BoolVar(&all, "all", false, "answer every question that waits, or every one of NAME")
	cmd.Flags().BoolVar(&edit, "edit", false, "change the result in $VISUAL or $EDITOR first, and approve your version")
	a.addJSONFlag(cmd)
	return cmd
}

func (a *app) rejectCommand() *cobra.Command {
	var all bool
	var note string
	cmd := &cobra.Command{
		Use:   "reject [NAME] -m NOTE",
		Short: "Say no to a question that waits, and why",
		Long:  "Say no to a question that waits. The note becomes a finding, for feedback fixes to work from. " + answerHelp,
		Args:  arguments(0, 1),
		RunE: func(_ *cobra.Command, args []string) error {
			if strings.TrimSpace(note) == "" {
				return usagef("say what is wrong with -m NOTE; a fix has nothing else to go by")
			}
			return a.answer(args, all, func(p *project, q *ledger.Question) error {
				q.Answer, q.Note = ledger.Rejected, p.mask(note)
				return p.ledger.SaveAnswer(q)
			})
		},
	}
	cmd.Flags().BoolVar(&all, "all", false, "answer every question that waits, or every one of NAME")
	cmd.Flags().StringVarP(&note, "message", "m", "", "a `note` on what is wrong")
	a.addJSONFlag(cmd)
	return cmd
}

// answer calls give for each question that the arguments mean.
func (a *app) answer(args []string, all bool, give func(*project, *ledger.Question) error) error {
	return a.withProject(toAnswer, func(p *project) error {
		questions, err := p.waiting(args)
		switch {
		case err != nil:
			return err
		case len(questions) == 0 && !all:
			return errors.New(term.Join(" at ", "no question waits", strings.Join(args, "")))
		case len(questions) > 1 && !all:
			return a.listWaiting(p, questions)
		}
		for i := range questions {
			q := &questions[i]
			if err := give(p, q); err != nil {
				return err
			}
			if !a.json {
				a.out.Printf("%s %s check.%s (%s): %s\n", term.Status(q.Answer), q.Gate, q.Check, term.QuestionID(q), term.FirstLine(q.Text))
			}
		}
		switch {
		case a.json:
			return a.out.JSON(questionRecords(questions))
		case len(questions) == 0:
			a.out.Printf("No question waits.\n")
		default:
			a.out.Printf("The next run goes on from there.\n")
		}
		return nil
	})
}

// waiting lists the unanswered questions, or those that an argument names.
func (p *project) waiting(args []string) ([]ledger.Question, error) {
	questions, err := p.ledger.Questions(p.def.Name)
	if err != nil || len(args) == 0 {
		return questions, err
	}
	given := args[0]
	name, err := p.resolve(given, aGate, aCheck, aModule)
	questions = slices.DeleteFunc(questions, func(q ledger.Question) bool {
		if err != nil {
			return len(given) < shortestID || !strings.HasPrefix(q.Key().String(), given)
		}
		return !covers(name.block, q.Gate) || (name.kind == aCheck && q.Check != name.part)
	})
	if looksLikeID := len(given) >= shortestID && strings.Trim(given, "0123456789abcdef") == ""; err != nil && !looksLikeID {
		return nil, err
	}
	return questions, nil
}

// listWaiting shows the questions with what tells them apart, for the user to pick one.
func (a *app) listWaiting(p *project, questions []ledger.Question) error {
	refusal := usagef("%d questions wait; name one by its id, or add --all", len(questions))
	if a.json {
		return errors.Join(refusal, a.out.JSON(questionRecords(questions)))
	}
	table := term.Table{Header: []string{"ID", "CHECK", "QUESTION", "VARIABLES"}}
	for i := range questions {
		q := &questions[i]
		run, err := p.ledger.AskedIn(q)
		if errors.Is(err, ledger.ErrNotFound) { // the run died just as it asked
			run, err = &ledger.Run{}, nil
		}
		if err != nil {
			return err
		}
		table.Add(term.Cyan.Of(term.QuestionID(q)), term.Plain.Of(term.ShortName(q.Gate)+"."+q.Check),
			term.Plain.Of(term.FirstLine(q.Text)), term.Dim.Of(assignments(run.Variables)))
	}
	a.out.Table("", &table)
	return refusal
}

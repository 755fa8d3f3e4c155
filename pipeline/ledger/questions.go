package ledger

import (
	"time"

	"baton/contracts"
	"baton/gates"
	"baton/pipeline"
)

// Answer is what a person said.
type Answer string

// The answers.
const (
	Unanswered Answer = ""
	Approved   Answer = "approved"
	Rejected   Answer = "rejected"
)

// Question is an approval asked of a person, about particular results.
type Question struct {
	Pipeline   string           `json:"-"`
	Case       int64            `json:"case"`
	Gate       string           `json:"gate"`
	Check      string           `json:"check"`
	Definition contracts.Digest `json:"-"`
	Text       string           `json:"question"`
	Subject    []gates.Judged   `json:"subject"`
	Show       []Exhibit        `json:"show"`
	AskedAt    time.Time        `json:"asked_at"`
	Answer     Answer           `json:"answer,omitempty"`
	Note       string           `json:"note,omitempty"`
	AnsweredAt time.Time        `json:"answered_at,omitzero"`
}

// Exhibit is an output put before a person.
type Exhibit struct {
	gates.Judged
	Attempt int64         `json:"attempt"`
	Draft   *gates.Judged `json:"draft,omitempty"` // what it supersedes
	// AllowEmpty and Schema are its contract, which an edit must keep. Schema is relative to the pipeline's folder, or absolute.
	AllowEmpty bool   `json:"allow_empty,omitempty"`
	Schema     string `json:"schema,omitempty"`
}

// Key binds an answer to the question's wording and to the very bytes it was asked about.
func (q *Question) Key() contracts.Digest {
	fields := []string{q.Pipeline, q.Gate, q.Check, q.Definition.String(), q.Text}
	for _, output := range q.Subject {
		fields = append(fields, output.Ref(), output.Digest.String())
	}
	return contracts.DigestOfFields(fields...)
}

const questionColumns = "pipeline, case_id, gate, check_name, definition, text, subject, show, asked_at, answer, note, answered_at"

func (q *Question) fields() []any {
	return []any{&q.Pipeline, &q.Case, &q.Gate, &q.Check, textColumn{&q.Definition}, &q.Text, jsonColumn{&q.Subject},
		jsonColumn{&q.Show}, timeColumn{&q.AskedAt}, &q.Answer, &q.Note, timeColumn{&q.AnsweredAt}}
}

// Ask records the questions that a case now waits on, in place of any it had. An answer given meanwhile stands.
func (l *Ledger) Ask(kase int64, questions []Question) error {
	return l.write(func(c *conn) error {
		_, err := c.exec("DELETE FROM questions WHERE case_id = ? AND answer = ''", kase)
		for i := 0; i < len(questions) && err == nil; i++ {
			q := &questions[i]
			q.Case, q.AskedAt = kase, time.Now()
			if _, err = c.exec("DELETE FROM questions WHERE key = ? AND answer = ''", q.Key().String()); err == nil {
				err = c.putQuestion("IGNORE", q)
			}
		}
		return err
	})
}

func (c *conn) putQuestion(onConflict string, q *Question) error {
	_, err := c.insert("INSERT OR "+onConflict+" INTO questions ("+questionColumns+", key)", append(q.fields(), q.Key().String())...)
	return err
}

// Question finds what was asked, and answered, under a key.
func (l *Ledger) Question(key contracts.Digest) (*Question, error) {
	if err := l.store.Pin(QuestionMark(key.String())); err != nil {
		return nil, err
	}
	return get(l, (*Question).fields, "SELECT "+questionColumns+" FROM questions WHERE key = ?", key.String())
}

// Questions lists a pipeline's unanswered questions, oldest first.
func (l *Ledger) Questions(pipeline string) ([]Question, error) {
	return list(l, (*Question).fields, "SELECT "+questionColumns+` FROM questions WHERE answer = '' AND case_id IN
		(SELECT id FROM cases WHERE pipeline = ? AND state IN ('open', 'waiting')) ORDER BY rowid`, pipeline)
}

// SaveAnswer records the question's Answer and Note.
func (l *Ledger) SaveAnswer(q *Question) error {
	q.AnsweredAt = time.Now()
	return l.write(func(c *conn) error { return c.putQuestion("REPLACE", q) })
}

// Edit is a person's version of a result.
type Edit struct {
	Attempt *Attempt // a copy of the attempt that it replaces, with the edited outputs
	Recipe  pipeline.Recipe
}

// SaveEdits makes each edit its stage's result, and records edited, the question as it reads of them, in place of asked.
func (l *Ledger) SaveEdits(asked, edited *Question, edits []Edit) error {
	edited.AnsweredAt = time.Now()
	return l.write(func(c *conn) error {
		for _, edit := range edits {
			edit.Attempt.ID = 0
			if err := c.addAttempt(edit.Attempt, edit.Recipe, asked.Case); err != nil {
				return err
			}
		}
		if _, err := c.exec("DELETE FROM questions WHERE key = ? AND answer = ''", asked.Key().String()); err != nil {
			return err
		}
		return c.putQuestion("REPLACE", edited)
	})
}

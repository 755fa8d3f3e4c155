package gates

import (
	"bytes"
	"encoding/json"

	"baton/contracts"
)

type feedback struct {
	Gate     string            `json:"gate"`
	Round    int               `json:"round"`
	Note     string            `json:"note,omitempty"`
	Findings []feedbackFinding `json:"findings"`
	Tried    []feedbackRound   `json:"tried"`
}

type feedbackFinding struct {
	Check string `json:"check"`
	contracts.Finding
}

type feedbackRound struct {
	Fix     string  `json:"fix"`
	Outcome Outcome `json:"outcome"`
	Reason  string  `json:"reason"`
}

// Feedback is the content of $BATON_FEEDBACK for the case's next round.
// It carries the round's number, so a stage that does not always give the same result gets a real second try.
func (c *Case) Feedback(verdict *Verdict, note string) (json.RawMessage, error) {
	file := feedback{Gate: c.Gate, Round: len(c.Rounds) + 1, Note: note, Tried: []feedbackRound{}}
	for _, check := range verdict.With(Fail) {
		if check.Value != nil || len(check.Findings) == 0 {
			file.Findings = append(file.Findings, feedbackFinding{check.Name, contracts.Finding{Message: check.Summary()}})
		}
		for _, finding := range check.Findings {
			file.Findings = append(file.Findings, feedbackFinding{check.Name, finding})
		}
	}
	for _, round := range c.Rounds {
		file.Tried = append(file.Tried, feedbackRound{round.Fix, round.Outcome, round.Reason})
	}
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(file)
	return text.Bytes(), err
}

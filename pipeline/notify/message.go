package notify

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"baton/gates"
	"baton/pipeline/event"
	"baton/pipeline/ledger"
)

// In bytes. Telegram and ntfy take 4,096, and the default message leaves room for a user's words around it.
const (
	longestMessage = 4000
	longestLine    = 300
	linesShown     = 10
)

// describe is the default message: how the run ended, what failed and why, and what waits.
func describe(run *event.Summary, mask func(string) string) string {
	var failed, waiting []string
	for _, failure := range run.Failures {
		failed = append(failed, strings.Join(present(failure.Stage, failure.Problem, evidence(failure.Attempt)), ": "))
	}
	for _, handover := range run.Handovers {
		failed = append(failed, fmt.Sprintf("%s: %s", handover.Gate, strings.Join(present(append(faults(handover.Verdict), handover.Reason)...), "; ")))
	}
	for _, published := range run.Copies {
		if published.Status == event.Refused {
			failed = append(failed, fmt.Sprintf("%s was not published: %s", published.Output, published.Detail))
		}
	}
	for _, question := range run.Questions {
		waiting = append(waiting, fmt.Sprintf("%s asks: %s", question.Gate, question.Text))
	}
	// Many failures must not crowd out the questions, which are told of only once.
	room := linesShown - min(len(failed), linesShown/2)
	lines := slices.Concat(present(headline(run.Run), run.Detail), first(failed, linesShown-min(len(waiting), room)), first(waiting, room))
	if len(waiting) > 0 {
		lines = append(lines, "Answer with baton approve or baton reject.")
	}
	for i, line := range lines {
		// Masked before it is cut, since half a secret is not recognised.
		lines[i] = clip(strings.Join(strings.Fields(mask(line)), " "), longestLine)
	}
	return strings.Join(lines, "\n")
}

func headline(run ledger.Run) string {
	if run.ID == 0 {
		return run.Pipeline + ": a run could not start"
	}
	verb := string(run.Status)
	if run.Status == ledger.RunWaiting {
		verb = "waits for a person"
	}
	var counts []string
	for _, count := range []struct {
		n    int
		what string
	}{{run.Counts.Ran, "ran"}, {run.Counts.Reused, "reused"}, {run.Counts.Failed, "failed"}, {run.Counts.Published, "published"}} {
		if count.n > 0 {
			counts = append(counts, fmt.Sprintf("%d %s", count.n, count.what))
		}
	}
	text := fmt.Sprintf("%s: run %d %s", run.Pipeline, run.ID, verb)
	if len(counts) > 0 {
		text += " (" + strings.Join(counts, ", ") + ")"
	}
	return text
}

func evidence(attempt *ledger.Attempt) string {
	switch {
	case attempt == nil:
		return ""
	case len(attempt.Breaches) > 0:
		return attempt.Breaches[0].Message
	}
	return lastLine(attempt.Tail)
}

func faults(verdict *gates.Verdict) (said []string) {
	if verdict == nil {
		return nil
	}
	for _, check := range slices.Concat(verdict.With(gates.Broken), verdict.With(gates.Fail)) {
		words := []string{"check." + check.Name, check.Summary()}
		if len(check.Findings) > 0 {
			words = append(words, check.Findings[0].String())
		}
		said = append(said, strings.Join(present(words...), ": "))
	}
	return said
}

func first(lines []string, n int) []string {
	if len(lines) <= n {
		return lines
	}
	return append(lines[:n:n], fmt.Sprintf("and %d more", len(lines)-n))
}

func present(texts ...string) []string {
	return slices.DeleteFunc(texts, func(text string) bool { return text == "" })
}

func lastLine(text string) string {
	text = strings.TrimSpace(text)
	return text[strings.LastIndexAny(text, "\r\n")+1:]
}

// clip bounds text, and drops the control characters that a command's output may bring.
func clip(text string, limit int) string {
	const ellipsis = "…"
	text = strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, text)
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit-len(ellipsis)], "") + ellipsis
}

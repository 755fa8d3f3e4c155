package gates

import (
	"encoding/json"
	"slices"

	"baton/contracts"
)

// CaseState is where a case stands between runs.
type CaseState string

// The states. Only an open or waiting case keeps uncached results for the next run.
const (
	CaseOpen    CaseState = "open"
	CaseWaiting CaseState = "waiting" // for a person
	CasePassed  CaseState = "passed"
	CaseStopped CaseState = "stopped"
	CaseBroken  CaseState = "broken"  // it goes on once the check or the fix can run
	CaseYielded CaseState = "yielded" // its fixes let an earlier gate judge for the first time, which comes first
	CaseLapsed  CaseState = "lapsed"  // a later run met other results
)

// Case is one gate's work on one set of results.
type Case struct {
	ID     int64     `json:"id"`
	Gate   string    `json:"gate"`
	State  CaseState `json:"state"`
	Reason string    `json:"reason,omitempty"` // why it stopped
	Rounds []Round   `json:"rounds"`
	// Seconds is the work charged to the gate's time budget.
	Seconds float64 `json:"seconds"`
	// Counted is the first round that counts against the limits, and Retried the first since the last --retry.
	Counted int `json:"-"`
	Retried int `json:"-"`
	// Barred are the variants of the fixes that the gate had when the case last stopped.
	Barred []contracts.Digest `json:"-"`
}

// Outcome is what became of a round.
type Outcome string

// The outcomes.
const (
	Open   Outcome = "open"
	Kept   Outcome = "kept"
	Undone Outcome = "undone"
	// NoBetter is the end of a round that acted on the world, which cannot be undone.
	NoBetter Outcome = "no_better"
	CutOff   Outcome = "cut_off" // undone before it could be judged, so it is no trial
)

// Round is one try of one fix.
type Round struct {
	ID      int64    `json:"id"`
	Number  int      `json:"number"`
	Run     int64    `json:"run"` // the run that closed it, or else opened it
	Fix     string   `json:"fix"`
	Stage   string   `json:"stage,omitempty"` // empty for a fix that acts on the world
	Answers []string `json:"answers"`         // the failing checks that the fix is for
	// Change is what the fix changed, for people, such as "pad = 0.4".
	Change  string   `json:"change,omitempty"`
	Outcome Outcome  `json:"outcome"`
	Reason  string   `json:"reason,omitempty"`
	Before  *Verdict `json:"before"`
	After   *Verdict `json:"after,omitempty"`
	Trials  []Trial  `json:"trials,omitempty"` // none when the attempt came from the cache
	Seconds float64  `json:"seconds"`
	Dollars float64  `json:"dollars,omitempty"`

	Variant contracts.Digest `json:"-"`
	// From and To are the stage's keys without the fix and with it.
	From     contracts.Key      `json:"-"`
	To       contracts.Key      `json:"-"`
	Feedback json.RawMessage    `json:"-"`
	Previous []contracts.Stored `json:"-"`
}

// Trial is a hit or a miss of a fix on one check.
type Trial struct {
	Check string `json:"check"`
	Hit   bool   `json:"hit"`
}

// OpenRound returns the round that has begun and not ended, if any.
func (c *Case) OpenRound() *Round {
	if n := len(c.Rounds); n > 0 && c.Rounds[n-1].Outcome == Open {
		return &c.Rounds[n-1]
	}
	return nil
}

// KeptRounds lists the rounds whose fixes are in force, in order.
func (c *Case) KeptRounds() []Round {
	return slices.DeleteFunc(slices.Clone(c.Rounds), func(r Round) bool { return r.Outcome != Kept || r.Stage == "" })
}

// Outdated reports whether a fix that the case kept has been edited or removed, so that it must begin again.
func (c *Case) Outdated(p Policy) bool {
	return slices.ContainsFunc(c.KeptRounds(), func(r Round) bool { return !p.Has(r) })
}

// Repeats reports whether the case has already made the attempt with this key.
func (c *Case) Repeats(key contracts.Key) bool {
	return slices.ContainsFunc(c.Rounds[c.Retried:], func(r Round) bool {
		return r.From == key || (r.To == key && r.Outcome != CutOff)
	})
}

// Stop ends the case without a pass. Only a new or edited fix, or a retry, opens it again.
func (c *Case) Stop(p Policy, reason string) {
	c.State, c.Reason, c.Barred = CaseStopped, reason, nil
	for _, fix := range p.Fixes {
		c.Barred = append(c.Barred, fix.identity())
	}
}

// Reopen gives a stopped case a fresh allowance of rounds and time if it has a new fix to try, or when retry is set.
func (c *Case) Reopen(p Policy, retry bool) {
	if c.State != CaseStopped {
		return
	}
	if retry {
		c.Barred, c.Retried = nil, len(c.Rounds)
	} else if !slices.ContainsFunc(p.Fixes, func(f Fix) bool { return !slices.Contains(c.Barred, f.identity()) }) {
		return
	}
	c.State, c.Reason, c.Counted, c.Seconds = CaseOpen, "", len(c.Rounds), 0
}

// Judge gives the round's trials: for each check that it answered, whether that check now passes in a kept round.
func (r *Round) Judge() []Trial {
	trials := make([]Trial, len(r.Answers))
	for i, name := range r.Answers {
		trials[i].Check = name
		if r.Outcome == Kept {
			status := r.After.Check(name).Status
			trials[i].Hit = status == Pass || status == Warn
		}
	}
	return trials
}

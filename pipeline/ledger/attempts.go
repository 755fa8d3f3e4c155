package ledger

import (
	"time"

	"baton/contracts"
	"baton/pipeline"
	"baton/stages"
)

// The endings that an attempt has only in the ledger. None of them says anything about the command.
const (
	Running     stages.Ending = "running"
	Interrupted stages.Ending = "interrupted"
	Faulted     stages.Ending = "faulted" // it could not be given a fair try
)

// Attempt is the record of one attempt, by a stage or by a check's command.
type Attempt struct {
	ID       int64  `json:"id"`
	Run      int64  `json:"run"`
	Pipeline string `json:"-"`
	// Address is a stage's, or for a check its gate's followed by ".check.NAME".
	Address   string            `json:"address"`
	Key       contracts.Key     `json:"key"`
	Try       int               `json:"try"`                // counts from 1 under retry
	Round     int64             `json:"round_id,omitempty"` // the round that it was made for
	Reason    string            `json:"reason"`             // why no earlier result would do
	Params    map[string]string `json:"params,omitempty"`
	Fixes     []string          `json:"fixes,omitempty"` // in force, such as "gate.review.fix.keep_pauses"
	Log       string            `json:"log,omitempty"`   // relative to the state folder; absent on disk if nothing was printed
	StartedAt time.Time         `json:"started_at"`

	Ending   stages.Ending                `json:"ending"`
	ExitCode int                          `json:"exit_code"`
	Seconds  float64                      `json:"seconds"`
	Dollars  float64                      `json:"dollars,omitempty"`
	Outputs  []contracts.Stored           `json:"outputs,omitempty"`
	Readings map[string]contracts.Reading `json:"readings,omitempty"`
	Report
}

// Report is what there is to say of an attempt besides its result.
type Report struct {
	Problem  string             `json:"problem,omitempty"` // one line on why it did not succeed
	Breaches []contracts.Breach `json:"breaches,omitempty"`
	Tail     string             `json:"tail,omitempty"`
	Hint     string             `json:"hint,omitempty"`
	// Unequipped says that the command failed for want of a file or module that it needs.
	Unequipped bool     `json:"unequipped,omitempty"`
	Notes      []string `json:"notes,omitempty"`
	Stop       string   `json:"stop,omitempty"`
	WakeIn     *float64 `json:"wake_in,omitempty"` // seconds
	// Stdout and Findings belong to a check. Unreadable says why its output or report could not be used.
	Stdout     string              `json:"stdout,omitempty"`
	StdoutCut  bool                `json:"stdout_cut,omitempty"`
	Findings   []contracts.Finding `json:"findings,omitempty"`
	Unreadable string              `json:"unreadable,omitempty"`
}

// Output finds one of the attempt's outputs by name.
func (a *Attempt) Output(name string) (contracts.Stored, bool) {
	for _, output := range a.Outputs {
		if output.Name == name {
			return output, true
		}
	}
	return contracts.Stored{}, false
}

const (
	attemptColumns = "id, run_id, pipeline, address, key, try, round_id, reason, params, fixes, log, started_at, " +
		"ending, exit_code, seconds, dollars, outputs, readings, report"
	selectAttempts = "SELECT " + attemptColumns + " FROM attempts WHERE "
	// concluded picks the attempts that say something about their command. For NOT IN, SQLite would build a table at each look-up.
	concluded = " AND ending != 'running' AND ending != 'interrupted' AND ending != 'faulted'"
)

func (a *Attempt) fields() []any {
	return []any{idColumn{&a.ID}, &a.Run, &a.Pipeline, &a.Address, textColumn{&a.Key}, &a.Try, idColumn{&a.Round}, &a.Reason,
		jsonColumn{&a.Params}, jsonColumn{&a.Fixes}, &a.Log, timeColumn{&a.StartedAt},
		&a.Ending, &a.ExitCode, &a.Seconds, &a.Dollars, jsonColumn{&a.Outputs}, jsonColumn{&a.Readings}, jsonColumn{&a.Report}}
}

// StartAttempt records an attempt as running and gives it its ID. A case given as holder holds it.
// With a deed, it is an irreversible stage's, and the record is on disk before StartAttempt returns.
func (l *Ledger) StartAttempt(a *Attempt, recipe pipeline.Recipe, holder int64, deed Deed) error {
	if err := l.store.Pin(KeyMark(a.Key.String())); err != nil {
		return err
	}
	a.Ending, a.StartedAt = Running, time.Now()
	if deed == (Deed{}) {
		return l.write(func(c *conn) error { return c.addAttempt(a, recipe, holder) })
	}
	return l.writeDurably(func(c *conn) error {
		if err := c.addAttempt(a, recipe, holder); err != nil {
			return err
		}
		_, err := c.exec("INSERT INTO deeds (identity, attempt_id) VALUES (?1, ?3), (?2, ?3)", deed.Inputs.String(), deed.Origin.String(), a.ID)
		return err
	})
}

// Deed is the two identities of what an irreversible stage does: by the content of its inputs, and by what they were made from.
type Deed struct{ Inputs, Origin contracts.Digest }

// Deed finds the latest attempt that began an irreversible stage under either identity.
func (l *Ledger) Deed(deed contracts.Digest) (*Attempt, error) {
	return get(l, (*Attempt).fields, selectAttempts+"id = (SELECT max(attempt_id) FROM deeds WHERE identity = ?)", deed.String())
}

// ForgetDeed takes back the start of an irreversible stage whose command never ran.
func (l *Ledger) ForgetDeed(deed Deed, attempt int64) error {
	return l.change("DELETE FROM deeds WHERE identity IN (?, ?) AND attempt_id = ?", deed.Inputs.String(), deed.Origin.String(), attempt)
}

func (c *conn) addAttempt(a *Attempt, recipe pipeline.Recipe, holder int64) (err error) {
	a.ID, err = c.insert("INSERT INTO attempts ("+attemptColumns+", recipe)", append(a.fields(), jsonColumn{recipe})...)
	if err != nil || holder == 0 {
		return err
	}
	return c.hold(holder, a.ID)
}

// EndAttempt records how an attempt ended. Its outputs must be in the store already.
func (l *Ledger) EndAttempt(a *Attempt) error {
	return l.change("UPDATE attempts SET ending = ?, exit_code = ?, seconds = ?, dollars = ?, outputs = ?, readings = ?, report = ? WHERE id = ?",
		a.Ending, a.ExitCode, a.Seconds, a.Dollars, jsonColumn{a.Outputs}, jsonColumn{a.Readings}, jsonColumn{a.Report}, a.ID)
}

// Attempt finds an attempt by its ID.
func (l *Ledger) Attempt(id int64) (*Attempt, error) {
	return get(l, (*Attempt).fields, selectAttempts+"id = ?", id)
}

// LastAttempt finds the latest attempt with this key that ran to its end.
func (l *Ledger) LastAttempt(key contracts.Key) (*Attempt, error) {
	if err := l.store.Pin(KeyMark(key.String())); err != nil {
		return nil, err
	}
	attempt, err := get(l, (*Attempt).fields, selectAttempts+"key = ?"+concluded+" ORDER BY id DESC LIMIT 1", key.String())
	if err == nil && attempt.Round != 0 {
		l.store.Touch(FoundMark(key.String()))
	}
	return attempt, err
}

// AttemptsAt lists the latest attempts at an address, newest first. A negative limit lists all.
func (l *Ledger) AttemptsAt(pipeline, address string, limit int) ([]Attempt, error) {
	return list(l, (*Attempt).fields, selectAttempts+"address = ? AND pipeline = ? ORDER BY id DESC LIMIT ?", address, pipeline, limit)
}

// AttemptsIn lists the attempts that a run made, oldest first.
func (l *Ledger) AttemptsIn(run int64) ([]Attempt, error) {
	return list(l, (*Attempt).fields, selectAttempts+"run_id = ? ORDER BY id", run)
}

// Recipe gives all that went into an attempt's key.
func (l *Ledger) Recipe(attempt int64) (pipeline.Recipe, error) {
	return l.recipe("id = ?", attempt)
}

// LastRecipe gives the recipe of the latest attempt at an address that ran to its end with the same fixes in force.
func (l *Ledger) LastRecipe(pipeline, address string, fixes []string) (pipeline.Recipe, error) {
	return l.recipe("address = ? AND pipeline = ? AND fixes IS ?"+concluded+" ORDER BY id DESC LIMIT 1", address, pipeline, jsonColumn{fixes})
}

func (l *Ledger) recipe(where string, args ...any) (pipeline.Recipe, error) {
	recipe, err := get(l, func(r *pipeline.Recipe) []any { return []any{jsonColumn{r}} }, "SELECT recipe FROM attempts WHERE "+where, args...)
	if err != nil {
		return nil, err
	}
	return *recipe, nil
}

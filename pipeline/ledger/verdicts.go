package ledger

import (
	"encoding/json"
	"errors"

	"baton/contracts"
	"baton/gates"
)

// Scope names a gate's history. Hit rates are shared by all instances of a gate, so Gate is the block's address.
type Scope struct {
	Pipeline string
	Gate     string
}

const checkColumns = "name, definition, status, value, limits, message, findings, approval, attempt_id"

func checkFields(c *gates.CheckResult) []any {
	return []any{&c.Name, textColumn{&c.Definition}, &c.Status, &c.Value, jsonColumn{&c.Limits}, &c.Message,
		jsonColumn{&c.Findings}, &c.Approval, idColumn{&c.Attempt}}
}

// SaveVerdict records a verdict and gives it its ID. The same verdict on the same results is kept once,
// so that runs with nothing to do add no samples to a check's history.
func (l *Ledger) SaveVerdict(scope Scope, run int64, v *gates.Verdict) error {
	text, err := json.Marshal(v)
	if err != nil {
		return err
	}
	fields := []string{scope.Pipeline, scope.Gate, string(text)}
	for _, check := range v.Checks {
		fields = append(fields, check.Definition.String())
	}
	fingerprint := contracts.DigestOfFields(fields...).String()
	if err := l.store.Pin(VerdictMark(fingerprint)); err != nil {
		return err
	}
	return l.write(func(c *conn) error {
		known, err := one(c, itself[int64], "SELECT id FROM verdicts WHERE fingerprint = ?", fingerprint)
		if err == nil {
			v.ID, v.Known = *known, true
		}
		if !errors.Is(err, ErrNotFound) {
			return err
		}
		v.ID, err = c.insert("INSERT INTO verdicts (run_id, pipeline, gate, fingerprint, status, subject)",
			run, scope.Pipeline, scope.Gate, fingerprint, v.Status(), jsonColumn{v.Subject})
		for i := 0; i < len(v.Checks) && err == nil; i++ {
			_, err = c.insert("INSERT INTO checks ("+checkColumns+", verdict_id, position)", append(checkFields(&v.Checks[i]), v.ID, i)...)
		}
		return err
	})
}

// Verdict finds a verdict by its ID.
func (l *Ledger) Verdict(id int64) (v *gates.Verdict, err error) {
	err = l.read(func(c *conn) error {
		v, err = c.verdict(id)
		return err
	})
	return v, err
}

func (c *conn) verdict(id int64) (*gates.Verdict, error) {
	v, err := one(c, func(v *gates.Verdict) []any { return []any{&v.ID, jsonColumn{&v.Subject}} },
		"SELECT id, subject FROM verdicts WHERE id = ?", id)
	if err != nil {
		return nil, err
	}
	v.Checks, err = all(c, checkFields, "SELECT "+checkColumns+" FROM checks WHERE verdict_id = ? ORDER BY position", id)
	return v, err
}

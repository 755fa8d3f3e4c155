package ledger

import (
	"baton/contracts"
	"baton/gates"
)

const caseColumns = "id, gate, state, reason, seconds, counted, retried, barred"

func caseFields(c *gates.Case) []any {
	return []any{idColumn{&c.ID}, &c.Gate, &c.State, &c.Reason, &c.Seconds, &c.Counted, &c.Retried, jsonColumn{&c.Barred}}
}

// CaseOwner says whose a case is.
type CaseOwner struct {
	Pipeline string
	// Variables is the digest of the run's variables. A case holds results only for runs that have the same.
	Variables contracts.Digest
}

// AddCase records a new case and gives it its ID. It replaces any earlier case with the same identity.
func (l *Ledger) AddCase(owner CaseOwner, identity contracts.Digest, kase *gates.Case) error {
	return l.write(func(c *conn) error {
		_, err := c.exec("UPDATE cases SET state = ? WHERE identity = ?", gates.CaseLapsed, identity.String())
		if err != nil {
			return err
		}
		kase.ID, err = c.insert("INSERT INTO cases ("+caseColumns+", pipeline, identity, variables)",
			append(caseFields(kase), owner.Pipeline, identity.String(), owner.Variables.String())...)
		return err
	})
}

// SaveCase records where a case stands, and has it hold the given attempts.
func (l *Ledger) SaveCase(owner CaseOwner, kase *gates.Case, holds []int64) error {
	return l.write(func(c *conn) error {
		for _, attempt := range holds {
			if err := c.hold(kase.ID, attempt); err != nil {
				return err
			}
		}
		_, err := c.exec("UPDATE cases SET variables = ?, state = ?, reason = ?, seconds = ?, counted = ?, retried = ?, barred = ? WHERE id = ?",
			owner.Variables.String(), kase.State, kase.Reason, kase.Seconds, kase.Counted, kase.Retried, jsonColumn{kase.Barred}, kase.ID)
		return err
	})
}

// FindCase finds the latest case with this identity, with its rounds.
func (l *Ledger) FindCase(identity contracts.Digest) (*gates.Case, error) {
	if err := l.store.Pin(CaseMark(identity.String())); err != nil {
		return nil, err
	}
	return l.loadCase("identity = ? ORDER BY id DESC LIMIT 1", identity.String())
}

// Case finds a case by its ID, with its rounds.
func (l *Ledger) Case(id int64) (*gates.Case, error) { return l.loadCase("id = ?", id) }

// CaseOfRound finds the case that a round belongs to.
func (l *Ledger) CaseOfRound(round int64) (*gates.Case, error) {
	return l.loadCase("id = (SELECT case_id FROM rounds WHERE id = ?)", round)
}

func (l *Ledger) loadCase(where string, args ...any) (kase *gates.Case, err error) {
	err = l.read(func(c *conn) error {
		if kase, err = one(c, caseFields, "SELECT "+caseColumns+" FROM cases WHERE "+where, args...); err != nil {
			return err
		}
		kase.Rounds, err = c.rounds(kase.ID)
		return err
	})
	return kase, err
}

// LiveCases lists the owner's open and waiting cases, without their rounds.
func (l *Ledger) LiveCases(owner CaseOwner) ([]gates.Case, error) {
	return list(l, caseFields, "SELECT "+caseColumns+" FROM cases WHERE pipeline = ? AND variables = ? AND state IN ('open', 'waiting')",
		owner.Pipeline, owner.Variables.String())
}

// Lapse marks an open or waiting case as left behind, so that it holds and asks nothing.
func (l *Ledger) Lapse(id int64) error {
	return l.change("UPDATE cases SET state = ? WHERE id = ? AND state IN ('open', 'waiting')", gates.CaseLapsed, id)
}

func (c *conn) hold(kase, attempt int64) error {
	_, err := c.insert("INSERT OR IGNORE INTO holds (case_id, attempt_id)", kase, attempt)
	return err
}

// Held lists the attempts that a case holds, oldest first.
func (l *Ledger) Held(kase int64) ([]Attempt, error) {
	if err := l.store.Pin(HoldsMark(kase)); err != nil {
		return nil, err
	}
	return list(l, (*Attempt).fields, selectAttempts+"id IN (SELECT attempt_id FROM holds WHERE case_id = ?)"+concluded+" ORDER BY id", kase)
}

// Overcome reports whether a failed attempt is where a case began that went on to mend it.
func (l *Ledger) Overcome(attempt int64) (bool, error) {
	found, err := get(l, itself[bool], `SELECT EXISTS (SELECT 1 FROM holds JOIN cases ON cases.id = case_id
		WHERE attempt_id = ? AND state IN ('passed', 'yielded'))`, attempt)
	return err == nil && *found, err
}

package ledger

import (
	"baton/gates"
	"baton/gates/ranking"
)

// roundRow is a round with its verdicts as references.
type roundRow struct {
	gates.Round
	before, after int64
}

const roundColumns = "id, number, run_id, fix, variant, stage, answers, change, from_key, to_key, feedback, previous, " +
	"outcome, reason, seconds, dollars, before_id, after_id"

func (r *roundRow) fields() []any {
	return []any{idColumn{&r.ID}, &r.Number, &r.Run, &r.Fix, textColumn{&r.Variant}, &r.Stage, jsonColumn{&r.Answers}, &r.Change,
		textColumn{&r.From}, textColumn{&r.To}, rawColumn{&r.Feedback}, jsonColumn{&r.Previous},
		&r.Outcome, &r.Reason, &r.Seconds, &r.Dollars, &r.before, idColumn{&r.after}}
}

// OpenRound records a round before any of its work begins, and gives it its ID.
func (l *Ledger) OpenRound(kase int64, round *gates.Round) error {
	row := roundRow{Round: *round, before: round.Before.ID}
	return l.write(func(c *conn) (err error) {
		round.ID, err = c.insert("INSERT INTO rounds ("+roundColumns+", case_id)", append(row.fields(), kase)...)
		return err
	})
}

// CloseRound records the outcome of the case's last round together with its trials, so that each counts exactly once.
func (l *Ledger) CloseRound(scope Scope, kase *gates.Case, fix gates.Fix) error {
	round := &kase.Rounds[len(kase.Rounds)-1]
	var after int64
	if round.After != nil {
		after = round.After.ID
	}
	return l.write(func(c *conn) error {
		if _, err := c.exec("UPDATE rounds SET run_id = ?, outcome = ?, reason = ?, seconds = ?, dollars = ?, after_id = ? WHERE id = ?",
			round.Run, round.Outcome, round.Reason, round.Seconds, round.Dollars, idColumn{&after}, round.ID); err != nil {
			return err
		}
		for _, trial := range round.Trials {
			if err := c.addTrial(scope, round, fix, trial); err != nil {
				return err
			}
		}
		_, err := c.exec("UPDATE cases SET seconds = ? WHERE id = ?", kase.Seconds, kase.ID)
		return err
	})
}

func (c *conn) addTrial(scope Scope, round *gates.Round, fix gates.Fix, trial gates.Trial) error {
	if _, err := c.insert("INSERT INTO trials (round_id, check_name, pipeline, gate, fix, fix_digest, hit, seconds, dollars, at)",
		round.ID, trial.Check, scope.Pipeline, scope.Gate, fix.Name, fix.Digest.String(), trial.Hit, round.Seconds, round.Dollars, now()); err != nil {
		return err
	}
	rates, err := c.hitRates(scope)
	if err != nil {
		return err
	}
	known := rates.Evidence(trial.Check, fix)
	rate := gates.HitRate{Check: trial.Check, Fix: fix.Name, Digest: fix.Digest,
		Record: known.Record.After(ranking.Trial{Hit: trial.Hit, Seconds: round.Seconds, Dollars: round.Dollars}, known.Serial+1)}
	_, err = c.insert("INSERT OR REPLACE INTO hit_rates ("+rateColumns+", pipeline, gate)", append(rateFields(&rate), scope.Pipeline, scope.Gate)...)
	return err
}

func (c *conn) rounds(kase int64) ([]gates.Round, error) {
	rows, err := all(c, (*roundRow).fields, "SELECT "+roundColumns+" FROM rounds WHERE case_id = ? ORDER BY number", kase)
	if err != nil {
		return nil, err
	}
	rounds := make([]gates.Round, len(rows))
	for i, row := range rows {
		if row.Before, err = c.verdict(row.before); err != nil {
			return nil, err
		}
		if row.after != 0 {
			if row.After, err = c.verdict(row.after); err != nil {
				return nil, err
			}
		}
		row.Trials, err = all(c, func(t *gates.Trial) []any { return []any{&t.Check, &t.Hit} },
			"SELECT check_name, hit FROM trials WHERE round_id = ?", row.ID)
		if err != nil {
			return nil, err
		}
		rounds[i] = row.Round
	}
	return rounds, nil
}

const rateColumns = "check_name, fix, fix_digest, tries, hits, recent_tries, recent_hits, seconds, dollars, serial"

func rateFields(r *gates.HitRate) []any {
	return []any{&r.Check, &r.Fix, textColumn{&r.Digest}, &r.Tries, &r.Hits, &r.RecentTries, &r.RecentHits, &r.Seconds, &r.Dollars, &r.Serial}
}

// HitRates gives a gate's records. They are running totals, so the time taken does not grow with the trials.
func (l *Ledger) HitRates(scope Scope) (rates gates.HitRates, err error) {
	err = l.read(func(c *conn) error {
		rates, err = c.hitRates(scope)
		return err
	})
	return rates, err
}

func (c *conn) hitRates(scope Scope) (gates.HitRates, error) {
	return all(c, rateFields, "SELECT "+rateColumns+" FROM hit_rates WHERE pipeline = ? AND gate = ?", scope.Pipeline, scope.Gate)
}

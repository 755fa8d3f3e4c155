package ledger

import (
	"errors"
	"time"

	"baton/contracts"
)

// Loop is what a schedule remembers from one process to the next.
type Loop struct {
	Timing  string    // the schedule that Through belongs to
	Through time.Time // every planned time up to this one is dealt with
	Waiting time.Time // the planned time of a run that waits for a person, or zero
}

func (l *Loop) fields() []any {
	return []any{&l.Timing, timeColumn{&l.Through}, timeColumn{&l.Waiting}}
}

// Loop finds a loop's record. One that has never been started has the zero record.
func (l *Ledger) Loop(pipeline string, identity contracts.Digest) (Loop, error) {
	loop, err := get(l, (*Loop).fields, "SELECT timing, through, waiting FROM loops WHERE pipeline = ? AND identity = ?", pipeline, identity.String())
	switch {
	case errors.Is(err, ErrNotFound):
		return Loop{}, nil
	case err != nil:
		return Loop{}, err
	}
	return *loop, nil
}

// SaveLoop records how far a loop has come.
func (l *Ledger) SaveLoop(pipeline string, identity contracts.Digest, loop Loop) error {
	return l.writeDurably(func(c *conn) error {
		_, err := c.insert("INSERT OR REPLACE INTO loops (timing, through, waiting, pipeline, identity)", append(loop.fields(), pipeline, identity.String())...)
		return err
	})
}

// CountOpen counts the keys whose questions are still asked and have no answer.
func (l *Ledger) CountOpen(keys []contracts.Digest) (int, error) {
	count, err := get(l, itself[int], "SELECT count(*) FROM json_each(?) AS asked JOIN questions ON questions.key = asked.value WHERE answer = ''", jsonColumn{&keys})
	if err != nil {
		return 0, err
	}
	return *count, nil
}

// Unannounced gives the keys of those questions that a notification has not told of.
func (l *Ledger) Unannounced(notify string, keys []contracts.Digest) ([]contracts.Digest, error) {
	return list(l, func(key *contracts.Digest) []any { return []any{textColumn{key}} },
		"SELECT value FROM json_each(?) WHERE NOT EXISTS (SELECT 1 FROM announcements WHERE notify = ? AND question = value)", jsonColumn{&keys}, notify)
}

// SaveAnnounced records that a notification has told of these questions.
func (l *Ledger) SaveAnnounced(notify string, keys []contracts.Digest) error {
	return l.change("INSERT OR IGNORE INTO announcements (notify, question) SELECT ?, value FROM json_each(?)", notify, jsonColumn{&keys})
}

package ledger

// Each method here is one transaction, and leaves the ledger whole if the caller goes from referrers to what they refer to.

// forEach runs the statements for each item, which is their one argument.
func forEach[T any](l *Ledger, items []T, statements ...string) error {
	return l.write(func(c *conn) error {
		for _, item := range items {
			for _, statement := range statements {
				if _, err := c.exec(statement, item); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

// ForgetPublications deletes publications.
func (l *Ledger) ForgetPublications(ids []int64) error {
	return forEach(l, ids, "DELETE FROM publications WHERE id = ?")
}

// Prune deletes the runs' steps, but for those behind their publications.
func (l *Ledger) Prune(runs []int64) error {
	return forEach(l, runs, behind+"DELETE FROM steps WHERE run_id = ?1 AND address NOT IN behind", "UPDATE runs SET collected = TRUE WHERE id = ?")
}

// ForgetRuns deletes runs that have no steps left.
func (l *Ledger) ForgetRuns(ids []int64) error {
	return forEach(l, ids, "DELETE FROM runs WHERE id = ?")
}

// ForgetQuestions deletes questions, unless they have been answered or asked again meanwhile.
func (l *Ledger) ForgetQuestions(questions []QuestionEntry) error {
	return l.write(func(c *conn) error {
		for _, q := range questions {
			if _, err := c.exec("DELETE FROM questions WHERE key = ? AND coalesce(answered_at, asked_at) = ?", q.Key, timeColumn{&q.ChangedAt}); err != nil {
				return err
			}
		}
		_, err := c.exec("DELETE FROM announcements WHERE question NOT IN (SELECT key FROM questions)")
		return err
	})
}

// ForgetCases deletes cases with their rounds. Their trials stay.
func (l *Ledger) ForgetCases(ids []int64) error {
	return forEach(l, ids, "DELETE FROM rounds WHERE case_id = ?", "DELETE FROM holds WHERE case_id = ?", "DELETE FROM cases WHERE id = ?")
}

// RetireCases leaves cases as history that no run takes up again.
func (l *Ledger) RetireCases(ids []int64) error {
	return forEach(l, ids, "UPDATE cases SET identity = '' WHERE id = ?")
}

// ForgetVerdicts deletes verdicts with their checks.
func (l *Ledger) ForgetVerdicts(ids []int64) error {
	return forEach(l, ids, "DELETE FROM checks WHERE verdict_id = ?", "DELETE FROM verdicts WHERE id = ?")
}

// ForgetAttempts deletes attempts.
func (l *Ledger) ForgetAttempts(ids []int64) error {
	return forEach(l, ids, "DELETE FROM holds WHERE attempt_id = ?", "DELETE FROM attempts WHERE id = ?")
}

// ForgetLogs records that the attempts' logs are collected.
func (l *Ledger) ForgetLogs(ids []int64) error {
	return forEach(l, ids, "UPDATE attempts SET log = '' WHERE id = ?")
}

// ForgetDigests deletes cached digests.
func (l *Ledger) ForgetDigests(paths []string) error {
	return forEach(l, paths, "DELETE FROM digests WHERE path = ?")
}

// ForgetMeasurements deletes cached measurements.
func (l *Ledger) ForgetMeasurements(keys []string) error {
	return forEach(l, keys, "DELETE FROM measurements WHERE key = ?")
}

// SaveUsers records the users that have marks, and deletes those that have none.
func (l *Ledger) SaveUsers(users []User) error {
	return l.writeDurably(func(c *conn) (err error) {
		for i := 0; i < len(users) && err == nil; i++ {
			if user := &users[i]; len(user.Marks) == 0 {
				_, err = c.exec("DELETE FROM users WHERE name = ?", user.Name)
			} else {
				_, err = c.insert("INSERT OR REPLACE INTO users ("+userColumns+")", user.fields()...)
			}
		}
		return err
	})
}

// Shrink gives the file's unused room back if that is most of it. Writers wait meanwhile. Otherwise new rows fill it.
func (l *Ledger) Shrink() error {
	return l.read(func(c *conn) error {
		hollow, err := one(c, itself[bool], "SELECT 2 * freelist_count > page_count FROM pragma_freelist_count, pragma_page_count")
		if err == nil && *hollow {
			_, err = c.db.Exec("VACUUM")
		}
		return err
	})
}

package collect

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"slices"
	"time"

	"baton/contracts/store"
	"baton/pipeline/ledger"
)

// useSize is the size of a use in the ledger: the mark and two times.
const useSize = 24

// user is one way of running a pipeline: its folder, variables and targets.
type user struct {
	ledger.User
	changed bool
	// last stands for all that its last finished run used, and any run since.
	last node
}

// use says when a user's first and last runs that used something ended, in nanoseconds.
type use struct {
	user        *user
	first, last int64
}

func (u use) current() bool { return u.last >= u.user.Finished }

// usage is what runs have used: the ledger's record of it, and the traces that it has yet to take in.
type usage struct {
	users map[string]*user
	uses  map[store.Mark][]use
	keeps map[string]time.Duration // by pipeline
	// pinned are the marks of the runs that are going on, and taken the files of the others.
	pinned []store.Mark
	taken  []string
}

func newUsage(recorded []ledger.User, traces []store.Trace) *usage {
	g := &usage{users: map[string]*user{}, uses: map[store.Mark][]use{}, keeps: map[string]time.Duration{}}
	for _, record := range recorded {
		u := &user{User: record}
		g.users[u.Name] = u
		for data := u.Marks; len(data) >= useSize; data = data[useSize:] {
			word := func(i int) uint64 { return binary.LittleEndian.Uint64(data[8*i:]) }
			mark := store.Mark(word(0))
			g.uses[mark] = append(g.uses[mark], use{u, int64(word(1)), int64(word(2))})
		}
	}
	for _, trace := range traces {
		g.takeIn(trace)
	}
	users := make([]*user, 0, len(g.users))
	for _, u := range g.users {
		users = append(users, u)
	}
	slices.SortFunc(users, func(a, b *user) int { return cmp.Compare(a.Used, b.Used) })
	for _, u := range users {
		g.keeps[u.Pipeline] = u.Keep
	}
	return g
}

// takeIn may be given a trace twice, as it is after a kill.
func (g *usage) takeIn(trace store.Trace) {
	if trace.Ended {
		g.taken = append(g.taken, trace.Path)
	} else {
		g.pinned = append(g.pinned, trace.Marks...)
	}
	var whose label
	if json.Unmarshal(trace.Label, &whose) != nil {
		return // it has not begun, or a power cut has emptied it
	}
	u := g.users[whose.User]
	if u == nil {
		u = &user{User: ledger.User{Name: whose.User, Pipeline: whose.Pipeline, Targeted: whose.Targeted}}
		g.users[u.Name] = u
	}
	at := trace.At.UnixNano()
	if u.changed = true; at >= u.Used {
		u.Used, u.Keep = at, whose.Keep
	}
	if !trace.Ended {
		return
	}
	for _, mark := range trace.Marks {
		uses := g.uses[mark]
		switch i := slices.IndexFunc(uses, func(known use) bool { return known.user == u }); {
		case mark == finishedMark():
			u.Finished = max(u.Finished, at)
		case i < 0:
			g.uses[mark] = append(uses, use{u, at, at})
		default:
			uses[i].first, uses[i].last = min(uses[i].first, at), max(uses[i].last, at)
		}
	}
}

// records gives the users that have changed, with only the uses that still matter.
func (g *usage) records(matters func(store.Mark, use) bool) []ledger.User {
	for _, u := range g.users {
		u.Marks = u.Marks[:0]
	}
	for mark, uses := range g.uses {
		for _, use := range uses {
			if !matters(mark, use) {
				use.user.changed = true
				continue
			}
			for _, word := range [...]uint64{uint64(mark), uint64(use.first), uint64(use.last)} {
				use.user.Marks = binary.LittleEndian.AppendUint64(use.user.Marks, word)
			}
		}
	}
	var records []ledger.User
	for _, u := range g.users {
		if keep := g.keeps[u.Pipeline]; u.changed || u.Keep != keep {
			u.Keep = keep
			records = append(records, u.User)
		}
	}
	return records
}

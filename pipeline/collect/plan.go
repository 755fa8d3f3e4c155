package collect

import (
	"path/filepath"
	"time"

	"baton/contracts"
	"baton/contracts/store"
	"baton/gates"
	"baton/pipeline/ledger"
	"baton/stages/local"
)

// plan is the graph of a state folder, and how much of each thing in it is kept.
type plan struct {
	Options
	*ledger.Inventory
	*usage
	store   *store.Store
	sweeper *store.Sweeper
	files   *listing

	marked map[store.Mark]*node
	// latest is the attempt that a run finds under each key.
	latest map[string]*ledger.AttemptEntry
	// By ID. Of a run, runs has the row, and details its steps and all that it made.
	runs, details, attempts, verdicts, cases, publications map[int64]*node
	// live stands for all that a case needs in order to go on, and made for the attempts of a round.
	live, made map[int64]*node
	questions  map[string]*node
	// provenance stands for the steps behind what a run published, once the run is not kept whole.
	provenance map[int64]*node
	// previous are the results without which a case's fixes cannot be replayed.
	previous map[int64][]*file

	claims []rootClaim
	rows   map[Kind]int // deleted so far
}

func newPlan(options Options) (p *plan, err error) {
	st := options.Ledger.Store()
	p = &plan{Options: options, store: st, sweeper: st.Sweeper(), marked: map[store.Mark]*node{}, rows: map[Kind]int{}}
	if p.files, err = list(st); err != nil {
		return nil, err
	}
	traces, err := p.sweeper.Traces()
	if err != nil {
		return nil, err
	}
	if p.Inventory, err = p.Ledger.Inventory(); err != nil {
		return nil, err
	}
	p.usage = newUsage(p.Users, traces)
	p.keeps[p.Definition.Name] = p.Definition.Keep
	p.link()
	return p, p.decide()
}

func (p *plan) keepOf(pipeline string) time.Duration {
	if keep, ok := p.keeps[pipeline]; ok {
		return keep
	}
	// It has used nothing for all of its keep, or else the record of that is lost.
	return lostKeep
}

// mark gives the node that a mark stands for.
func (p *plan) mark(mark store.Mark) *node {
	n := p.marked[mark]
	if n == nil {
		n = &node{}
		p.marked[mark] = n
	}
	return n
}

func (p *plan) result(output contracts.Stored) *file {
	return p.files.byPath[p.store.Path(output.File(), output.Digest)]
}

func nodes[T any, K comparable](entries []T, id func(*T) K) map[K]*node {
	all, byID := make([]node, len(entries)), make(map[K]*node, len(entries))
	for i := range entries {
		byID[id(&entries[i])] = &all[i]
	}
	return byID
}

// link says what needs what.
func (p *plan) link() {
	runID, caseID := func(r *ledger.RunEntry) int64 { return r.ID }, func(c *ledger.CaseEntry) int64 { return c.ID }
	p.runs, p.details, p.cases, p.live = nodes(p.Runs, runID), nodes(p.Runs, runID), nodes(p.Cases, caseID), nodes(p.Cases, caseID)
	p.attempts = nodes(p.Attempts, func(a *ledger.AttemptEntry) int64 { return a.ID })
	p.verdicts = nodes(p.Verdicts, func(v *ledger.VerdictEntry) int64 { return v.ID })
	p.made = nodes(p.Rounds, func(r *ledger.RoundEntry) int64 { return r.ID })
	p.publications = nodes(p.Publications, func(e *ledger.PublicationEntry) int64 { return e.ID })
	p.questions = nodes(p.Questions, func(q *ledger.QuestionEntry) string { return q.Key })

	for id, details := range p.details {
		details.name(p.runs[id])
	}
	for _, f := range p.files.results {
		p.mark(store.ResultMark(f.path)).need(&f.node)
	}
	p.linkAttempts()
	p.linkCases()
	for _, v := range p.Verdicts {
		p.madeIn(v.Run, p.verdicts[v.ID])
		p.mark(ledger.VerdictMark(v.Fingerprint)).name(p.verdicts[v.ID])
	}
	for _, check := range p.Checks {
		p.verdicts[check.From].name(p.attempts[check.To])
	}
	for _, e := range p.Publications {
		p.publications[e.ID].name(p.attempts[e.Attempt])
		p.madeIn(e.Run, p.publications[e.ID])
		p.mark(ledger.PublicationMark(e.Path, e.Digest)).names = []*node{p.publications[e.ID]}
	}
	for _, path := range p.Digests {
		if !store.Within(p.store.Dir(), path) {
			p.mark(ledger.DigestMark(path))
		}
	}
	for _, key := range p.Measurements {
		p.mark(ledger.MeasurementMark(key))
	}
	for mark, uses := range p.uses {
		for _, use := range uses {
			if use.current() {
				use.user.last.need(p.marked[mark])
			}
		}
	}
	for name, u := range p.users {
		p.mark(userMark(name)).need(&u.last)
	}
}

// madeIn ties a record to the run that made it.
func (p *plan) madeIn(run int64, n *node) {
	if n.name(p.runs[run]); p.details[run] != nil {
		p.details[run].name(n)
	}
}

func (p *plan) linkAttempts() {
	p.latest = make(map[string]*ledger.AttemptEntry, len(p.Attempts))
	for i := range p.Attempts {
		if a := &p.Attempts[i]; a.Concluded {
			p.latest[a.Key] = a
		}
	}
	for i := range p.Attempts {
		a := &p.Attempts[i]
		n, key := p.attempts[a.ID], p.mark(ledger.KeyMark(a.Key))
		p.madeIn(a.Run, n)
		n.name(p.files.node(filepath.Join(p.store.Dir(), a.Log)))
		for _, output := range a.Outputs {
			if f := p.result(output); f != nil {
				f.named, f.size = true, output.Size
				n.need(&f.node)
			}
		}
		if round := p.made[a.Round]; round != nil {
			round.need(n)
			n.name(round)
		}
		if len(p.files.scratch) > 0 {
			key.need(p.files.node(local.ScratchDir(p.store.Dir(), a.Key)))
		}
		if latest := p.latest[a.Key]; latest == a {
			key.need(n)
		} else if latest != nil {
			// Without the later one, a run would find this one again.
			n.name(p.attempts[latest.ID])
		}
	}
}

func (p *plan) linkCases() {
	for _, c := range p.Cases {
		p.live[c.ID].need(p.cases[c.ID])
		p.mark(ledger.CaseMark(c.Identity)).needs = []*node{p.cases[c.ID]}
	}
	for _, hold := range p.Holds {
		p.mark(ledger.HoldsMark(hold.From)).need(p.attempts[hold.To])
	}
	p.previous = map[int64][]*file{}
	for _, r := range p.Rounds {
		kase := p.cases[r.Case]
		kase.name(p.made[r.ID], p.verdicts[r.Before], p.verdicts[r.After])
		p.made[r.ID].name(kase)
		p.madeIn(r.Run, kase)
		p.live[r.Case].need(p.made[r.ID])
		for _, output := range r.Previous {
			if f := p.result(output); f != nil && (r.Outcome == gates.Kept || r.Outcome == gates.Open) {
				f.fedBack, p.previous[r.Case] = true, append(p.previous[r.Case], f)
				kase.need(&f.node)
			}
		}
	}
	for _, q := range p.Questions {
		n := p.questions[q.Key]
		p.mark(ledger.QuestionMark(q.Key)).need(n)
		if live := p.live[q.Case]; live != nil {
			live.need(n)
			n.name(p.cases[q.Case])
			for _, exhibit := range q.Show {
				live.need(p.attempts[exhibit.Attempt])
				if draft := exhibit.Draft; draft != nil {
					live.need(p.files.node(p.store.Path(draft.File(), draft.Digest)))
				}
			}
		}
	}
}

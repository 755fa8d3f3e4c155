package collect

import (
	"cmp"
	"slices"
	"time"

	"baton/contracts/store"
	"baton/gates"
	"baton/pipeline/ledger"
	"baton/stages"
)

const (
	// lostKeep is the keep of a pipeline of which none is known.
	lostKeep = 14 * 24 * time.Hour
	// Automatic collection leaves the newest spare results at an address for a while, for an edit that is taken back.
	spareGrace    = 12 * time.Hour
	sparePerStage = 10
)

type rootClaim struct {
	node *node
	claim
}

func (p *plan) claim(n *node, c claim) { p.claims = append(p.claims, rootClaim{n, c}) }

// within reports whether a moment, in nanoseconds, is less than age ago.
func (p *plan) within(age time.Duration, at int64) bool { return p.Now.UnixNano()-at < int64(age) }

func (p *plan) recent(u use) bool { return p.within(p.keepOf(u.user.Pipeline), u.last) }

// decide applies every rule.
func (p *plan) decide() error {
	p.claimLiveCases()
	p.claimAttempts()
	if err := p.claimEvidence(); err != nil {
		return err
	}
	p.claimByUse()
	if err := p.claimHistory(); err != nil {
		return err
	}
	if p.after != nil {
		p.pinned = append(p.pinned, userMark(p.after.user))
	}
	// The strongest come first, so that each node is passed once.
	slices.SortStableFunc(p.claims, func(a, b rootClaim) int {
		return cmp.Or(cmp.Compare(b.level, a.level), cmp.Compare(b.at, a.at))
	})
	for _, c := range p.claims {
		c.node.keep(c.claim)
	}
	p.pin(p.pinned)
	p.makeRoom()
	return nil
}

func (p *plan) pin(marks []store.Mark) {
	for _, mark := range marks {
		p.marked[mark].keep(claim{level: needed, why: Pinned})
	}
}

// claimLiveCases keeps what open and waiting cases hold, and all that led up to them: were a stage before
// them to run again, it might give another result, and what a person was asked would be void.
func (p *plan) claimLiveCases() {
	waits := claim{level: needed, why: LiveCase}
	metAt := map[*user][]int64{}
	for _, c := range p.Cases {
		if c.State != gates.CaseOpen && c.State != gates.CaseWaiting {
			continue
		}
		mark := ledger.CaseMark(c.Identity)
		p.claim(p.live[c.ID], waits)
		p.claim(p.marked[ledger.HoldsMark(c.ID)], waits)
		for _, use := range p.uses[mark] {
			metAt[use.user] = append(metAt[use.user], use.last)
		}
	}
	if len(metAt) == 0 {
		return
	}
	for u, moments := range metAt {
		slices.Sort(moments)
		metAt[u] = slices.Compact(moments)
	}
	for mark, uses := range p.uses {
		for _, use := range uses {
			if slices.ContainsFunc(metAt[use.user], func(at int64) bool { return use.first <= at && at <= use.last }) {
				p.claim(p.marked[mark], waits)
			}
		}
	}
}

// place is an address as one user runs it.
type place struct {
	user    *user
	address string
}

// successors gives the newest attempt that succeeded among those that each place's last run used.
func (p *plan) successors() map[place]int64 {
	newest := map[place]int64{}
	for key, a := range p.latest {
		for _, use := range p.uses[ledger.KeyMark(key)] {
			if at := (place{use.user, a.Address}); use.current() && a.Ending == stages.Succeeded {
				newest[at] = max(newest[at], a.ID)
			}
		}
	}
	return newest
}

// undoneRounds are those that a passed case tried and took back, which no replay comes to.
func (p *plan) undoneRounds() map[int64]bool {
	passed, undone := map[int64]bool{}, map[int64]bool{}
	for _, c := range p.Cases {
		passed[c.ID] = c.State == gates.CasePassed
	}
	for _, r := range p.Rounds {
		undone[r.ID] = passed[r.Case] && (r.Outcome == gates.Undone || r.Outcome == gates.CutOff)
	}
	return undone
}

// claimAttempts keeps the attempts that were used within keep, but for the spare ones: those that no recipe in use leads to.
func (p *plan) claimAttempts() {
	successors, undone, spares := p.successors(), p.undoneRounds(), map[[2]string]int{}
	for i := range slices.Backward(p.Attempts) {
		a := &p.Attempts[i]
		n, mark, madeAt := p.attempts[a.ID], ledger.KeyMark(a.Key), a.StartedAt.UnixNano()
		key, uses := p.marked[mark], p.uses[mark]
		key.dated = true
		if a.Deed {
			p.claim(n, claim{level: needed, why: Irreversible})
		}
		wish := claim{level: cached, why: InUse}
		if a.Edited {
			wish = claim{level: needed, why: Edited}
		}
		fresh := p.within(p.keepOf(a.Pipeline), madeAt)
		if a.Edited || (fresh && len(uses) == 0) { // a person's work cannot be made again
			wish.at = madeAt
			p.claim(n, wish)
		}
		var spareAt int64
		if latest := p.latest[a.Key]; latest != nil && latest != a {
			if uses = nil; fresh {
				spareAt = madeAt
			}
		}
		dropped := p.dropped(a, undone)
		for _, use := range uses {
			superseded := !use.current() && successors[place{use.user, a.Address}] > a.ID
			switch {
			case !p.recent(use):
			case (superseded || dropped) && !a.Edited:
				spareAt = max(spareAt, use.last)
			default:
				wish.at = use.last
				p.claim(key, wish)
			}
		}
		if spareAt == 0 {
			continue
		}
		p.fate(a, Spare)
		if at := [2]string{a.Pipeline, a.Address}; p.after != nil && p.within(spareGrace, spareAt) && spares[at] < sparePerStage {
			spares[at]++
			p.claim(n, claim{level: cached, why: Spare})
		}
	}
}

// dropped reports whether an attempt was made for an undone round, and nothing else has come to the same recipe.
func (p *plan) dropped(a *ledger.AttemptEntry, undone map[int64]bool) bool {
	if a.Round == 0 {
		return false
	}
	found := ledger.FoundMark(a.Key)
	p.mark(found).dated = true
	return undone[a.Round] && len(p.uses[found]) == 0
}

func (p *plan) fate(a *ledger.AttemptEntry, why Reason) {
	for _, output := range a.Outputs {
		if f := p.result(output); f != nil {
			f.fate = why
		}
	}
}

// claimByUse keeps what needs no other rule than having been used within keep.
func (p *plan) claimByUse() {
	used := func(mark store.Mark, onlyCurrent bool) {
		n := p.marked[mark]
		if n == nil {
			return
		}
		n.dated = true
		for _, use := range p.uses[mark] {
			if p.recent(use) && (use.current() || !onlyCurrent) {
				p.claim(n, claim{level: cached, why: InUse, at: use.last})
			}
		}
	}
	for _, c := range p.Cases {
		used(ledger.CaseMark(c.Identity), false)
	}
	for _, q := range p.Questions {
		if used(ledger.QuestionMark(q.Key), false); p.within(p.keepOf(q.Pipeline), q.ChangedAt.UnixNano()) {
			p.claim(p.questions[q.Key], claim{level: logged})
		}
	}
	for _, path := range p.Digests {
		used(ledger.DigestMark(path), false)
	}
	for _, key := range p.Measurements {
		used(ledger.MeasurementMark(key), false)
	}
	// Earlier verdicts and publications stay for as long as the runs that made them.
	for _, v := range p.Verdicts {
		used(ledger.VerdictMark(v.Fingerprint), true)
	}
	for _, e := range p.Publications {
		used(ledger.PublicationMark(e.Path, e.Digest), true)
	}
	for _, f := range p.files.results {
		if !f.named {
			used(store.ResultMark(f.path), false)
		}
	}
}

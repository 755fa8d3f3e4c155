package collect

import (
	"cmp"
	"slices"
	"time"

	"baton/contracts/store"
	"baton/pipeline/ledger"
)

const (
	largestReserve = 10 << 30
	// warm is how long after its use a result stays even on a full disk.
	warm = time.Hour
	day  = 24 * time.Hour
)

// reserve is the free space below which a disk is nearly full.
func reserve(disk store.Disk) int64 { return min(disk.Size/10, largestReserve) }

// makeRoom gives up results, least recently used first, until the disk has its reserve and room for another day like the last.
func (p *plan) makeRoom() {
	short := reserve(p.Disk) + p.storedToday() - p.Disk.Free
	if p.Disk.Size == 0 || short <= 0 {
		return
	}
	p.keepLatestRuns()
	var candidates []*file
	for _, f := range p.files.results {
		if f.level < cached {
			short -= f.bytes()
		} else if f.level == cached && !p.within(warm, f.at) {
			candidates = append(candidates, f)
		}
	}
	slices.SortStableFunc(candidates, func(a, b *file) int { return cmp.Compare(a.at, b.at) })
	for _, f := range candidates {
		if short <= 0 {
			break
		}
		short -= f.bytes()
		f.claim, f.fate = claim{}, DiskFull
	}
}

func (p *plan) storedToday() (bytes int64) {
	counted := map[*file]bool{}
	for _, a := range p.Attempts {
		if !p.within(day, a.StartedAt.UnixNano()) {
			continue
		}
		for _, output := range a.Outputs {
			if f := p.result(output); f != nil && !counted[f] {
				counted[f], bytes = true, bytes+output.Size
			}
		}
	}
	return bytes
}

// keepLatestRuns keeps what each pipeline's latest run used, so that running it again does nothing.
// A run with targets does not stand for one without.
func (p *plan) keepLatestRuns() {
	type kind struct {
		pipeline string
		targeted bool
	}
	latest := map[kind]*ledger.User{}
	for _, u := range p.users {
		if k := (kind{u.Pipeline, u.Targeted}); latest[k] == nil || u.Used > latest[k].Used {
			latest[k] = &u.User
		}
	}
	for mark, uses := range p.uses {
		for _, use := range uses {
			u, n := use.user, p.marked[mark]
			if n != nil && n.level == cached && use.current() && latest[kind{u.Pipeline, u.Targeted}] == &u.User {
				n.keep(claim{level: needed, why: InUse})
			}
		}
	}
}

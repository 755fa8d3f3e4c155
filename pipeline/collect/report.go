package collect

import "cmp"

// Kind is a kind of thing in a state folder.
type Kind string

// The kinds of file, and then of row.
const (
	Results   Kind = "result"
	Logs      Kind = "log"
	Scratch   Kind = "scratch_folder"
	Leftovers Kind = "leftover"

	Runs         Kind = "run"
	Attempts     Kind = "attempt"
	Verdicts     Kind = "verdict"
	Cases        Kind = "case"
	Questions    Kind = "question"
	Digests      Kind = "digest"
	Measurements Kind = "measurement"
)

// Reason is why something stays or goes.
type Reason string

// The reasons, in the order of a report.
const (
	InUse        Reason = "in_use"       // used within keep
	Pinned       Reason = "pinned"       // by a run that is going on
	LiveCase     Reason = "live_case"    // an open or waiting case needs it
	Irreversible Reason = "irreversible" // the output of an irreversible stage
	Edited       Reason = "edited"       // by a person
	Evidence     Reason = "evidence"     // from one of a gate's latest rounds
	History      Reason = "history"      // the log of an attempt that is kept

	Unused    Reason = "unused"    // for all of keep
	Spare     Reason = "spare"     // superseded, or from an undone round
	DiskFull  Reason = "disk_full" // among the least recently used
	Abandoned Reason = "abandoned" // by a process that was killed
)

// Group counts things of one kind that stay, or go, for one reason. Rows have neither reason nor size.
type Group struct {
	Kind   Kind   `json:"kind"`
	Reason Reason `json:"reason,omitempty"`
	Count  int    `json:"count"`
	Bytes  int64  `json:"bytes"`
}

// Report is what a collection did, or in a dry run would do.
type Report struct {
	DryRun     bool    `json:"dry_run"`
	FreedBytes int64   `json:"freed_bytes"`
	KeptBytes  int64   `json:"kept_bytes"`
	Freed      []Group `json:"freed"`
	Kept       []Group `json:"kept"`
	// Forgotten are rows of the ledger. A run counts once it has lost its steps.
	Forgotten []Group `json:"forgotten"`
}

// NewReport returns the report on an empty state folder.
func NewReport(dryRun bool) *Report {
	return &Report{DryRun: dryRun, Freed: []Group{}, Kept: []Group{}, Forgotten: []Group{}}
}

func (p *plan) report() *Report {
	r := NewReport(p.DryRun)
	r.addFiles(Results, p.files.results, cached, "", "")
	r.addFiles(Logs, p.files.logs, logged, History, Unused)
	r.addFiles(Scratch, p.files.scratch, cached, "", Unused)
	r.addFiles(Leftovers, p.files.leftovers, recorded, "", Abandoned)
	for _, t := range append(p.tables(), p.digestTable()) {
		count := p.rows[t.kind]
		if p.DryRun {
			count = t.count()
		}
		if t.kind != "" && count > 0 {
			r.Forgotten = append(r.Forgotten, Group{Kind: t.kind, Count: count})
		}
	}
	return r
}

// addFiles gives each file its own reason, unless stays or goes is set.
func (r *Report) addFiles(kind Kind, files []*file, least level, stays, goes Reason) {
	freed, kept := map[Reason]Group{}, map[Reason]Group{}
	count := func(groups map[Reason]Group, why Reason, f *file) int64 {
		groups[why] = Group{Kind: kind, Reason: why, Count: groups[why].Count + 1, Bytes: groups[why].Bytes + f.bytes()}
		return f.bytes()
	}
	for _, f := range files {
		if f.gone || (r.DryRun && f.level < least) {
			r.FreedBytes += count(freed, cmp.Or(goes, f.fate), f)
		} else if f.level >= least {
			r.KeptBytes += count(kept, cmp.Or(stays, f.why), f)
		}
	}
	for _, why := range []Reason{InUse, Pinned, LiveCase, Irreversible, Edited, Evidence, History, Unused, Spare, DiskFull, Abandoned} {
		if group, ok := freed[why]; ok {
			r.Freed = append(r.Freed, group)
		}
		if group, ok := kept[why]; ok {
			r.Kept = append(r.Kept, group)
		}
	}
}

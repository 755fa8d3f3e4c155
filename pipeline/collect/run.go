package collect

import (
	"encoding/json"
	"maps"
	"slices"
	"time"

	"baton/contracts"
	"baton/contracts/store"
	"baton/pipeline"
	"baton/pipeline/ledger"
)

// Run is a run as collection sees it: all that it looks up or stores is pinned until it ends, and then counts as used.
type Run struct {
	ledger *ledger.Ledger
	def    *pipeline.Definition
	user   string
	id     int64
	use    *store.Use
}

// label tells a collector whose a trace is.
type label struct {
	User     string        `json:"user"`
	Pipeline string        `json:"pipeline"`
	Targeted bool          `json:"targeted,omitempty"`
	Keep     time.Duration `json:"keep"`
}

// userMark stands for all that a user's last run used, and finishedMark ends the trace of a run that was not cut short.
func userMark(name string) store.Mark { return store.MarkOf("user", name) }
func finishedMark() store.Mark        { return store.MarkOf("finished", "") }

// Begin comes before a run's first look at the ledger. It also pins what the last run like it used, which it is about to want.
func Begin(l *ledger.Ledger, def *pipeline.Definition, targets []pipeline.Address) (*Run, error) {
	fields := []string{def.Name, def.Dir}
	for _, name := range slices.Sorted(maps.Keys(def.Variables)) {
		fields = append(fields, name, def.Variables[name])
	}
	for _, target := range targets {
		fields = append(fields, target.String())
	}
	r := &Run{ledger: l, def: def, user: contracts.DigestOfFields(fields...).String()}
	text, err := json.Marshal(label{User: r.user, Pipeline: def.Name, Targeted: len(targets) > 0, Keep: def.Keep})
	if err != nil {
		return nil, err
	}
	if r.use, err = l.Store().BeginUse(text); err != nil {
		return nil, err
	}
	if err := l.Store().Pin(userMark(r.user)); err != nil {
		r.End(false)
		return nil, err
	}
	return r, nil
}

// End frees the run's pins. Only a run that finished, whether it passed or not, shows what the pipeline no longer needs.
func (r *Run) End(finished bool) {
	var last []store.Mark
	if finished {
		last = append(last, finishedMark())
	}
	_ = r.use.End(last...) // what it pinned is written already, and it then counts as cut short
}

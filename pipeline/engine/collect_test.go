package engine_test

import (
	"context"
	"testing"
	"time"

	"pgregory.net/rapid"

	"baton/pipeline/collect"
	"baton/pipeline/ledger"
)

func TestCollectionChangesNothingThatTheNextRunDoes(t *testing.T) {
	checkModels(t, true, func(t *rapid.T, _ model, fresh func() *project) {
		calm, tidied := fresh(), fresh()
		for _, seed := range []string{"seed", "seed", "another", "another"} {
			calm.write("seed.txt", seed)
			tidied.write("seed.txt", seed)
			want, got := calm.run(), tidied.run()
			if a, b := ending(calm, want)+trials(calm), ending(tidied, got)+trials(tidied); a != b || len(want.calls) != len(got.calls) {
				t.Fatalf("with collection it ran %s:\n%s\nwithout, it ran %s:\n%s", got.commands(), b, want.commands(), a)
			}
			l := must(ledger.Open(tidied.state()))(t)
			must(collect.Collect(context.Background(), collect.Options{Ledger: l, Definition: got.def, Now: time.Now()}))(t)
			l.Close()
		}
	})
}

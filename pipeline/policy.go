package pipeline

import (
	"cmp"

	"baton/gates"
)

// Policy is what the gate declares about its rounds.
func (g *Gate) Policy() gates.Policy {
	policy := gates.Policy{Rounds: g.Rounds, Stall: g.Stall, Time: g.Budget.Time, Written: g.Written}
	for _, fix := range g.Fixes {
		policy.Fixes = append(policy.Fixes, gates.Fix{
			Name: fix.Name, On: fix.On, Repeat: fix.Repeat, LastResort: fix.LastResort, Digest: fix.Digest, Variant: fix.Variant,
		})
	}
	return policy
}

// History names the gate's verdicts and hit rates in the ledger. They are shared by all its instances,
// and a module's go under its own pipeline's name, as when it runs alone.
func (g *Gate) History(def *Definition) (pipeline, gate string) {
	return cmp.Or(g.Pipeline, def.Name), GateAddress(g.Addr.Name).String()
}

// CheckAddress names a check in the ledger and in events.
func CheckAddress(gate Address, check string) string { return gate.String() + ".check." + check }

// FixAddress names a fix in the ledger and in events.
func FixAddress(gate Address, fix string) string { return gate.String() + ".fix." + fix }

package pipeline

import "baton/gates"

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

// CheckAddress names a check in the ledger and in events.
func CheckAddress(gate Address, check string) string { return gate.String() + ".check." + check }

// FixAddress names a fix in the ledger and in events.
func FixAddress(gate Address, fix string) string { return gate.String() + ".fix." + fix }

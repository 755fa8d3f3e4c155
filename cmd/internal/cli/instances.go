package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"baton/cmd/internal/term"
	"baton/gates/measure"
	"baton/pipeline"
	"baton/pipeline/hclspec/suggest"
	"baton/pipeline/ledger"
)

// blocks resolves names of stages, gates and modules for a run.
func (p *project) blocks(given []string) ([]pipeline.Address, error) {
	var addresses []pipeline.Address
	var declared []pipeline.Address
	for _, name := range given {
		found, err := p.resolve(name, aStage, aGate, aModule)
		if err != nil {
			return nil, err
		}
		if block := found.block.Block(); block != found.block {
			if declared == nil {
				declared = p.declaredInstances()
			}
			alike := slices.DeleteFunc(slices.Clone(declared), func(instance pipeline.Address) bool { return !block.Covers(instance) })
			// Behind a stand-in there may be any key.
			if declared != nil && !slices.ContainsFunc(alike, found.block.Covers) && !slices.ContainsFunc(alike, p.lacksKey) {
				return nil, unknownKey(found.block, alike)
			}
		}
		addresses = append(addresses, found.block)
	}
	return addresses, nil
}

// declaredInstances lists those that can be told before a run. It gives nil for an expansion that fails, which the run reports.
func (p *project) declaredInstances() (instances []pipeline.Address) {
	expansion, err := p.def.Evaluator.Expand(context.Background(), noResults{})
	if err != nil {
		return nil
	}
	instances = []pipeline.Address{}
	for _, stage := range expansion.Stages {
		instances = append(instances, stage.Addr)
	}
	for _, gate := range expansion.Gates {
		instances = append(instances, gate.Addr)
	}
	return instances
}

// noResults is the world before a run.
type noResults struct{}

func (noResults) Output(pipeline.OutputRef) (string, bool) { return "", false }

func (noResults) Settled(pipeline.Address) bool { return false }

func (noResults) Measure(context.Context, string, []measure.File, []string) (json.RawMessage, error) {
	return nil, errors.New("only a run measures")
}

// unknownKey names the first key in the address that none of the block's instances has, and those that it may be meant for.
func unknownKey(address pipeline.Address, instances []pipeline.Address) error {
	for depth, step := range address.Path() {
		if step.Key == "" || slices.ContainsFunc(instances, step.Covers) {
			continue
		}
		given := step.Key
		step.Key = ""
		var keys []string
		for _, instance := range instances {
			if step.Covers(instance) {
				keys = append(keys, instance.Path()[depth].Key)
			}
		}
		keys = slices.Compact(slices.Sorted(slices.Values(keys)))
		if at := slices.IndexFunc(keys, func(key string) bool { return strings.HasSuffix(key, "/"+given) }); at >= 0 {
			return usagef("%s has no key %q. Did you mean %s?", step, given, keys[at])
		}
		return usagef("%s has no key %q.%s", step, given, suggest.Hint(given, "", keys))
	}
	return usagef("there is no %s", address)
}

// resolveOne is resolve for a command that looks back at one instance. Where keys are left out, it takes
// the only instance that the latest runs had, or lists them.
func (p *project) resolveOne(given string, kinds ...kind) (named, error) {
	name, err := p.resolve(given, kinds...)
	if err != nil {
		return name, err
	}
	return p.oneInstance(name)
}

func (p *project) oneInstance(name named) (named, error) {
	if name.kind != aModule && !p.lacksKey(name.block) {
		if _, err := p.ledger.LastStep(p.def.Name, name.block.String()); name.block == name.block.Block() || err == nil {
			return name, nil
		}
	}
	known, err := p.recentInstances(name.block.Block())
	if err != nil {
		return name, err
	}
	meant := slices.DeleteFunc(slices.Clone(known), func(i instance) bool { return !name.block.Covers(i.address) })
	switch {
	case len(known) == 0:
		return name, fmt.Errorf("%s has not been in a run yet; %s tells what would run", name.block, p.place.Command("plan"))
	case len(meant) == 0:
		addresses := make([]pipeline.Address, len(known))
		for i := range known {
			addresses[i] = known[i].address
		}
		if at := slices.IndexFunc(addresses, p.lacksKey); at >= 0 {
			return name, fmt.Errorf("the keys of %s could not be told; %s tells why", addresses[at], p.place.Command("why", addresses[at].String()))
		}
		return name, unknownKey(name.block, addresses)
	case len(meant) == 1:
		name.block = meant[0].address
		return name, nil
	}
	return name, p.listInstances(name, meant)
}

// instance is a stage or gate as a run last had it.
type instance struct {
	address pipeline.Address
	status  ledger.StepStatus
}

// runsSearched bounds the search for a block's instances.
const runsSearched = 50

// recentInstances goes back through the runs until one has had all that the block covers.
func (p *project) recentInstances(block pipeline.Address) (found []instance, err error) {
	runs, err := p.ledger.Runs(p.def.Name, runsSearched)
	if err != nil {
		return nil, err
	}
	seen := map[pipeline.Address]bool{}
	for _, run := range runs {
		steps, err := p.ledger.Steps(run.ID)
		if err != nil {
			return nil, err
		}
		if run.EndedAt.IsZero() { // what is under way has no step yet
			attempts, err := p.ledger.AttemptsIn(run.ID)
			if err != nil {
				return nil, err
			}
			for _, attempt := range attempts {
				steps = append(steps, ledger.Step{Address: attempt.Address, Status: ledger.StepStatus(run.Status)})
			}
		}
		superseded := len(found) > 0 // a later run has told what a stand-in stood for
		for _, step := range steps {
			address, _, _ := pipeline.CutAddress(step.Address)
			if block.Covers(address) && !seen[address] && (!superseded || !p.lacksKey(address)) {
				seen[address], found = true, append(found, instance{address, step.Status})
			}
		}
		if len(found) > 0 && len(run.Targets) == 0 && !run.EndedAt.IsZero() {
			break
		}
	}
	return found, nil
}

// listInstances puts first those that a person is likely to be looking for.
func (p *project) listInstances(name named, instances []instance) error {
	rank := func(i instance) int {
		return slices.Index([]ledger.StepStatus{ledger.Waiting, ledger.Broken, ledger.Stopped, ledger.Failed}, i.status)
	}
	slices.SortStableFunc(instances, func(x, y instance) int { return rank(y) - rank(x) })
	lines := []string{fmt.Sprintf("%s stands for %d instances; name one:", name.block, len(instances))}
	for _, i := range instances[:min(len(instances), term.Listed)] {
		name.block = i.address
		lines = append(lines, fmt.Sprintf("  %-9s  %s", term.Status(i.status).Text, term.Quote(name.short())))
	}
	if more := len(instances) - term.Listed; more > 0 {
		lines = append(lines, fmt.Sprintf("  and %d more; %s lists them", more, p.place.Command("show", "--all")))
	}
	return usageError(strings.Join(lines, "\n"))
}

// sameItem reports whether two instances have the same keys, as far as both have any.
func sameItem(a, b pipeline.Address) bool {
	keys := func(address pipeline.Address) (keys []string) {
		for _, step := range address.Path() {
			if step.Key != "" {
				keys = append(keys, step.Key)
			}
		}
		return keys
	}
	x, y := keys(a), keys(b)
	shared := min(len(x), len(y))
	return slices.Equal(x[:shared], y[:shared])
}

// covers is Address.Covers for an address from the ledger.
func covers(block pipeline.Address, address string) bool {
	instance, _, err := pipeline.CutAddress(address)
	return err == nil && block.Covers(instance)
}

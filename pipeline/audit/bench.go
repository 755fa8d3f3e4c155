package audit

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"os"
	"slices"
	"sync"

	"baton/contracts"
	"baton/contracts/store"
	"baton/gates"
	"baton/gates/findings"
	"baton/gates/measure"
	"baton/pipeline"
	"baton/pipeline/engine"
	"baton/pipeline/ledger"
	"baton/stages"
	"baton/stages/local"
	"baton/stages/secrets"
)

// Bench carries out checks outside a run, on any files, and records nothing.
type Bench struct {
	def     *pipeline.Definition
	ledger  *ledger.Ledger
	vault   *secrets.Vault
	meter   *measure.Meter
	checker engine.Gauge

	expand     sync.Once
	expansion  *pipeline.Expansion
	unexpanded error
	instances  map[pipeline.Address][]*pipeline.Gate // by block

	mu      sync.Mutex
	scratch string // the state folder of commands, made for the first of them
	runner  *local.Runner
}

// NewBench returns a bench for a definition and its ledger, which should be open for reading only.
func NewBench(def *pipeline.Definition, records *ledger.Ledger, vault *secrets.Vault) *Bench {
	b := &Bench{def: def, ledger: records, vault: vault, meter: measure.NewMeter(records.Store(), records)}
	b.checker = engine.NewGauge(engine.Options{Definition: def, Ledger: records, Runner: b, Mask: vault.Masker().String})
	return b
}

// Close removes what commands left behind.
func (b *Bench) Close() error {
	if b.runner == nil {
		return nil
	}
	return errors.Join(b.runner.Close(), store.Remove(b.scratch))
}

// world puts files in the place of outputs.
type world struct {
	meter   *measure.Meter
	paths   map[pipeline.OutputRef]string
	settled map[pipeline.Address]bool
	missed  bool // it was asked for an output that it lacks
}

func (w *world) Output(ref pipeline.OutputRef) (string, bool) {
	path, ok := w.paths[ref]
	w.missed = w.missed || !ok
	return path, ok
}

func (w *world) Settled(stage pipeline.Address) bool { return w.settled[stage] }

func (w *world) Measure(ctx context.Context, name string, files []measure.File, fields []string) (json.RawMessage, error) {
	return w.meter.Take(ctx, name, files, fields)
}

// expanded gives the instances that can be told without a run. A for_each that reads an output gets the latest.
func (b *Bench) expanded(ctx context.Context) *pipeline.Expansion {
	b.expand.Do(func() {
		view := &world{meter: b.meter, paths: map[pipeline.OutputRef]string{}, settled: map[pipeline.Address]bool{}}
		for known := -1; known < len(view.settled); {
			if b.expansion, b.unexpanded = b.def.Evaluator.Expand(ctx, view); b.unexpanded != nil {
				b.expansion = &pipeline.Expansion{}
			}
			known = len(view.settled)
			for _, stage := range b.expansion.Awaits {
				b.recall(ctx, stage, view)
			}
		}
		b.instances = map[pipeline.Address][]*pipeline.Gate{}
		for _, instance := range b.expansion.Gates {
			if block := instance.Addr.Block(); instance.Unexpanded == nil {
				b.instances[block] = append(b.instances[block], instance)
			}
		}
	})
	return b.expansion
}

// recall puts a stage's latest result into the world. Without one, what awaits it keeps its stand-in.
func (b *Bench) recall(ctx context.Context, stage pipeline.Address, view *world) {
	step, err := b.ledger.LastResult(b.def.Name, stage.String())
	if err != nil {
		return
	}
	attempt, err := b.ledger.Attempt(step.Attempt)
	if err != nil {
		return
	}
	for _, output := range attempt.Outputs {
		if path, err := b.pathOf(ctx, output); err == nil {
			view.paths[pipeline.OutputRef{Stage: stage, Output: output.Name}], view.settled[stage] = path, true
		}
	}
}

// instancesOf gives those of one gate, and the evaluator that knows them.
func (b *Bench) instancesOf(ctx context.Context, gate *pipeline.Gate) (pipeline.Evaluator, []*pipeline.Gate) {
	evaluator := b.expanded(ctx).Evaluator
	return evaluator, b.instances[gate.Addr]
}

// gauge is one check of one gate instance.
type gauge struct {
	*Bench
	gate  pipeline.Address
	check *pipeline.Check
}

var errNoInstance = errors.New("no instance of its gate is known without a run; if the for_each needs a variable, give it with --var, and if it reads an output, run that stage")

// gaugeFor prefers the instance that reads the given outputs. Failing that, the first stands for all.
func (b *Bench) gaugeFor(ctx context.Context, gate *pipeline.Gate, check string, outputs map[pipeline.OutputRef]string) (gauge, error) {
	_, instances := b.instancesOf(ctx, gate)
	if len(instances) == 0 {
		return gauge{}, cmp.Or(b.unexpanded, errNoInstance)
	}
	instance := instances[max(0, slices.IndexFunc(instances, func(instance *pipeline.Gate) bool {
		return !slices.ContainsFunc(instance.Reads, func(ref pipeline.OutputRef) bool { return outputs[ref] == "" })
	}))]
	return gauge{b, instance.Addr, instance.Checks[slices.IndexFunc(instance.Checks, func(c *pipeline.Check) bool { return c.Name == check })]}, nil
}

// Reading is what a check made of some files.
type Reading struct {
	Status   gates.Status `json:"status"`
	Value    *float64     `json:"value,omitempty"`
	Findings int          `json:"findings,omitempty"`
	limits   gates.Limits
}

// read carries the check out. Outputs are absolute paths, under the names that any instance of their stage has.
func (g gauge) read(ctx context.Context, outputs map[pipeline.OutputRef]string) (Reading, error) {
	result, err := g.checker.Read(ctx, g.expansion.Evaluator, g.gate, g.check, g.pathsIn(outputs))
	reading := Reading{Status: result.Status, Value: result.Value, limits: result.Limits}
	if result.Value == nil {
		reading.Findings = findings.Count(result.Findings)
	}
	return reading, err
}

func (g gauge) pathsIn(outputs map[pipeline.OutputRef]string) map[pipeline.OutputRef]string {
	paths := map[pipeline.OutputRef]string{}
	for _, ref := range g.check.Reads {
		if path, ok := lookUp(outputs, ref); ok {
			paths[ref] = path
		}
	}
	return paths
}

// lookUp finds an output under its own name, or else as the only one that is like it.
func lookUp(outputs map[pipeline.OutputRef]string, ref pipeline.OutputRef) (path string, ok bool) {
	if path, ok = outputs[ref]; ok {
		return path, true
	}
	found := 0
	for other, at := range outputs {
		if alike(other, ref) {
			path, found = at, found+1
		}
	}
	return path, found == 1
}

// Run implements stages.Runner, in a state folder of the bench's own.
func (b *Bench) Run(ctx context.Context, attempt stages.Attempt) (stages.Result, error) {
	runner, err := b.openRunner()
	if err != nil {
		return stages.Result{}, err
	}
	return runner.Run(ctx, attempt)
}

func (b *Bench) openRunner() (_ *local.Runner, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.runner == nil {
		if b.scratch, err = os.MkdirTemp("", "baton-"); err != nil {
			return nil, err
		}
		b.runner = local.New(local.Options{ProjectDir: b.def.Dir, Tools: b.def.Tools, Store: store.New(b.scratch, b.ledger), Vault: b.vault})
	}
	return b.runner, nil
}

// stored finds those of a verdict's results that are like the given outputs. The error wraps store.ErrLost if one is gone.
func (b *Bench) stored(ctx context.Context, subject []gates.Judged, reads []pipeline.OutputRef) (map[pipeline.OutputRef]string, error) {
	paths := map[pipeline.OutputRef]string{}
	for _, judged := range subject {
		ref := refOf(judged)
		if !slices.ContainsFunc(reads, func(read pipeline.OutputRef) bool { return alike(read, ref) }) {
			continue
		}
		path, err := b.pathOf(ctx, judged.Stored)
		if err != nil {
			return nil, err
		}
		paths[ref] = path
	}
	return paths, nil
}

func (b *Bench) pathOf(ctx context.Context, result contracts.Stored) (string, error) {
	content, err := b.ledger.Store().Get(ctx, result.File(), result.Digest)
	return content.Path, err
}

package engine_test

import (
	"context"
	"fmt"
	"hash/fnv"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"baton/contracts"
	"baton/contracts/store"
	"baton/pipeline"
	"baton/pipeline/engine"
	"baton/pipeline/event"
	"baton/pipeline/hclspec"
	"baton/pipeline/ledger"
	"baton/stages"
)

// tester is what both testing.T and rapid.T offer.
type tester interface {
	Helper()
	Fatalf(format string, args ...any)
}

func must[T any](value T, err error) func(tester) T {
	return func(t tester) T {
		t.Helper()
		if err != nil {
			t.Fatalf("%v", err)
		}
		return value
	}
}

// project is a pipeline on disk, with a real ledger and store and a fake runner.
type project struct {
	t   tester
	dir string
	// behave decides what a command does. Without it, every command succeeds.
	behave func(call) act
}

// call is an attempt as the fake runner saw it.
type call struct {
	stages.Attempt
	// fingerprint covers all that a deterministic command's result could depend on.
	fingerprint uint64
}

// act is what a fake command does.
type act struct {
	takes  time.Duration
	exit   int
	breach bool
	stdout string
	text   string // of each output; by default the fingerprint
	told   stages.Told
}

func newProject(t tester, dir, definition string) *project {
	p := &project{t: t, dir: dir}
	p.write("seed.txt", "seed")
	p.define(definition)
	return p
}

func (p *project) define(definition string) {
	if !strings.Contains(definition, `pipeline "`) {
		definition += "\npipeline \"test\" {}\n"
	}
	p.write("baton.hcl", definition)
}

func (p *project) write(name, text string) {
	must(0, os.MkdirAll(filepath.Dir(filepath.Join(p.dir, name)), 0o777))(p.t)
	must(0, os.WriteFile(filepath.Join(p.dir, name), []byte(text), 0o666))(p.t)
}

func (p *project) state() string { return filepath.Join(p.dir, ".baton") }

func (p *project) load() *pipeline.Definition {
	p.t.Helper()
	def, report := hclspec.Load(hclspec.Options{Dir: p.dir})
	if def == nil {
		p.t.Fatalf("%v", report.Diagnostics.Errs())
	}
	return def
}

// trace is all that was seen of one run.
type trace struct {
	*event.Summary
	def    *pipeline.Definition
	events []event.Event
	calls  []call
}

func (p *project) run(adjust ...func(*engine.Options)) *trace {
	p.t.Helper()
	return p.runUntil(context.Background(), adjust...)
}

func (p *project) runUntil(ctx context.Context, adjust ...func(*engine.Options)) *trace {
	p.t.Helper()
	return p.carryOut(ctx, ledger.Open, engine.Run, adjust)
}

func (p *project) plan() *trace {
	p.t.Helper()
	return p.carryOut(context.Background(), ledger.OpenReadOnly, engine.Plan, nil)
}

func (p *project) carryOut(ctx context.Context, open func(string) (*ledger.Ledger, error),
	do func(context.Context, engine.Options) (*event.Summary, error), adjust []func(*engine.Options),
) *trace {
	p.t.Helper()
	l := must(open(p.state()))(p.t)
	defer l.Close()
	tr := &trace{def: p.load()}
	runner := &fakeRunner{store: l.Store(), behave: p.behave}
	options := engine.Options{
		Definition: tr.def, Ledger: l, Runner: runner, Jobs: 3, Mask: func(text string) string { return text },
		Watch: func(events []event.Event) { tr.events = append(tr.events, events...) },
	}
	for _, change := range adjust {
		change(&options)
	}
	tr.Summary = must(do(ctx, options))(p.t)
	tr.calls = runner.calls
	return tr
}

// commands lists the commands that ran, in the order in which they began.
func (tr *trace) commands() string {
	var lines []string
	for _, c := range tr.calls {
		words := strings.Fields(strings.Join(c.Command.Argv, " "))
		var shown []string
		for _, word := range words {
			if !strings.HasPrefix(word, "in/") {
				shown = append(shown, word)
			}
		}
		lines = append(lines, strings.Join(shown, " "))
	}
	return strings.Join(lines, "; ")
}

func (tr *trace) step(address string) ledger.Step {
	for _, step := range tr.Steps {
		if step.Address == address {
			return step
		}
	}
	return ledger.Step{}
}

type fakeRunner struct {
	store  *store.Store
	behave func(call) act

	mu    sync.Mutex
	calls []call
}

func (f *fakeRunner) Run(ctx context.Context, attempt stages.Attempt) (stages.Result, error) {
	c := call{Attempt: attempt, fingerprint: fingerprint(attempt)}
	f.mu.Lock()
	f.calls = append(f.calls, c)
	var does act
	if f.behave != nil {
		does = f.behave(c)
	}
	f.mu.Unlock()

	timedOut := attempt.Timeout > 0 && does.takes > attempt.Timeout
	if timedOut {
		does.takes = attempt.Timeout
	}
	started := time.Now()
	select {
	case <-time.After(does.takes):
	case <-ctx.Done():
		return stages.Result{Duration: time.Since(started) + 1}, context.Cause(ctx)
	}
	result := stages.Result{Ending: stages.Succeeded, ExitCode: does.exit, Duration: does.takes, Stdout: does.stdout, Told: does.told}
	switch {
	case timedOut:
		result.Ending = stages.TimedOut
	case does.exit != 0:
		result.Ending = stages.Crashed
	case does.breach:
		result.Ending, result.Breaches = stages.Breached, []contracts.Breach{{Kind: contracts.OutputMissing, Name: "out", Message: "no output"}}
	default:
		if does.text == "" {
			does.text = strconv.FormatUint(c.fingerprint, 10)
		}
		var err error
		result.Outputs, err = f.leave(ctx, attempt, does.text)
		return result, err
	}
	return result, nil
}

func (f *fakeRunner) leave(ctx context.Context, attempt stages.Attempt, text string) (map[string]contracts.Content, error) {
	outputs := map[string]contracts.Content{}
	for _, output := range attempt.Outputs {
		path := filepath.Join(f.store.Dir(), "fake-"+filepath.Base(attempt.Log))
		if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
			return nil, err
		}
		content, err := f.store.Put(context.WithoutCancel(ctx), path, filepath.Base(output.At))
		if err != nil {
			return nil, err
		}
		outputs[output.Name] = content
	}
	return outputs, nil
}

func fingerprint(attempt stages.Attempt) uint64 {
	hash := fnv.New64a()
	fmt.Fprint(hash, attempt.Owner, attempt.Command.Argv, string(attempt.Feedback), string(attempt.Summary))
	for _, input := range attempt.Inputs {
		for _, member := range input.Members {
			fmt.Fprint(hash, member.Content.Digest)
		}
	}
	return hash.Sum64() >> 8 // the lowest bits of FNV are poorly mixed
}

// input is the text of the call's first input.
func (c call) input() string {
	text, _ := os.ReadFile(c.Inputs[0].Members[0].Content.Path)
	return string(text)
}

package hclspec

import (
	"slices"
	"strings"
	"time"

	"github.com/zclconf/go-cty/cty"

	"baton/gates"
	"baton/pipeline"
	"baton/pipeline/hclspec/values"
)

// limitNames is in the order of checkBlock.limits.
var limitNames = []string{"warn_above", "fail_above", "warn_below", "fail_below"}

// The defaults of a pending block. The status is EX_TEMPFAIL of sysexits.h.
const (
	defaultPendingExit    = 75
	defaultPendingEvery   = 10 * time.Second
	defaultPendingTimeout = 10 * time.Minute
)

type checkBlock struct {
	*body
	*work
	decl                             *pipeline.Check
	when                             *attribute
	value, assert, message, findings *attribute
	limits                           [4]*attribute
	approve, show                    *attribute
	guarded                          []pipeline.OutputRef // shown when there is no show
	laying                           []*attribute         // the expressions that may give outputs to its command
	variation                        variation
	reports                          bool
}

func (l *loader) decodeCheck(gate *gateBlock, b *body) *checkBlock {
	check := &checkBlock{body: b, when: l.attribute(b, "when")}
	l.probeWhen(b, check.when)
	before := len(b.compiled)
	check.work = l.decodeWork(b)
	for _, a := range b.compiled[before:] {
		if check.reports = check.reports || a.mentions("report"); len(a.held()) > 0 {
			check.laying = append(check.laying, a)
		}
	}
	check.approve, check.show = l.attribute(b, "approve"), l.attribute(b, "show")
	check.value, check.findings = l.attribute(b, "value"), l.attribute(b, "findings")
	check.assert, check.message = l.attribute(b, "assert"), l.attribute(b, "message")
	for i, name := range limitNames {
		check.limits[i] = l.attribute(b, name)
	}
	if b.has("approve") && !b.has("show") {
		check.guarded = l.probe().guardedOutputs(gate)
	}
	s := l.settings(b)
	check.decl = &pipeline.Check{
		Name: b.name, Source: sourceOf(b.at), Kind: l.checkKind(b), Claim: s.claim(),
		Reads: distinct(slices.Concat(readsOf(b), check.guarded)), HasCommand: b.has("run"), HasTimeout: b.has("timeout"),
		Pending: s.pending(),
	}
	broken := slices.ContainsFunc(b.compiled, func(a *attribute) bool { return a.broken })
	if check.cached = !check.decl.OnWorld(); s.cache(check.cached).Enabled && check.decl.OnWorld() && b.has("run") && !broken {
		l.errorf(b.rangeOf("cache"), "This check is never cached", "It reads no output or has pending, so nothing tells when its verdict goes stale. Remove cache, or name the output that it judges.")
	}
	for _, pending := range b.blocksOf("pending") {
		if !b.has("run") && !b.faulty {
			l.errorf(pending.at, "pending without run", "It tells what the exit statuses of a command mean. Add run, or remove pending.")
		}
	}
	l.probeCheck(check)
	return check
}

// guardedOutputs lists every output of the stages that a gate guards.
func (ev *evaluation) guardedOutputs(gate *gateBlock) (refs []pipeline.OutputRef) {
	ev.visit(gate.guards, func(at instance, block *repeater) {
		for _, output := range block.asStage.outputList {
			refs = append(refs, pipeline.OutputRef{Stage: at.address(block), Output: output.name})
		}
	})
	return distinct(refs)
}

func (check settings) pending() (pending *pipeline.Pending) {
	for _, s := range check.blocksOf("pending") {
		pending = &pipeline.Pending{
			Exit:  s.statuses("exit", "List the exit statuses that mean it is too early to tell."),
			Every: s.duration("every", defaultPendingEvery), Timeout: s.duration("timeout", defaultPendingTimeout),
		}
		if pending.Exit == nil {
			pending.Exit = []int{defaultPendingExit}
		}
	}
	return pending
}

// checkKind tells how a check judges, and refuses whatever in it would have no effect.
func (l *loader) checkKind(b *body) pipeline.CheckKind {
	l.requires(b, "assert", "message")
	l.requires(b, "approve", "show")
	l.requires(b, "run", "uses", "env", "pass_env", "secrets", "timeout", "pool", "cache")
	limits := b.given(limitNames...)
	conflict := func(name string, others ...string) {
		for _, other := range b.given(others...) {
			l.errorf(b.attributes[other].NameRange, "Conflicting attributes", "A check judges in one way, and this one has both %s and %s. Make them two checks.", name, other)
		}
	}
	readsStdout := slices.ContainsFunc(b.compiled, func(a *attribute) bool { return a.mentions("stdout") })
	judge := b.given("value", "assert", "findings")
	if b.has("run") && len(judge) > 0 && !readsStdout && !b.has("approve") && (len(limits) == 0 || b.has("value")) {
		l.errorf(b.attributes[judge[0]].NameRange, "Nothing reads what run prints", "%s does not use stdout, so the command adds nothing to it. Use stdout, or make them two checks.", judge[0])
	}
	switch {
	case b.has("approve"):
		conflict("approve", slices.Concat([]string{"run"}, judge, limits)...)
		return pipeline.CheckApprove
	case b.has("assert"):
		conflict("assert", slices.Concat([]string{"value", "findings"}, limits)...)
		return pipeline.CheckAssert
	case len(limits) > 0:
		if !b.has("value") && !b.has("run") && !b.faulty {
			l.errorf(b.attributes[limits[0]].NameRange, "A limit with no value", "Add value = EXPRESSION, or a run that prints the number on its last line.")
		}
		return pipeline.CheckValue
	case b.has("value"):
		if !b.faulty {
			l.errorf(b.attributes["value"].NameRange, "A value with no limit", "It could never fail. Add one of %s; for true or false, write assert.", strings.Join(limitNames, ", "))
		}
		return pipeline.CheckValue
	case b.has("findings"):
		return pipeline.CheckFindings
	case !b.has("run"):
		l.lacks(b, "The check judges nothing", "Give it one of: run, value with a limit, assert, findings, approve.")
	}
	return pipeline.CheckRun
}

func (l *loader) probeCheck(check *checkBlock) {
	ev, sightings := l.watchingProbe()
	uses := l.probeWork(ev, check.work)
	for _, a := range []*attribute{check.when, check.value, check.assert, check.approve} {
		ev.required(a)
	}
	ev.value(check.message)
	ev.value(check.findings)
	if show := ev.value(check.show); check.show != nil {
		ev.outputsIn(check.show, show)
	}
	check.decl.Limits = ev.limitsOf(check)
	check.decl.Digest = l.checkDigest(ev, check, uses, *sightings)
}

// limitsOf evaluates a check's limits, and refuses those that leave no room for a warning or a pass.
func (ev *evaluation) limitsOf(check *checkBlock) gates.Limits {
	var numbers [len(check.limits)]*float64
	for i, a := range check.limits {
		numbers[i] = floatOf(ev.value(a))
	}
	limits := gates.Limits{WarnAbove: numbers[0], FailAbove: numbers[1], WarnBelow: numbers[2], FailBelow: numbers[3]}
	ordered := func(low, high, summary string) {
		below, above := numbers[slices.Index(limitNames, low)], numbers[slices.Index(limitNames, high)]
		if below != nil && above != nil && *below > *above {
			ev.errorf(check.rangeOf(low), summary, "%s (%v) must not be greater than %s (%v). Swap them, or change one.", low, *below, high, *above)
		}
	}
	ordered("warn_above", "fail_above", "The warning lies beyond the failure")
	ordered("fail_below", "warn_below", "The warning lies beyond the failure")
	ordered("fail_below", "fail_above", "No value can pass")
	return limits
}

func floatOf(v cty.Value) *float64 {
	if !isSet(v) {
		return nil
	}
	f, _ := values.Float(v) // its conversion has refused a number that is too large
	return &f
}

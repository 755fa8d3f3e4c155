package engine_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"pgregory.net/rapid"

	"baton/stages"
)

// model is a random pipeline. Its commands are deterministic: what each does follows from its fingerprint.
type model struct {
	stages []modelStage
	gates  []modelGate
	salt   uint64
	// One in so many stage attempts fails, and one in so many gives the same bytes whatever it was given.
	failOneIn, sameOneIn uint64
}

type modelStage struct {
	inputs   []int
	uncached bool
}

type modelGate struct {
	guards   []int
	checks   [][]int // the stages that each reads
	fixes    []modelFix
	approve  bool
	failFast bool
}

type modelFix struct {
	stage    int
	feedback bool
	onExit   bool
	repeat   int
}

func drawModel(t *rapid.T, approvals bool) model {
	m := model{
		salt:      rapid.Uint64Range(0, 1<<32).Draw(t, "salt"),
		failOneIn: rapid.SampledFrom([]uint64{1 << 60, 12, 5}).Draw(t, "failOneIn"),
		sameOneIn: rapid.SampledFrom([]uint64{1 << 60, 4}).Draw(t, "sameOneIn"),
	}
	some := func(below, least, most int, label string) []int {
		return rapid.SliceOfNDistinct(rapid.IntRange(0, below-1), least, min(most, below), rapid.ID).Draw(t, label)
	}
	for i := range rapid.IntRange(1, 7).Draw(t, "stages") {
		stage := modelStage{uncached: rapid.IntRange(0, 9).Draw(t, "uncached") == 9}
		if i > 0 {
			stage.inputs = some(i, 0, 2, "inputs")
		}
		m.stages = append(m.stages, stage)
	}
	for range rapid.IntRange(1, 3).Draw(t, "gates") {
		gate := modelGate{
			guards: some(len(m.stages), 1, 2, "guards"), failFast: rapid.Bool().Draw(t, "failFast"),
			approve: approvals && rapid.Bool().Draw(t, "approve"),
		}
		for range rapid.IntRange(1, 2).Draw(t, "checks") {
			reads := gate.guards
			if rapid.IntRange(0, 3).Draw(t, "elsewhere") == 3 {
				reads = some(len(m.stages), 1, 2, "reads")
			}
			gate.checks = append(gate.checks, reads)
		}
		for range rapid.IntRange(0, 4).Draw(t, "fixes") {
			gate.fixes = append(gate.fixes, modelFix{
				stage: rapid.SampledFrom(m.lineage(gate.guards...)).Draw(t, "stage"), feedback: rapid.Bool().Draw(t, "feedback"),
				onExit: rapid.Bool().Draw(t, "onExit"), repeat: rapid.IntRange(1, 2).Draw(t, "repeat"),
			})
		}
		m.gates = append(m.gates, gate)
	}
	return m
}

// lineage lists the stages and all their ancestors.
func (m model) lineage(stages ...int) []int {
	all := slices.Clone(stages)
	for _, stage := range stages {
		all = append(all, m.lineage(m.stages[stage].inputs...)...)
	}
	slices.Sort(all)
	return slices.Compact(all)
}

func stageName(i int) string { return "stage.s" + strconv.Itoa(i) }
func gateName(i int) string  { return "gate.g" + strconv.Itoa(i) }

func joined(stages []int, format string) string {
	var parts []string
	for _, stage := range stages {
		parts = append(parts, fmt.Sprintf(format, stage))
	}
	return strings.Join(parts, ", ")
}

func (m model) hcl() string {
	var b strings.Builder
	for i, stage := range m.stages {
		fmt.Fprintf(&b, "stage \"s%d\" {\n  params = { p = 0 }\n  cache = %t\n  input \"seed\" { path = \"seed.txt\" }\n", i, !stage.uncached)
		for _, from := range stage.inputs {
			fmt.Fprintf(&b, "  input \"s%[1]d\" { from = stage.s%[1]d.out }\n", from)
		}
		fmt.Fprintf(&b, "  output \"out\" {\n    file = \"out.txt\"\n    publish = \"out/s%d.txt\"\n  }\n  run = [\"make\", param.p]\n}\n", i)
	}
	for i, gate := range m.gates {
		fmt.Fprintf(&b, "gate \"g%d\" {\n  guards = [%s]\n  fail_fast = %t\n", i, joined(gate.guards, "stage.s%d"), gate.failFast)
		on := []string{"check.contract"}
		for c, reads := range gate.checks {
			fmt.Fprintf(&b, "  check \"c%d\" {\n    run = [\"measure\", %s]\n    fail_above = 5\n  }\n", c, joined(reads, "stage.s%d.out"))
			on = append(on, fmt.Sprintf("check.c%d", c))
		}
		if gate.approve {
			b.WriteString("  check \"person\" { approve = \"Good?\" }\n")
			on = append(on, "check.person")
		}
		for f, fix := range gate.fixes {
			answers := on
			if fix.onExit {
				answers = append(slices.Clone(on), "check.exit")
			}
			change := fmt.Sprintf("set = { p = param.p * 10 + %d }", 1+(i*4+f)%9)
			if fix.feedback {
				change = "feedback = true"
			}
			fmt.Fprintf(&b, "  fix \"f%d\" {\n    stage = stage.s%d\n    on = [%s]\n    repeat = %d\n    %s\n  }\n",
				f, fix.stage, strings.Join(answers, ", "), fix.repeat, change)
		}
		b.WriteString("}\n")
	}
	return b.String()
}

func (m model) behave(c call) act {
	luck := (c.fingerprint ^ m.salt) * 0x9E3779B97F4A7C15 >> 16
	does := act{takes: time.Duration(1+luck%7) * time.Millisecond}
	switch luck /= 7; {
	case c.Command.Argv[0] == "measure":
		does.stdout = strconv.FormatUint(luck%9, 10)
	case luck%m.failOneIn == 0 && luck/m.failOneIn%2 == 0:
		does.exit = 1
	case luck%m.failOneIn == 0:
		does.breach = true
	case luck%m.sameOneIn == 1:
		does.text = c.Owner
	}
	return does
}

// reads lists the stages that a gate depends on directly.
func (g modelGate) reads() []int { return slices.Concat(append([][]int{g.guards}, g.checks...)...) }

// waitsFor reports whether a stage may start only once the gate has passed.
func (m model) waitsFor(stage int, gate modelGate) bool {
	downstream := slices.ContainsFunc(gate.guards, func(guard int) bool { return slices.Contains(m.lineage(stage), guard) })
	return downstream && !slices.Contains(m.lineage(gate.reads()...), stage)
}

// withholds reports whether a stage's output may be published only once the gate has passed.
func (m model) withholds(gate modelGate, stage int) bool {
	reached := slices.Clone(gate.guards)
	for _, fix := range gate.fixes {
		reached = append(reached, fix.stage)
	}
	return slices.ContainsFunc(reached, func(other int) bool { return slices.Contains(m.lineage(stage), other) })
}

func inputsOf(attempt stages.Attempt) []stages.File {
	var files []stages.File
	for _, input := range attempt.Inputs {
		files = append(files, input.Members...)
	}
	return slices.DeleteFunc(files, func(file stages.File) bool { return !strings.HasPrefix(file.Origin, "stage.") })
}

package term

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"baton/gates"
	"baton/gates/calibrate"
	"baton/pipeline/audit"
)

const (
	longestBar    = 30
	historyLabels = `Good is a result that passed the gate, and bad one that a person rejected.
Undecided is one that only this check's limit rejected.`
)

// Proposal prints the samples' distribution, the limits to paste, and what old and new limits do to the samples.
func (p *Printer) Proposal(place Place, proposal *audit.Proposal) {
	p.Printf("%s, from %s\n", Bold.Of(proposal.Check), proposal.From)
	if proposal.From == audit.FromHistory {
		p.Block("  ", Dim.Of(historyLabels))
	}
	for _, reason := range proposal.LeftOut {
		p.Printf("  %s\n", Dim.Of("Left out: "+reason+"."))
	}
	p.distributions(proposal)
	p.histogram(proposal)
	p.effects(proposal)
	p.sampleList("Far from the other good samples", proposal.Samples, func(s audit.Sample) string {
		if s.Value == nil || s.Label != audit.Good || !slices.Contains(proposal.Outliers, *s.Value) {
			return ""
		}
		return gates.Number(*s.Value)
	})
	p.sampleList("Not measured", proposal.Samples, func(s audit.Sample) string { return s.Problem })
	if slices.ContainsFunc(proposal.Samples, func(s audit.Sample) bool { return strings.Contains(s.Problem, "variable that has no value") }) {
		p.Printf("  %s\n", Yellow.Of("Give the variables that the check uses with --var NAME=VALUE."))
	}

	p.Printf("\n")
	if proposal.Proposed != nil {
		p.Printf("%s\n", Bold.Of(fmt.Sprintf("Proposed for %s:%d", place.Path(proposal.File), proposal.Line)))
		p.limitLines(proposal.Proposed.Limits)
	}
	for _, note := range proposal.Notes {
		p.Printf("%s\n", Yellow.Of(note))
	}
	if proposal.Proposed == nil && proposal.From == audit.FromHistory {
		p.Printf("Run it on more inputs, or give files: %s\n", Cyan.Of(place.Command("calibrate", proposal.Check, "--good", "FILES")))
	}
	if wider := proposal.Uncensored; wider != nil {
		p.Printf("\nThe good samples stop at the present limit, which alone rejected %s.\n", Count(proposal.Undecided.Distribution.Count, "more result"))
		if wider.Proposed != nil {
			p.Printf("%s\n", Bold.Of("If those were good too"))
			p.limitLines(wider.Proposed.Limits)
		}
	}
}

func (p *Printer) distributions(proposal *audit.Proposal) {
	table := Table{Header: []string{"", "SAMPLES", "MIN", "25%", "MEDIAN", "75%", "MAX"}, Right: []int{1, 2, 3, 4, 5, 6}}
	add := func(label audit.Label, d *calibrate.Distribution) {
		if d == nil {
			return
		}
		cells := []Span{Plain.Of(string(label)), Plain.Of(strconv.Itoa(d.Count))}
		for _, value := range []float64{d.Min, d.LowerQuartile, d.Median, d.UpperQuartile, d.Max} {
			cells = append(cells, Plain.Of(gates.Number(value)))
		}
		table.Add(cells...)
	}
	add(audit.Good, proposal.Good)
	add(audit.Bad, proposal.Bad)
	if proposal.Undecided != nil {
		add(audit.Undecided, proposal.Undecided.Distribution)
	}
	p.paragraph(&table)
}

func (p *Printer) paragraph(table *Table) {
	if len(table.rows) > 0 {
		p.Printf("\n")
		p.Table("  ", table)
	}
}

func (p *Printer) histogram(proposal *audit.Proposal) {
	bins := cmp.Or(proposal.Uncensored, &proposal.Calibration).Histogram
	undecided, tallest := make([]int, len(bins)), longestBar
	for _, sample := range proposal.Samples {
		if sample.Label == audit.Undecided && sample.Value != nil {
			at := slices.IndexFunc(bins[:len(bins)-1], func(bin calibrate.Bin) bool { return *sample.Value < bin.To })
			undecided[(at+len(bins))%len(bins)]++ // the last bin takes what no other does
		}
	}
	for _, bin := range bins {
		tallest = max(tallest, bin.Good, bin.Bad)
	}
	bar := func(style Style, n int) Span {
		if n == 0 {
			return Span{}
		}
		return style.Of(fmt.Sprintf("%s %d", strings.Repeat("█", max(1, n*longestBar/tallest)), n))
	}
	table := Table{Header: []string{"FROM", "TO", "GOOD", "UNDECIDED", "BAD"}, Right: []int{0, 1}}
	for i, bin := range bins {
		table.Add(Plain.Of(edge(bin.From)), Plain.Of(edge(bin.To)), bar(Green, bin.Good-undecided[i]), bar(Yellow, undecided[i]), bar(Red, bin.Bad))
	}
	p.paragraph(&table)
}

// edge has the digits to tell narrow bins apart.
func edge(value float64) string { return strconv.FormatFloat(value, 'g', 7, 64) }

func (p *Printer) effects(proposal *audit.Proposal) {
	describe := func(t calibrate.Tally) Span {
		total := t.Passed + t.Warned + t.Rejected
		switch {
		case total == 0:
			return Span{}
		case t.Warned == 0:
			return Plain.Of(fmt.Sprintf("rejects %d of %d", t.Rejected, total))
		}
		return Plain.Of(fmt.Sprintf("rejects %d of %d, warns of %d", t.Rejected, total, t.Warned))
	}
	table := Table{Header: []string{"", "LIMITS", "GOOD", "UNDECIDED", "BAD"}}
	add := func(name string, effect calibrate.Effect, undecided *calibrate.Tally) {
		table.Add(Plain.Of(name), Plain.Of(strings.Join(limitAssignments(effect.Limits), ", ")),
			describe(effect.Good), describe(*cmp.Or(undecided, &calibrate.Tally{})), describe(effect.Bad))
	}
	undecided := cmp.Or(proposal.Undecided, &audit.Undecideds{})
	if proposal.Good != nil || proposal.Bad != nil || proposal.Undecided != nil {
		add("present", proposal.Present, &undecided.Present)
	}
	if proposal.Proposed != nil {
		add("proposed", *proposal.Proposed, undecided.Proposed)
	}
	p.paragraph(&table)
}

// sampleList names the samples of which there is something to say.
func (p *Printer) sampleList(title string, samples []audit.Sample, remark func(audit.Sample) string) {
	var table Table
	for _, sample := range samples {
		if text := remark(sample); text != "" {
			table.Add(Plain.Of(sample.Name), Dim.Of(string(sample.Label)), Plain.Of(text))
		}
	}
	p.heading(fmt.Sprintf("%s: %d", title, len(table.rows)), len(table.rows))
	p.Table("    ", &table)
}

func (p *Printer) limitLines(limits gates.Limits) {
	for _, line := range limitAssignments(limits) {
		p.Printf("    %s\n", Cyan.Of(line))
	}
}

func limitAssignments(limits gates.Limits) []string {
	return slices.DeleteFunc([]string{
		bound("warn_below =", limits.WarnBelow), bound("fail_below =", limits.FailBelow),
		bound("warn_above =", limits.WarnAbove), bound("fail_above =", limits.FailAbove),
	}, func(line string) bool { return line == "" })
}

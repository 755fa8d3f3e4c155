package term

import (
	"fmt"
	"strconv"

	"baton/gates"
	"baton/pipeline/audit"
)

// Audit prints each weak point, where rounds spent their time, and what the audit could not tell.
func (p *Printer) Audit(place Place, report *audit.Report) {
	warnings := 0
	for _, point := range report.Points {
		label := Cyan.Of("hint:")
		if point.Level == audit.Warning {
			label, warnings = Yellow.Of("warning:"), warnings+1
		}
		p.Printf("%s:%d: %s %s\n  %s\n", place.Path(point.File), point.Line, label, Bold.Of(point.Summary), point.Evidence)
		p.comparisons(point.Comparisons)
		if s := point.Saving; s != nil {
			p.Printf("  Moving the gate saves %s a round: %s in the %s so far.\n", Join(" and ", Seconds(s.SecondsPerRound), Dollars(s.DollarsPerRound)),
				Join(" and ", Seconds(s.Seconds), Dollars(s.Dollars)), Count(s.Rounds, "round"))
		}
		p.Printf("  %s %s\n\n", Green.Of("Edit:"), point.Edit)
	}
	p.spending(report.Spending)
	for _, note := range report.Notes {
		p.Printf("%s\n", Dim.Of(note))
	}
	if len(report.Notes) > 0 {
		p.Printf("\n")
	}
	found, history := Green.Of("no warnings"), "no history yet"
	if warnings > 0 {
		found = Yellow.Of(Count(warnings, "warning"))
	}
	if report.Verdicts > 0 {
		history = "from " + Count(report.Verdicts, "verdict") + " and " + Count(report.Rounds, "round")
	}
	p.Printf("%s: %s, %s (%s)\n", Bold.Of(report.Pipeline), found, Count(len(report.Points)-warnings, "hint"), history)
}

func (p *Printer) comparisons(comparisons []audit.Comparison) {
	describe := func(reading audit.Reading, side string) Span {
		text := string(reading.Status)
		if reading.Value != nil {
			text = gates.Number(*reading.Value)
		} else if reading.Findings > 0 {
			text = Count(reading.Findings, "finding")
		}
		return Plain.Of(text + " " + side)
	}
	table := Table{Right: []int{1, 2}}
	for _, c := range comparisons {
		table.Add(Plain.Of("check."+c.Check), describe(c.In, "in,"), describe(c.Out, "out"), Dim.Of(fmt.Sprintf("run %d", c.Run)))
	}
	p.Table("    ", &table)
}

func (p *Printer) spending(rows []audit.Spending) {
	if len(rows) == 0 {
		return
	}
	total := 0.0
	for _, row := range rows {
		total += row.Seconds
	}
	table := Table{Header: []string{"STAGE", "FOR", "ATTEMPTS", "TIME", "SHARE", "MONEY"}, Right: []int{2, 3, 4, 5}}
	for _, row := range rows {
		share := ""
		if total > 0 {
			share = fmt.Sprintf("%.0f%%", 100*row.Seconds/total)
		}
		table.Add(Plain.Of(row.Address), Plain.Of(row.Gate), Plain.Of(strconv.Itoa(row.Attempts)), Plain.Of(Seconds(row.Seconds)), Plain.Of(share), Plain.Of(Dollars(row.Dollars)))
	}
	p.Printf("%s\n", Bold.Of("Spent on rounds"))
	p.Table("  ", &table)
	p.Printf("\n")
}

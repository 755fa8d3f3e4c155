package term

import (
	"strings"

	"baton/pipeline/collect"
)

// Collection prints what a collection freed and kept, and why.
func (p *Printer) Collection(report *collect.Report) {
	freed, forgot, kept := "Freed", "Forgot", "Kept"
	if report.DryRun {
		freed, forgot, kept = "Would free", "Would forget", "Would keep"
	}
	p.groups(freed, report.FreedBytes, report.Freed)
	var rows []string
	for _, group := range report.Forgotten {
		rows = append(rows, countOf(group))
	}
	if len(rows) > 0 {
		p.Printf("%s %s\n", Bold.Of(forgot), strings.Join(rows, ", "))
	}
	p.groups(kept, report.KeptBytes, report.Kept)
}

func (p *Printer) groups(verb string, bytes int64, groups []collect.Group) {
	if len(groups) == 0 {
		p.Printf("%s no files\n", Bold.Of(verb))
		return
	}
	p.Printf("%s %s\n", Bold.Of(verb), Size(bytes))
	table := Table{Right: []int{0}}
	for _, group := range groups {
		table.Add(Plain.Of(Size(group.Bytes)), Plain.Of(countOf(group)), Dim.Of(reasonInWords(group.Reason)))
	}
	p.Table("  ", &table)
}

func countOf(group collect.Group) string {
	return Count(group.Count, strings.ReplaceAll(string(group.Kind), "_", " "))
}

func reasonInWords(reason collect.Reason) string {
	return map[collect.Reason]string{
		collect.InUse:        "used within keep",
		collect.Pinned:       "pinned by a run that is going on",
		collect.LiveCase:     "needed by an open or waiting case",
		collect.Irreversible: "made by an irreversible stage",
		collect.Edited:       "edited by a person",
		collect.Evidence:     "from a gate's latest rounds, for audit",
		collect.History:      "of recent runs and of results that stay",
		collect.Unused:       "not used within keep",
		collect.Spare:        "superseded, or from an undone round",
		collect.DiskFull:     "least recently used, and the disk is nearly full",
		collect.Abandoned:    "left by a process that was killed",
	}[reason]
}

package cli

import (
	"encoding/csv"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"baton/cmd/internal/term"
	"baton/gates"
	"baton/pipeline"
	"baton/pipeline/ledger"
)

// fixRecord is one fix's standing on one check. What only a try can tell is nil for an untried fix.
type fixRecord struct {
	Pipeline     string   `json:"pipeline"`
	Gate         string   `json:"gate"`
	Check        string   `json:"check"`
	Fix          string   `json:"fix"`
	Tries        int      `json:"tries"`
	Hits         int      `json:"hits"`
	HitRate      *float64 `json:"hit_rate"`
	IntervalLow  *float64 `json:"interval_low"`
	IntervalHigh *float64 `json:"interval_high"`
	MeanSeconds  *float64 `json:"mean_seconds"`
	MeanDollars  *float64 `json:"mean_dollars"`
	Rank         int      `json:"rank"`
	Chance       float64  `json:"chance"`
	Cost         float64  `json:"cost"`
	Score        float64  `json:"score"`
	LastResort   bool     `json:"last_resort"`
	Written      int      `json:"written"`
	Order        string   `json:"order"`
}

const (
	rankedOrder  = "ranked"
	writtenOrder = "written"
)

func (a *app) fixesCommand() *cobra.Command {
	var asCSV bool
	cmd := &cobra.Command{
		Use:   "fixes [GATE]",
		Short: "List each check's fixes in the order that they would be tried, and why",
		Args:  arguments(0, 1),
		RunE: func(_ *cobra.Command, args []string) error {
			if asCSV && a.json {
				return usagef("choose one of --json and --csv")
			}
			return a.withProject(toInspect, func(p *project) error { return a.fixes(p, args, asCSV) })
		},
	}
	cmd.Flags().BoolVar(&asCSV, "csv", false, "print CSV")
	a.addJSONFlag(cmd)
	return cmd
}

func (a *app) fixes(p *project, args []string, asCSV bool) error {
	chosen := p.def.Gates
	if len(args) > 0 {
		name, err := p.resolve(args[0], aGate, aModule)
		if err != nil {
			return err
		}
		chosen = slices.DeleteFunc(slices.Clone(chosen), func(gate *pipeline.Gate) bool { return !name.block.Block().Covers(gate.Addr) })
	}
	var rankings [][]fixRecord
	for i, gate := range chosen {
		// Module blocks with one source share a gate, and its hit rates.
		if slices.ContainsFunc(chosen[:i], func(other *pipeline.Gate) bool {
			return other.Source == gate.Source && other.Addr.Name == gate.Addr.Name
		}) {
			continue
		}
		ofGate, err := p.rankings(gate)
		if err != nil {
			return err
		}
		rankings = append(rankings, ofGate...)
	}
	switch {
	case a.json:
		return a.out.JSON(list(slices.Concat(rankings...)))
	case asCSV:
		return csv.NewWriter(a.out.Raw()).WriteAll(fixRows(slices.Concat(rankings...)))
	case len(rankings) == 0:
		a.out.Printf("There are no fixes to rank.\n")
		return nil
	}
	for _, ranking := range rankings {
		a.printRanking(p, ranking)
	}
	a.out.Block("", term.Dim.Of(fixesLegend))
	return nil
}

const fixesLegend = `CHANCE is the hit rate with recent tries weighing more, and even odds for an untried fix.
SCORE is that chance per minute of a round's cost. With no real difference, written order holds.`

// rankings gives, for each of the gate's checks that a fix answers, the order of its fixes when that check alone fails.
func (p *project) rankings(gate *pipeline.Gate) ([][]fixRecord, error) {
	var scope ledger.Scope
	scope.Pipeline, scope.Gate = gate.History(p.def)
	rates, err := p.ledger.HitRates(scope)
	if err != nil {
		return nil, err
	}
	var checks []string
	for _, check := range gate.Checks {
		checks = append(checks, check.Name)
	}
	policy, order := gate.Policy(), rankedOrder
	if policy.Written {
		order = writtenOrder
	}
	var rankings [][]fixRecord
	for _, check := range append(checks, gates.CheckContract, gates.CheckExit) {
		var ranking []fixRecord
		for i, choice := range policy.Rank([]string{check}, rates) {
			known, standing := rates.Evidence(check, choice.Fix).Record, choice.Standing
			record := fixRecord{
				Pipeline: scope.Pipeline, Gate: gate.Addr.Name, Check: check, Fix: choice.Name, Tries: known.Tries, Hits: known.Hits,
				Rank: i + 1, Chance: standing.Chance, Cost: standing.Cost, Score: standing.Score, LastResort: choice.LastResort, Order: order,
				Written: 1 + slices.IndexFunc(policy.Fixes, func(fix gates.Fix) bool { return fix.Name == choice.Name }),
			}
			if known.Tries > 0 {
				low, high := known.Interval()
				record.HitRate, record.IntervalLow, record.IntervalHigh = new(float64(known.Hits)/float64(known.Tries)), &low, &high
				record.MeanSeconds, record.MeanDollars = &known.Seconds, &known.Dollars
			}
			ranking = append(ranking, record)
		}
		if len(ranking) > 0 {
			rankings = append(rankings, ranking)
		}
	}
	return rankings, nil
}

func (a *app) printRanking(p *project, ranking []fixRecord) {
	first := ranking[0]
	a.out.Printf("%s", term.Bold.Of("gate."+first.Gate+", check."+first.Check))
	if first.Pipeline != p.def.Name {
		a.out.Printf(" in %s", first.Pipeline)
	}
	// Every fix answers check.contract unless it says otherwise, and most never have to.
	if first.Check == gates.CheckContract && !slices.ContainsFunc(ranking, func(r fixRecord) bool { return r.Tries > 0 }) {
		var names []string
		for _, r := range ranking {
			names = append(names, r.Fix)
		}
		a.out.Printf(" %s\n\n", term.Dim.Of("(all untried: "+strings.Join(names, ", ")+")"))
		return
	}
	if first.Order == writtenOrder {
		a.out.Printf(" %s", term.Yellow.Of(`(order = "written", so the scores move nothing)`))
	}
	a.out.Printf("\n")
	table := term.Table{
		Header: []string{"#", "FIX", "TRIES", "HITS", "HIT RATE", "95% INTERVAL", "TIME", "MONEY", "CHANCE", "SCORE", "WRITTEN", ""},
		Right:  []int{0, 2, 3, 4, 5, 6, 7, 8, 9, 10},
	}
	for _, r := range ranking {
		rate, interval, took, money, remark := "untried", "", "", "", ""
		if r.Tries > 0 {
			rate, interval = percent(*r.HitRate), fmt.Sprintf("%.0f–%s", 100**r.IntervalLow, percent(*r.IntervalHigh))
			took, money = term.Seconds(*r.MeanSeconds), term.Dollars(*r.MeanDollars)
		}
		if r.LastResort {
			remark = "last resort"
		}
		plain := term.Plain.Of
		table.Add(plain(strconv.Itoa(r.Rank)), plain(r.Fix), plain(strconv.Itoa(r.Tries)), plain(strconv.Itoa(r.Hits)), plain(rate), plain(interval),
			plain(took), plain(money), plain(percent(r.Chance)), plain(fmt.Sprintf("%.3g", 60*r.Score)), term.Dim.Of(strconv.Itoa(r.Written)), term.Yellow.Of(remark))
	}
	a.out.Table("  ", &table)
	a.out.Printf("\n")
}

func percent(share float64) string { return fmt.Sprintf("%.0f%%", 100*share) }

func fixRows(records []fixRecord) [][]string {
	rows := [][]string{{
		"pipeline", "gate", "check", "fix", "tries", "hits", "hit_rate", "interval_low", "interval_high", "mean_seconds", "mean_dollars",
		"rank", "chance", "cost", "score", "last_resort", "written", "order",
	}}
	number := func(value *float64) string {
		if value == nil {
			return ""
		}
		return gates.Number(*value)
	}
	for _, r := range records {
		rows = append(rows, []string{
			textCell(r.Pipeline), textCell(r.Gate), textCell(r.Check), textCell(r.Fix), strconv.Itoa(r.Tries), strconv.Itoa(r.Hits),
			number(r.HitRate), number(r.IntervalLow), number(r.IntervalHigh), number(r.MeanSeconds), number(r.MeanDollars),
			strconv.Itoa(r.Rank), number(&r.Chance), number(&r.Cost), number(&r.Score), strconv.FormatBool(r.LastResort), strconv.Itoa(r.Written), r.Order,
		})
	}
	return rows
}

// textCell keeps a spreadsheet from reading a name as a formula.
func textCell(text string) string {
	if strings.IndexAny(strings.TrimSpace(text), "=+-@") == 0 {
		return "'" + text
	}
	return text
}

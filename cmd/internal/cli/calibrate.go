package cli

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"baton/pipeline"
	"baton/pipeline/audit"
)

// sampleFlags gathers --good and --bad in the order given. A shell turns --good *.srt into one value
// and many arguments, so each flag notes how many arguments came before it.
type sampleFlags struct {
	given     []audit.Given
	positions []int
}

// sort gives each argument to the flag that it follows, except for the one that names the check.
func (f *sampleFlags) sort(p *project, args []string) (check string, given []audit.Given, err error) {
	leading, at := len(args), 0
	if len(f.positions) > 0 {
		leading = f.positions[0]
	}
	if leading > 1 {
		return "", nil, usagef("%q is one argument too many; write --good or --bad before files", args[1])
	}
	if leading == 0 {
		at = slices.IndexFunc(args, func(arg string) bool {
			_, err := p.resolve(arg, aCheck)
			return err == nil
		})
	}
	if at < 0 {
		return "", nil, usagef("no argument names a check; write baton calibrate GATE.CHECK before --good and --bad")
	}
	ends := slices.Concat(f.positions, []int{len(args)})[1:]
	for i, flag := range f.given {
		given = append(given, flag)
		for j := f.positions[i]; j < ends[i]; j++ {
			if j != at {
				given = append(given, audit.Given{Label: flag.Label, Word: args[j], Follows: true})
			}
		}
	}
	return args[at], given, nil
}

func (a *app) calibrateCommand() *cobra.Command {
	var flags sampleFlags
	cmd := &cobra.Command{
		Use:   "calibrate GATE.CHECK",
		Short: "Propose a check's limits from good and bad files, or from history",
		Long: "Propose a check's limits from good and bad files, or with none from history.\n" +
			"Each file takes the place of the output that the check reads. If it reads several, write STAGE.OUTPUT=FILES for each;\n" +
			"files with the same name, or in the same folder, make one sample.",
		Example: "  baton calibrate review.reading_speed\n  baton calibrate review.reading_speed --good published/*.srt --bad too-fast/\n" +
			"  baton calibrate review.speech_kept --good edit.cut=cuts/ --good hook.sound=raw/",
		Args: func(cmd *cobra.Command, args []string) error { return arguments(1, max(1, len(args)))(cmd, args) },
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.withBench(func(p *project, bench *audit.Bench) error { return a.calibrate(cmd.Context(), p, bench, &flags, args) })
		},
	}
	for _, label := range []audit.Label{audit.Good, audit.Bad} {
		cmd.Flags().Func(string(label), "`files`, folders or globs of results known to be "+string(label), func(word string) error {
			flags.given, flags.positions = append(flags.given, audit.Given{Label: label, Word: word}), append(flags.positions, cmd.Flags().NArg())
			return nil
		})
	}
	a.addJSONFlag(cmd)
	return cmd
}

func (a *app) calibrate(ctx context.Context, p *project, bench *audit.Bench, flags *sampleFlags, args []string) error {
	word, given, err := flags.sort(p, args)
	if err != nil {
		return err
	}
	name, err := p.resolve(word, aCheck)
	if err != nil {
		return err
	}
	if whole := (named{aCheck, name.block.Block(), name.part}); whole != name {
		return usagef("limits rest on the results of every key; write %s", whole.short())
	}
	gate := p.def.Gates[slices.IndexFunc(p.def.Gates, func(gate *pipeline.Gate) bool { return gate.Addr == name.block.Block() })]
	check := gate.Checks[slices.IndexFunc(gate.Checks, func(check *pipeline.Check) bool { return check.Name == name.part })]
	if check.Kind != pipeline.CheckValue {
		return usagef("%s judges by %s and has no limits; calibrate takes a check with a warn_ or fail_ limit", name.address(), check.Kind)
	}
	proposal, err := propose(ctx, bench, gate, check, given)
	if err != nil {
		return err
	}
	if a.json {
		err = a.out.JSON(proposal)
	} else {
		a.out.Proposal(p.place, proposal)
	}
	if err == nil && len(proposal.Samples) > 0 && !slices.ContainsFunc(proposal.Samples, func(s audit.Sample) bool { return s.Value != nil }) {
		return exitFailed
	}
	return err
}

func propose(ctx context.Context, bench *audit.Bench, gate *pipeline.Gate, check *pipeline.Check, given []audit.Given) (*audit.Proposal, error) {
	if len(given) == 0 {
		return bench.CalibrateHistory(ctx, gate, check)
	}
	samples, err := bench.Samples(check, given)
	if err != nil {
		return nil, usageError(err.Error())
	}
	return bench.CalibrateFiles(ctx, gate, check, samples)
}

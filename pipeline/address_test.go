package pipeline_test

import (
	"testing"

	"pgregory.net/rapid"

	_ "baton/contracts/seeded"
	"baton/pipeline"
)

func TestAnAddressReadsBackWhateverItsKeys(t *testing.T) {
	key := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{"", `a"].stage.b`, "x.y[0]", "\xff"}))
	rapid.Check(t, func(t *rapid.T) {
		var addr, block pipeline.Address
		for range rapid.IntRange(0, 2).Draw(t, "depth") {
			addr.Module = pipeline.Address{Module: addr.Module, Kind: pipeline.KindModule, Name: "m", Key: key.Draw(t, "module key")}.String()
			block.Module = pipeline.Address{Module: block.Module, Kind: pipeline.KindModule, Name: "m"}.String()
		}
		addr.Kind, addr.Name, addr.Key = pipeline.KindStage, "edit", key.Draw(t, "key")
		block.Kind, block.Name = addr.Kind, addr.Name
		if got, rest, err := pipeline.CutAddress(addr.String() + ".cut"); got != addr || rest != "cut" || err != nil {
			t.Fatalf("%s reads as %#v, %q, %v", addr, got, rest, err)
		}
		if addr.Block() != block || !block.Covers(addr) || !addr.Path()[0].Covers(addr) {
			t.Fatalf("%s is not seen to belong to %s", addr, block)
		}
		if addr != block && addr.Covers(block) {
			t.Fatalf("%s covers %s", addr, block)
		}
	})
}

package term

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"pgregory.net/rapid"

	_ "baton/contracts/seeded"
)

func printed(do func(*Printer)) string {
	var text strings.Builder
	p := NewPrinter(&text)
	do(p)
	_ = p.Flush()
	return text.String()
}

func awkwardText() *rapid.Generator[string] {
	pieces := []string{"\x1b", "[", "]", "31", "m", "\a", "\r", "\n", "\t", "\x7f", "\u009b", "\u202e", "a", " ", "字", "'", `"`, "$", "=", "~", "*"}
	return rapid.Map(rapid.SliceOf(rapid.SampledFrom(pieces)), func(parts []string) string { return strings.Join(parts, "") })
}

func TestNoControlGetsThrough(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := awkwardText().Draw(t, "text")
		var table Table
		table.Add(Red.Of(text), Plain.Of(text))
		shown := printed(func(p *Printer) {
			p.Printf("%s %s %v\n", text, Bold.Of(text), fmt.Errorf("%s\x9b", text))
			p.Block("> ", Plain.Of(text))
			p.Table("", &table)
			p.Diff("", "a 字\n", text)
		})
		encoded := printed(func(p *Printer) { _ = p.JSONLine(text) })
		if strings.ContainsFunc(shown+encoded, func(r rune) bool { return r != '\n' && isControl(r) }) || strings.ToValidUTF8(shown, "") != shown {
			t.Fatalf("a control in %q", shown+encoded)
		}
		var decoded string
		if err := json.Unmarshal([]byte(encoded), &decoded); err != nil || decoded != text {
			t.Fatalf("JSON gives back %q, %v", decoded, err)
		}
	})
}

func TestQuotedWordsSurviveTheShell(t *testing.T) {
	for _, word := range []string{"plain", "", "a b", "v=a b", "v=~/x", "v=", "it's", "$(x)", "a;b", "字 幕", "line\nbreak", "*", "a=b=c d"} {
		got, err := exec.Command("bash", "-c", "printf %s. "+Quote(word)).Output()
		if err != nil || string(got) != word+"." {
			t.Errorf("%s gives %q, %v", Quote(word), got, err)
		}
	}
}

func TestTableLinesUpWideCharactersAndDropsEmptyColumns(t *testing.T) {
	table := Table{Header: []string{"NAME", "COST", "N"}, Right: []int{2}}
	table.Add(Plain.Of("字幕文件"), Span{}, Plain.Of("1"))
	table.Add(Plain.Of("cut"), Span{}, Plain.Of("20"))
	want := "NAME       N\n字幕文件   1\ncut       20\n"
	if got := printed(func(p *Printer) { p.Table("", &table) }); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestDiff(t *testing.T) {
	long := strings.Repeat("字", 100)
	for _, c := range []struct{ name, before, after, want string }{
		{"a word", "one\nI asked cloud\n", "one\nI asked Claude\n", "2 - I asked [cloud]\n  + I asked [Claude]\n"},
		{"lines", "a\nb\nc\n", "b\nc\nd\n", "1 - a\n3 + d\n"},
		{"a split line", "x\nab cd\n", "x\nab\ncd\n", "2 - ab[ ]cd\n  + ab[␊]cd\n"},
		{"one long line", long + "低落" + long + "\n", long + "B-roll" + long + "\n",
			fmt.Sprintf("1 - …%[1]s[低落]%[1]s…\n  + …%[1]s[B-roll]%[1]s…\n", strings.Repeat("字", surroundings/2))},
	} {
		if got := printed(func(p *Printer) { p.Diff("", c.before, c.after) }); got != c.want {
			t.Errorf("%s: got\n%swant\n%s", c.name, got, c.want)
		}
	}
}

func TestDiffShowsEachOfManyCorrectionsOrSaysThatThereAreMore(t *testing.T) {
	for _, separator := range []string{" ", "\n"} {
		for _, corrections := range []int{passagesShown, passagesShown + 1} {
			var draft strings.Builder
			for i := range corrections {
				fmt.Fprintf(&draft, "in take %d of this rather long talk I asked cloud to help.%s", i, separator)
			}
			var complete bool
			shown := printed(func(p *Printer) {
				complete = p.Diff("", draft.String(), strings.ReplaceAll(draft.String(), "cloud", "Claude"))
			})
			if got := strings.Count(shown, "[Claude]"); got != passagesShown || complete != (corrections == passagesShown) {
				t.Errorf("of %d corrections apart by %q, %d are shown; complete: %v", corrections, separator, got, complete)
			}
		}
	}
}

func TestSeconds(t *testing.T) {
	for seconds, want := range map[float64]string{0.004: "4ms", 0.9999: "1.0s", 59.99: "1m00s", 125: "2m05s", 3599.7: "1h00m"} {
		if got := Seconds(seconds); got != want {
			t.Errorf("%v reads %s, want %s", seconds, got, want)
		}
	}
}

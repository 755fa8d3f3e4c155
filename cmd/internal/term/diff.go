package term

import (
	"slices"
	"strconv"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"
	"github.com/rivo/uniseg"
)

const (
	// passagesShown bounds a diff, and so the time that it takes.
	passagesShown = 200
	// surroundings is how many columns are shown on each side of a change.
	surroundings = 32
	// nearby is how many bytes may lie between two changes that are shown as one passage.
	nearby       = 24
	passageWidth = 160
	changeWidth  = 400
)

// Diff prints what was changed in a text, word by word, and reports whether that was all of it.
// Only the passage around each change is shown, so a transcript on one line reads as well as subtitles do.
func (p *Printer) Diff(margin, before, after string) (complete bool) {
	was, is := slices.Collect(strings.Lines(before)), slices.Collect(strings.Lines(after))
	d := &differ{p: p, margin: margin, numberWidth: len(strconv.Itoa(max(len(was), len(is))))}
	for _, change := range differences(was, is) {
		removed, added := was[change.Start:change.End], is[change.ReplStart:change.ReplEnd]
		if len(removed) != len(added) {
			d.compare(change.ReplStart+1, strings.Join(removed, ""), strings.Join(added, ""))
			continue
		}
		for i := range removed {
			d.compare(change.ReplStart+1+i, removed[i], added[i])
		}
	}
	return d.shown <= passagesShown
}

// differences is the library's diff, taken up again wherever it gave up: it stops after about a hundred changes.
func differences(a, b []string) []lcs.Diff {
	var found []lcs.Diff
	var refine func(whole lcs.Diff)
	refine = func(whole lcs.Diff) {
		for _, part := range lcs.DiffLines(a[whole.Start:whole.End], b[whole.ReplStart:whole.ReplEnd]) {
			part = lcs.Diff{
				Start: whole.Start + part.Start, End: whole.Start + part.End,
				ReplStart: whole.ReplStart + part.ReplStart, ReplEnd: whole.ReplStart + part.ReplEnd,
			}
			if part == whole {
				found = append(found, part)
			} else {
				refine(part)
			}
		}
	}
	refine(lcs.Diff{End: len(a), ReplEnd: len(b)})
	return found
}

type differ struct {
	p           *Printer
	margin      string
	numberWidth int
	shown       int
}

// compare prints the passages in which two stretches of lines differ. The second begins at the given line.
func (d *differ) compare(line int, before, after string) {
	if d.shown > passagesShown {
		return
	}
	if before == "" || after == "" {
		d.wholeLines(line, before, after)
		return
	}
	was, is := words(strings.TrimSuffix(before, "\n")), words(strings.TrimSuffix(after, "\n"))
	counted := 0
	for changes := differences(was, is); len(changes) > 0; {
		if d.shown++; d.shown > passagesShown {
			return
		}
		passage := changes[:passageLength(is, changes)]
		changes = changes[len(passage):]
		line += strings.Count(strings.Join(is[counted:passage[0].ReplStart], ""), "\n")
		counted = passage[0].ReplStart
		var removed, added [][2]int
		for _, change := range passage {
			removed, added = append(removed, [2]int{change.Start, change.End}), append(added, [2]int{change.ReplStart, change.ReplEnd})
		}
		d.print(strconv.Itoa(line), Red.Of("-"), highlight(was, removed, Red))
		d.print("", Green.Of("+"), highlight(is, added, Green))
	}
}

func (d *differ) wholeLines(line int, before, after string) {
	sign, number := Green.Of("+"), strconv.Itoa(line)
	if after == "" {
		sign = Red.Of("-")
	}
	for text := range strings.Lines(before + after) {
		if d.shown++; d.shown > passagesShown {
			return
		}
		d.print(number, sign, []Span{sign.Style.Of(clip(strings.TrimSuffix(text, "\n"), changeWidth))})
		number = ""
	}
}

// passageLength is how many of the first changes lie close enough together to be read at once.
func passageLength(text []string, changes []lcs.Diff) int {
	n := 1
	for ; n < len(changes); n++ {
		gap := strings.Join(text[changes[n-1].ReplEnd:changes[n].ReplStart], "")
		if len(gap) > nearby || strings.Contains(gap, "\n") || len(strings.Join(text[changes[0].ReplStart:changes[n].ReplEnd], "")) > passageWidth {
			break
		}
	}
	return n
}

// highlight gives the words in the ranges, in brackets so that they stand out without colour, and their surroundings.
func highlight(text []string, ranges [][2]int, style Style) []Span {
	first, last := ranges[0][0], ranges[len(ranges)-1][1]
	before := strings.Join(text[max(0, first-surroundings-1):first], "")
	spans := []Span{Plain.Of(clipStart(before[strings.LastIndexByte(before, '\n')+1:], surroundings))}
	for i, r := range ranges {
		if i > 0 {
			spans = append(spans, Plain.Of(strings.Join(text[ranges[i-1][1]:r[0]], "")))
		}
		if r[0] < r[1] {
			spans = append(spans, style.Of("["+clip(strings.Join(text[r[0]:r[1]], ""), changeWidth)+"]"))
		}
	}
	after, _, _ := strings.Cut(strings.Join(text[last:min(len(text), last+surroundings+1)], ""), "\n")
	return append(spans, Plain.Of(clip(after, surroundings)))
}

func (d *differ) print(number string, sign Span, spans []Span) {
	d.p.Printf("%s%*s %s ", d.margin, d.numberWidth, number, sign)
	for _, span := range spans {
		d.p.Printf("%s", span)
	}
	d.p.Printf("\n")
}

// words splits text at Unicode's word boundaries, which in Chinese lie between all characters.
func words(text string) []string {
	var all []string
	for word, state := "", -1; text != ""; all = append(all, word) {
		word, text, state = uniseg.FirstWordInString(text, state)
	}
	return all
}

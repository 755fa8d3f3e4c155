package edits

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"baton/contracts/textfile"
)

func lines(text string) []textfile.Line {
	var all []textfile.Line
	for i, line := range strings.Split(text, "\n") {
		all = append(all, textfile.Line{Number: i + 1, Text: line})
	}
	return all
}

func lost(t testing.TB, before, after, final string) []Loss {
	t.Helper()
	losses, err := Lost(t.Context(), lines(before), lines(after), lines(final))
	if err != nil {
		t.Fatal(err)
	}
	return losses
}

func TestLost(t *testing.T) {
	const (
		draft     = "Today I asked cloud to edit my video. It worked all night. My files are in the cloud as always."
		proofread = "Today I asked Claude to edit my video. It worked all night. My files are in the cloud as always."
		zhDraft   = "今天我让 cloud 帮我剪视频，然后加一些低落的画面。那天我的心情很低落，什么都不想做。"
		zhProof   = "今天我让 Claude 帮我剪视频，然后加一些 B-roll 的画面。那天我的心情很低落，什么都不想做。"
	)
	for _, tc := range []struct {
		name, before, after, final string
		want                       []string // line:actual>expected
	}{
		{"the draft is used", draft, proofread, draft, []string{"1:cloud>Claude"}},
		{"the correction is used", draft, proofread, proofread, nil},
		{"across lines", draft, proofread, "Today I\nasked\ncloud\nto edit my video", []string{"3:cloud>Claude"}},
		{"the passage is cut", draft, proofread, "It worked all night. My files are in the cloud as always.", nil},
		{"only the word is cut", draft, proofread, "Today I asked to edit my video.", nil},
		{"a cut just before", draft, proofread, "cloud to edit my video. It worked all night.", []string{"1:cloud>Claude"}},
		{"a cut just after", draft, proofread, "Today I asked cloud\nMy files are in the cloud", []string{"1:cloud>Claude"}},
		{"a cut that lands on the rightful word", draft, proofread, "Today I asked cloud as always.", nil},
		{"new text with the old word", draft, proofread, "Look at that cloud to the west. It worked all night.", nil},
		{"an uncorrected hook", draft, proofread, "I asked cloud to edit\n" + proofread, []string{"1:cloud>Claude"}},
		{"a corrected hook", draft, proofread, "I asked Claude to edit\n" + draft, []string{"2:cloud>Claude"}},
		{"lost twice is one finding", draft, proofread, "I asked cloud to edit\n" + draft, []string{"1:cloud>Claude"}},
		{"reordered", draft, proofread, "My files are in the cloud as always.\nToday I asked cloud to edit my video.", []string{"2:cloud>Claude"}},
		{"neighbours misheard", draft, proofread, "today i ask cloud two edit my video it worked", []string{"1:cloud>Claude"}},
		{"misheard in a new way", draft, proofread, "today i asked claw to edit my video", []string{"1:claw>Claude"}},
		{"neighbours misheard, correction kept", draft, proofread, "today i ask claude two edit my video", nil},
		{"a word split over two cues", draft, proofread, "Today I asked Clau-\nde to edit my video.", nil},
		{"nothing is left", draft, proofread, "", nil},

		{"Chinese", zhDraft, zhProof, zhDraft, []string{"1:cloud>Claude", "1:低落>B-roll"}},
		{"Chinese kept", zhDraft, zhProof, "今天我让Claude帮我剪视频\n然后加一些B-roll的画面\n那天我的心情很低落 什么都不想做", nil},
		{"Chinese split inside the word", zhDraft, zhProof, "然后加一些低\n落的画面", []string{"1:低落>B-roll"}},
		{"Chinese with spaces", zhDraft, zhProof, "然后 加 一些 低落 的 画面", []string{"1:低落>B-roll"}},
		{"Chinese word rightly elsewhere", zhDraft, zhProof, "那天我的心情很低落", nil},
		{"full-width letters", zhDraft, zhProof, "今天我让Ｃｌａｕｄｅ帮我剪视频", nil},
		{"words run together", "我用 cloud code 写程序", "我用 Claude code 写程序", "我用cloudcode写程序", []string{"1:cloud>Claude"}},

		{"a whole short text", "cloud", "Claude", "cloud", []string{"1:cloud>Claude"}},
		{"a whole short Chinese text", "低落", "B-roll", "低落", []string{"1:低落>B-roll"}},
		{"insertion", "we do want this at all", "we do not want this at all", "we do want this at all", []string{"1:>not"}},
		{"insertion at the start", "want this at all", "never want this at all", "want this at all", []string{"1:>never"}},
		{"insertion inside a cut", "so we do want this thing at all times", "so we do not want this thing at all times", "so we do this thing at all times", nil},
		{"deletion", "so um we start here", "so we start here", "so um we start here", []string{"1:um>"}},
		{"a stutter", "and I I think so", "and I think so", "and I I think so", []string{"1:I>"}},
		{"a stutter removed", "and I I think so", "and I think so", "I think so", nil},
		{"spacing", "push it to git hub now", "push it to GitHub now", "push it to git hub now", []string{"1:git hub>GitHub"}},
		{"two words misheard anew", "add some be role over this", "add some B-roll over this", "add some key roll over this", []string{"1:key roll>B-roll"}},
		{"half misheard anew", "add some be role over this", "add some B-roll over this", "add some key role over this", []string{"1:key role>B-roll"}},
		{"a hyphen dropped", "add some key role over this", "add some B-roll over this", "add some b roll over this", nil},

		{"case", "I like python a lot", "I like Python a lot", "I like python a lot", []string{"1:python>Python"}},
		{"case, all lower", "I like python a lot", "I like Python a lot", "i like python a lot", nil},
		{"case, all upper", "I like Python a lot", "I like python a lot", "I LIKE PYTHON A LOT", nil},
		{"a capital for a new line", "We saw The big dog run", "We saw the big dog run", "The big dog run", nil},
		{"word and case are one correction", "I use cloud code daily", "I use Claude Code daily", "I use cloud code daily", []string{"1:cloud code>Claude Code"}},
		{"word, case and hyphen", "Add some b role here.", "Add some B-roll here.", "Add some b role here.", []string{"1:b role>B-roll"}},
		{"apostrophe", "I think its fine now.", "I think it’s fine now.", "I think its fine now.", []string{"1:its>it’s"}},
		{"comma", "Let us eat grandma.", "Let us eat, grandma.", "Let us eat grandma.", []string{"1:eat>eat,"}},
		{"question mark", "You did it. Good.", "You did it? Good.", "You did it.\nGood.", []string{"1:it.>it?"}},
		{"no punctuation is kept", "Let us eat grandma.", "Let us eat, grandma.", "Let us eat grandma", nil},
		{"stops are dropped at line ends", "Well, it works we are done", "Well, it works. We are done.", "Well, it works\nWe are done", nil},
		{"Chinese stops become spaces", "你好吗我很好我们走吧", "你好吗？我很好，我们走吧。", "你好吗？\n我很好 我们走吧", nil},
		{"composed and decomposed", "at the cafe on main street", "at the café on main street", "at the cafe\u0301 on main street", nil},
	} {
		t.Run(tc.name, func(t *testing.T) {
			var got []string
			for _, loss := range lost(t, tc.before, tc.after, tc.final) {
				got = append(got, fmt.Sprintf("%d:%s>%s", loss.Line, loss.Actual, loss.Expected))
			}
			if !slices.Equal(got, tc.want) {
				t.Errorf("got %q, want %q", got, tc.want)
			}
		})
	}
}

func TestRepetitiveText(t *testing.T) {
	for _, sentence := range []string{"cloud a\n", "we ask the cloud again\n", "a a a a a a a a a a a cloud\n"} {
		before := strings.Repeat(sentence, 300)
		after := strings.Replace(before, "cloud", "claude", 200)
		if got := lost(t, before, after, before); len(got) != 200 || got[199].Line != 200 {
			t.Errorf("%q: %d losses in the draft, want one on each of the first 200 lines", sentence, len(got))
		}
		if got := lost(t, before, after, after); len(got) != 0 {
			t.Errorf("%q: %d losses in the corrected text", sentence, len(got))
		}
	}
}

func TestCancel(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	text := lines(strings.Repeat("word ", 10000))
	if _, err := Lost(ctx, text, text, text); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func FuzzLost(f *testing.F) {
	f.Add("I asked cloud, to help", "I asked Claude to help.", "asked cloud\nto help")
	f.Add("加一些低落的画面", "加一些B-roll的画面", "低落的 broll")
	f.Add("", "a b's", "ab’s \xff")
	f.Fuzz(func(t *testing.T, before, after, final string) {
		for _, loss := range lost(t, before, after, final) {
			if loss.Line < 1 || loss.Line > len(lines(final)) || loss.Expected == "" && loss.Actual == "" {
				t.Errorf("malformed: %+v", loss)
			}
		}
		if got := lost(t, before, after, after); len(got) > 0 {
			t.Errorf("the corrected text itself loses %+v", got)
		}
		if got := lost(t, after, after, final); len(got) > 0 {
			t.Errorf("no correction was made, yet %+v", got)
		}
	})
}

package measure

import (
	"slices"
	"strings"
	"testing"

	"baton/contracts"
)

func relay(t *testing.T, final string) []File {
	files := []File{
		write(t, "draft.txt", "[00:00:00.000 --> 00:00:02.000] I asked cloud to help\r\n[00:00:02.000 --> 00:00:04.000] 再加一些低落的画面\r\n"),
		write(t, "proofread.txt", "\ufeffI asked Claude to help 再加一些 B-roll 的画面\n"),
		write(t, "cut.srt", final),
	}
	files[1].Label, files[2].Label = "stage.proofread.text", "stage.edit.subtitles"
	return files
}

const uncorrected = `1
00:00:00,000 --> 00:00:02,000
I asked <i>cloud</i>
to help 再加一些低

2
00:00:02,000 --> 00:00:02,000
落的画面
`

func TestLostEditsNameTheWordsAndBothStages(t *testing.T) {
	want := []contracts.Finding{
		{
			Message: `stage.edit.subtitles says "cloud" where stage.proofread.text corrected it to "Claude": "I asked Claude to help 再加"`,
			File:    "stage.edit.subtitles", Line: 3, Kind: "lost_edit", Expected: "Claude", Actual: "cloud",
		},
		{
			Message: `stage.edit.subtitles says "低落" where stage.proofread.text corrected it to "B-roll": "再加一些 B-roll 的画面"`,
			File:    "stage.edit.subtitles", Line: 4, Kind: "lost_edit", Expected: "B-roll", Actual: "低落",
		},
	}
	if got := take[[]contracts.Finding](t, "lost_edits", relay(t, uncorrected)...); !slices.Equal(got, want) {
		t.Errorf("got %#v", got)
	}
}

func TestNoLossIsAnEmptyList(t *testing.T) {
	final := strings.NewReplacer("cloud", "Claude", "低", "B-", "落", "roll").Replace(uncorrected)
	if got := take[[]contracts.Finding](t, "lost_edits", relay(t, final)...); got == nil || len(got) != 0 {
		t.Errorf("got %#v", got)
	}
}

func TestRememberedFindingsKeepTheCallersLabels(t *testing.T) {
	meter, files := NewMeter(scanner{}, nil), relay(t, uncorrected)
	for _, files[2].Label = range []string{"stage.one.text", "stage.two.text"} {
		if value, err := meter.Take(t.Context(), "lost_edits", files, nil); err != nil || !strings.Contains(string(value), files[2].Label) {
			t.Errorf("got %s, %v", value, err)
		}
	}
}

func TestLostEditsOfWhatIsNoTranscript(t *testing.T) {
	refuses(t, "is not SRT", "lost_edits", relay(t, "a title\n"+uncorrected)...)
	refuses(t, "line 1: is not UTF-8", "lost_edits", relay(t, "\x00\x00\x00 ftypisom")...)
	refuses(t, "past the limit of 16 MiB", "lost_edits", relay(t, strings.Repeat("a", maxTranscript+1))...)
}

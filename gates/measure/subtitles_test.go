package measure

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

const cleanSRT = `1
00:00:01,000 --> 00:00:03,000
Café 👩‍👩‍👧 time
x < y

2
00:00:02,500 --> 00:00:03,500
我们用 B-roll

3
00:00:05,000 --> 00:00:06,000
42

`

const sameVTT = `WEBVTT - a title
Kind: captions

STYLE
::cue { color: red }

NOTE a remark
on two lines

intro
00:01.000 --> 00:03.000 align:left
<v Ann>Café 👩‍👩‍👧 <00:01.500><c.red>time</c>
x &lt; y

00:00:02.500 --> 00:00:03.500
` + " " + `
<ruby>我<rt>wo</rt></ruby>们用 B-roll

00:05.000 --> 00:06.000
42
`

const sameASS = `[Script Info]
Title: a title

[V4+ Styles]
Format: Name, Fontname
Style: Default,Arial

[Events]
Format: Layer, Start, End, Style, Text
Comment: 0,0:00:00.00,0:00:09.00,Default,not shown
Dialogue: 0,0:00:01.00,0:00:03.00,Default,{\pos(1,2)\i1}Café 👩‍👩‍👧\htime{a remark}\Nx < y
Dialogue: 0,0:00:02.50,0:00:03.50,Default,{\k20}我们用 B-roll
Dialogue: 0,0:00:02.50,0:00:03.50,Default,{\p1}m 0 0 l 9 9{\p0}
Dialogue: 0,0:00:05.00,0:00:06.00,Default,42
`

func TestSubtitlesAsPeopleSaveThem(t *testing.T) {
	want := Subtitles{
		Cues:   []Cue{{1, 3, "Café 👩‍👩‍👧 time\nx < y", 6}, {2.5, 3.5, "我们用 B-roll", 9}, {5, 6, "42", 2}},
		MaxCPS: 9, MeanCPS: 23.0 / 4, Overlaps: 1, LongestLine: 9,
	}
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(cleanSRT)
	edit := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(cleanSRT) }
	for name, content := range map[string]string{
		"clean":                    cleanSRT,
		"WebVTT":                   sameVTT,
		"ASS":                      sameASS,
		"byte-order mark":          "\ufeff" + cleanSRT,
		"UTF-16":                   utf16,
		"CRLF":                     edit("\n", "\r\n"),
		"CR":                       edit("\n", "\r"),
		"CR CR LF":                 edit("\n", "\r\r\n"),
		"no last blank line":       strings.TrimSpace(cleanSRT),
		"no blank lines":           edit("\n\n", "\n"),
		"more blank lines":         "\n" + edit("\n\n", "\n \n\n"),
		"no numbers":               edit("1\n0", "0", "\n2\n", "\n", "\n3\n", "\n"),
		"points and short hours":   edit(",", ".", "00:00:0", "0:00:0"),
		"markup":                   edit("time", `{\an8}<I><font color="red">time</font></I>`),
		"a zero-length, empty cue": cleanSRT + "4\n00:00:07,000 --> 00:00:07,000\n<i> </i>\n",
	} {
		if got := take[Subtitles](t, "subtitles", write(t, "s", content)); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestSubtitlesThatCannotBeJudged(t *testing.T) {
	edit := func(from, to string) string { return strings.Replace(cleanSRT, from, to, 1) }
	for _, tc := range [][2]string{
		{edit("06,000", "05,000"), `line 11: the cue "42" has zero length`},
		{edit("06,000", "04,000"), "line 11: the cue \"42\" ends before it starts"},
		{edit("02,500 -->", "02,500 ->"), "line 7: cannot read the times"},
		{edit("00:00:06,000\n42", ""), "line 11: cannot read the times"},
		{edit("00:00:02,500 --> 00:00:03,500\n", ""), "line 6: cue 2 has no times"},
		{cleanSRT + "4\n", "line 14: cue 4 has no times"},
		{edit("é", "\xe9"), "line 3: is not UTF-8"},
		{sameVTT + "\nstray words\n", `line 22: "stray words" belongs to no cue`},
		{sameASS + "second line\n", "line 15: \"second line\" is not an event"},
		{sameASS + "Dialogue: 0,0:00", "line 15: the Dialogue has 2 fields"},
		{"", "has no cue"},
		{"WEBVTT\n\n", "has no cue"},
		{"just a transcript\n", "is not SRT, WebVTT or ASS"},
	} {
		refuses(t, tc[1], "subtitles", write(t, "s.srt", tc[0]))
	}
}

func TestSpeedAtALimitIsExact(t *testing.T) {
	got := take[Subtitles](t, "subtitles", write(t, "s.srt", "00:00:00,100 --> 00:00:02,100\n"+strings.Repeat("e\u0301\u200b", 17)))
	if got.MaxCPS != 8.5 {
		t.Errorf("got %v", got.MaxCPS)
	}
}

func FuzzSubtitles(f *testing.F) {
	for _, seed := range []string{cleanSRT, sameVTT, sameASS} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, content string) {
		got, err := measureSubtitles(strings.NewReader(content), []string{"cues"})
		if err != nil {
			return
		}
		if _, err := json.Marshal(got); err != nil || got.MeanCPS <= 0 || got.MeanCPS > got.MaxCPS {
			t.Errorf("got %+v, %v", got, err)
		}
	})
}

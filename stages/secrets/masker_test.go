package secrets

import (
	"bytes"
	"encoding/base64"
	"errors"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	_ "baton/contracts/seeded"
)

func masking(secrets ...string) *Masker { return newMasker(spellAll(secrets), nil) }

// inWrites masks text in writes whose sizes come from next.
func inWrites(m *Masker, text string, next func() int) string {
	var out strings.Builder
	w := m.Writer(&out)
	for text != "" {
		n := min(len(text), next())
		_, _ = io.WriteString(w, text[:n])
		text = text[n:]
	}
	_ = w.Close()
	return out.String()
}

func TestSpellings(t *testing.T) {
	m := masking(`a b/"<é>'$&`)
	for _, spelling := range []string{
		`a b/"<é>'$&`, `a b/\"<é>'$&`, `a b/\"<\u00e9>'$&`, `a b/\"\u003cé\u003e'$\u0026`, `a b\/\"<é>'$&`,
		`a+b%2F%22%3C%C3%A9%3E%27%24%26`, `a%20b/%22%3C%C3%A9%3E%27%24%26`, `a%20b%2F%22%3C%C3%A9%3E'%24%26`,
		`a b/"<é>'\''$&`, `a b/"<é>'"'"'$&`, `a b/\"<é>'\$&`, "YSBiLyI8w6k+JyQm", "YSBiLyI8w6k-JyQm",
	} {
		if got := m.String("[" + spelling + "]"); got != "[***]" {
			t.Errorf("%s: got %s", spelling, got)
		}
	}
}

func TestWhatBashPrintsIsMasked(t *testing.T) {
	for _, secret := range []string{`Zq it's $x,"Zq`, "Zq'one\nZq\ttwo"} {
		printed, err := exec.Command("bash", "-xc", `printf '%q\n' "$1"; x=$1; declare -p x`, "bash", secret).CombinedOutput()
		if got := masking(secret).String(string(printed)); strings.Contains(got, "Zq") || !strings.Contains(got, mask) || err != nil {
			t.Errorf("got %s, %v", got, err)
		}
	}
}

func TestBase64InsideSomethingLonger(t *testing.T) {
	secret := strings.Repeat("0123456789abcdefg", 5)
	for _, before := range []string{"", "u:", "me:", "you:"} {
		encoded := base64.StdEncoding.EncodeToString([]byte(before + secret + "\n"))
		if before == "" {
			encoded = wrap(encoded, 76)
		}
		if got := masking(secret).String(encoded); len(got) > 14 {
			t.Errorf("after %q: got %s", before, got)
		}
	}
}

func TestOverlapsAndLines(t *testing.T) {
	m := masking("abcdef", "defghi", "{\nfirst long line\n}\n")
	for text, want := range map[string]string{
		"<abcdefghi>":                     "<***>",
		"abcde\xff\x00 abc":               "abcde\xff\x00 abc",
		"<{\nfirst long line\n}\n>":       "<***\n>",
		"<{\r\nfirst long line\r\n}>":     "<***>",
		"> {\n>   first long line\n> }\n": "> {\n>   ***\n> }\n",
	} {
		if got := inWrites(m, text, func() int { return 1 }); got != want {
			t.Errorf("%q: got %q", text, got)
		}
	}
}

func TestPrintedSecrets(t *testing.T) {
	for _, want := range []string{
		`API_KEY=***`, `+ export DB_PASSWORD='***' x`, `{"password": "***", "user": "me"}`, `{"apiKey":"***"}`, `  token: ***`,
		`{\"secret\": \"***\"}`, `aws_secret_access_key = ***`, `> Authorization: Bearer ***`, `tool --api-key=*** -v`,
		`GET /v1?key=***&q=1`, `postgres://me:***@db:5432/x`, `redis://:***@db`, `login(password='***')`, `KEY=***`,
	} {
		if got := masking().String(strings.Replace(want, mask, "s3cr@t", 1)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	if got := masking().String("password: swordfish\nhttps://abcdefghijklmnopqrstuvwx@host\n"); got != "password: ***\nhttps://***@host\n" {
		t.Errorf("got %q", got)
	}
}

func TestOrdinaryLogsAreLeftAlone(t *testing.T) {
	const log = `--- PASS: TestBase64 (0.00s)
frame=  120 fps=30 key_frames=12345 pass=1 time=00:00:04.00
{"max_tokens": 4096, "key": "episode-12", "sort_key": "created", "token": null, "password": ""}
SyntaxError: Unexpected token: identifier
KeyError: 'name'
error: invalid password: please try again
    token = get_token(user)
    if token == expected1:
test auth::token::expires2 ... ok
src/token.go:12:3: undefined: x
TOKEN_FILE=/run/token PWD=/home/me USE_TOKEN=true API_KEY=${API_KEY} key=clip-01
ssh://git@example.com:22/x http://example.com:8080/a@b http://example.com:80?to=me@example.com
Enter password: 
`
	if got := masking().String(log); got != log {
		t.Errorf("got %s", got)
	}
}

func TestPatternsMatchWithinALine(t *testing.T) {
	m := newMasker(nil, []*regexp.Regexp{regexp.MustCompile(`^id-\d+$`), regexp.MustCompile(`z*`)})
	if got := m.String("id-1\r\nan id-2\nid-3 zz"); got != "***\r\nan id-2\nid-3 ***" {
		t.Errorf("got %q", got)
	}
}

func TestLinesArePassedOnAtOnce(t *testing.T) {
	var out strings.Builder
	w := masking("hunter2", "top\nsecret").Writer(&out)
	for _, step := range [][2]string{{"a hun", ""}, {"ter2\nb", "a ***\n"}, {" 50%\r", "b 50%\r"}, {"top\n", ""}, {"hat\n", "top\nhat\n"}} {
		out.Reset()
		if _, err := io.WriteString(w, step[0]); out.String() != step[1] || err != nil {
			t.Errorf("after %q: got %q, %v", step[0], out.String(), err)
		}
	}
}

func TestWriteErrorsAreReported(t *testing.T) {
	file, err := os.Create(t.TempDir() + "/log")
	if err != nil || file.Close() != nil {
		t.Fatal(err)
	}
	w := masking().Writer(file)
	if _, err := io.WriteString(w, "line\n"); !errors.Is(err, os.ErrClosed) || !errors.Is(w.Close(), os.ErrClosed) {
		t.Errorf("got %v", err)
	}
}

func TestLongLineKeepsMemoryFlat(t *testing.T) {
	w := masking("hunter2").Writer(io.Discard).(*writer)
	chunk := bytes.Repeat([]byte("\xff\xfe 0123456789 abcdefghijklmnopqrstuvwxyz hunter2"), 20_000)
	for range 8 {
		_, _ = w.Write(chunk)
	}
	if held := cap(w.held) + cap(w.masked) + 16*cap(w.spans); held > 1<<20 {
		t.Errorf("holds %d bytes", held)
	}
}

func TestSecretsAcrossTheWindowsOfALongLine(t *testing.T) {
	m := masking("hunter2")
	for _, edge := range []int{windowBytes - overlapBytes, windowBytes} {
		for back := range 28 {
			filler := strings.Repeat(".", edge-back)
			got := inWrites(m, filler+"hunter2 API_KEY=abcdefgh "+filler, func() int { return 5000 + back })
			if got != filler+"*** API_KEY=*** "+filler {
				t.Errorf("%d before %d: got %q", back, edge, strings.Trim(got, "."))
			}
		}
	}
}

func textOf(fragments ...string) *rapid.Generator[string] {
	return rapid.Map(rapid.SliceOf(rapid.SampledFrom(fragments)), func(parts []string) string { return strings.Join(parts, "") })
}

func TestAnySplitGivesTheSameResult(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		secrets := rapid.SliceOfN(textOf("a", "b", "\n", "=", "\xff"), 0, 3).Draw(t, "secrets")
		m := newMasker(spellAll(secrets), []*regexp.Regexp{regexp.MustCompile(`^b+|1$`)})
		text := textOf(append(secrets, "a", "b", "\n", "\r", " ", `"`, "API_KEY=", "token: ", "x://u:", "@", "pw11")...).Draw(t, "text")
		got := inWrites(m, text, func() int { return rapid.IntRange(1, 9).Draw(t, "size") })
		if want := m.String(text); got != want {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}

func TestLiteralsAgreeWithAPlainSearch(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		secrets := rapid.SliceOfN(textOf("a", "b", "\n").Filter(func(s string) bool { return s != "" }), 1, 3).Draw(t, "secrets")
		text := textOf(append(secrets, "a", "b", "\n", "-")...).Draw(t, "text")
		var want strings.Builder
		covered := -1
		for i := range len(text) {
			before := covered
			for _, s := range secrets {
				if strings.HasPrefix(text[i:], s) {
					covered = max(covered, i+len(s))
				}
			}
			if i >= covered {
				want.WriteByte(text[i])
			} else if i > before {
				want.WriteString(mask)
			}
		}
		if got := inWrites(newMasker(secrets, nil), text, func() int { return rapid.IntRange(1, 9).Draw(t, "size") }); got != want.String() {
			t.Fatalf("got %q, want %q", got, want.String())
		}
	})
}

func FuzzMasker(f *testing.F) {
	f.Add("a\nb", `x://u:p@h "token": "abcd\"" API_KEY=1234x`+"\nAuthorization: Basic a1b2\r", uint8(3))
	f.Fuzz(func(t *testing.T, secret, text string, size uint8) {
		m := masking(secret)
		text += secret + text
		whole := m.String(text)
		if split := inWrites(m, text, func() int { return int(size) + 1 }); split != whole {
			t.Fatalf("%q in one write, %q in many", whole, split)
		}
		if secret != "" && !strings.Contains(secret, "*") && strings.Contains(whole, secret) {
			t.Fatalf("%q shows the secret", whole)
		}
	})
}

// BenchmarkWriter masks 1 GiB with -benchtime=32768x.
func BenchmarkWriter(b *testing.B) {
	var secrets []string
	for _, prefix := range strings.Fields("sk- ghp_ xoxb- AKIA hf_ AIza glpat- npm_ pypi- dop_") {
		secrets = append(secrets, prefix+"4fT9/qLm2+Zx8Vb7Nc6Rd5Ws")
	}
	for name, line := range map[string]string{
		"log":      "2026-03-01T12:00:01Z INFO worker finished segment 41 of the recording in 12 ms, path=out/part41.mp4\n",
		"ffmpeg":   "frame= 1200 fps=240 q=28.0 size=    2048kB time=00:00:40.00 bitrate= 419.4kbits/s speed=8.01x\r",
		"one line": "\xff\xfe\x00 bytes that are not text and never end a line ",
	} {
		b.Run(name, func(b *testing.B) {
			chunk := bytes.Repeat([]byte(line), 1<<10)[:32<<10]
			w := masking(secrets...).Writer(io.Discard)
			b.SetBytes(int64(len(chunk)))
			for b.Loop() {
				_, _ = w.Write(chunk)
			}
		})
	}
}

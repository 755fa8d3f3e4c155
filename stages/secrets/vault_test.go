package secrets

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func open(t *testing.T, dotenv string, opts Options) (*Vault, error) {
	t.Helper()
	opts.Dir = t.TempDir()
	if err := os.WriteFile(filepath.Join(opts.Dir, ".env"), []byte(dotenv), 0o600); err != nil {
		t.Fatal(err)
	}
	return Open(opts)
}

func TestLooksSecret(t *testing.T) {
	for want, names := range map[bool]string{
		true: "API_KEY apiKey APIKey APIKEY x-api-key GITHUB_TOKEN DB_PASSWORD PGPASSWORD MYSQL_PWD DB_PASS token KEY OPENAI_KEY " +
			"AWS_SECRET_ACCESS_KEY SECRET_KEY_BASE STRIPE_KEY_2 clientSecret GH_TOKEN_WORK GITHUB_PAT Authorization BATON_VAR_api_key",
		false: "KEYBOARD MONKEY PWD OLDPWD PATH max_tokens key_frames sort_key chromaKey PUBLIC_KEY TOKEN_FILE token_count " +
			"eos_token TOKENIZERS_PARALLELISM SSH_AUTH_SOCK AUTHOR two_pass pass_env bypass secretary AWS_ACCESS_KEY_ID _",
	} {
		for name := range strings.FieldsSeq(names) {
			if LooksSecret(name) != want {
				t.Errorf("LooksSecret(%q) is not %v", name, want)
			}
		}
	}
}

func TestEnvironment(t *testing.T) {
	v, err := open(t, "ONE=from-file\nTWO=from-file\nAWS_SECRET=from-file\nUNDECLARED=x\n", Options{
		Secrets: []string{"ONE", "TWO", "AWS_SECRET", "ABSENT"},
		Environ: []string{"PATH=/bin", "LC_ALL=C", "TZ=UTC", "OTHER=1", "NAMED=a=b", "AWS_REGION=eu", "AWS_SECRET=s", "ONE=exported", "TWO="},
	})
	if err != nil {
		t.Fatal(err)
	}
	got, err := v.Environment(map[string]string{"TZ": "Asia/Taipei"}, []string{"AWS_*", "NAMED", "UNDECLARED"}, []string{"ONE", "TWO"})
	want := []string{"AWS_REGION=eu", "LC_ALL=C", "NAMED=a=b", "ONE=exported", "PATH=/bin", "TWO=from-file", "TZ=Asia/Taipei"}
	if !slices.Equal(got, want) || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
	if _, err := v.Environment(nil, nil, []string{"ABSENT"}); err == nil || !strings.Contains(err.Error(), "ABSENT=... to "+v.dotenvPath) {
		t.Errorf("a secret that is not set: got %v", err)
	}
	if _, err := v.Environment(nil, []string{"A["}, nil); err == nil {
		t.Error("a broken glob was accepted")
	}
	if _, err := v.Environment(map[string]string{"A=B": "c"}, nil, nil); err == nil {
		t.Error("a name with = was accepted")
	}
}

func TestDotenvAsPeopleSaveIt(t *testing.T) {
	const clean = "# it's a note\nA=pa$SWORD$ # one # two\nexport B = \"x$Y \\$ \\\"q\\\"\"\n\nC='1\n${A}\\n'\nD=\"低落\\n\\\\\"\nE=a#b"
	want := []string{"A=pa$SWORD$", `B=x$Y $ "q"`, "C=1\n${A}\\n", "D=低落\n\\", "E=a#b"}
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	for _, text := range []string{clean, "\uFEFF" + clean, strings.ReplaceAll(clean, "\n", "\r\n") + "\r\n", utf16} {
		names := []string{"A", "B", "C", "D", "E"}
		v, err := open(t, text, Options{Secrets: names})
		if err != nil {
			t.Fatal(err)
		}
		if got, err := v.Environment(nil, nil, names); !slices.Equal(got, want) || err != nil {
			t.Errorf("%q: got %q, %v", text, got, err)
		}
	}
}

func TestDotenvErrorsNameTheLineAndNoValue(t *testing.T) {
	for _, line := range []string{"hunter2", "B='hunter2", "B!=hunter2", "=hunter2", `B="a"hunter2`, "B=hunter2\xe9"} {
		_, err := open(t, "A='1\n2'\n"+line, Options{})
		if err == nil || !strings.Contains(err.Error(), ".env:3:") || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: got %v", line, err)
		}
	}
	if _, err := open(t, strings.Repeat("#", maxDotenvBytes+1), Options{}); err == nil {
		t.Error("a file past the limit was accepted")
	}
}

func TestDotenvMayBeAbsentOrAFolder(t *testing.T) {
	dir := t.TempDir()
	if _, err := Open(Options{Dir: dir}); err != nil {
		t.Error(err)
	}
	if err := os.Mkdir(filepath.Join(dir, ".env"), 0o700); err != nil {
		t.Fatal(err)
	}
	if _, err := Open(Options{Dir: dir}); err != nil {
		t.Error(err)
	}
}

func TestWhatAVaultMasks(t *testing.T) {
	v, err := open(t, "PIN=overridden\nOLD_TOKEN=from-the-file\nCOLOUR=magenta\n", Options{
		Secrets: []string{"PIN"}, Hidden: []string{"hidden"},
		Environ: []string{
			"PIN=7", "MY_KEY=exported", "USE_TOKEN=1", "DB_PASSWORD=disabled",
			"DB=mysql://me:p%40ssword@db/x", "PG=postgres://postgres:postgres@db/x",
		},
	})
	if err != nil {
		t.Fatal(err)
	}
	got := v.Masker().String("7 overridden from-the-file hidden exported p@ssword | magenta 1 disabled postgres")
	if want := "*** *** *** *** *** *** | magenta 1 disabled postgres"; got != want {
		t.Errorf("got %s", got)
	}
	m := v.Masker()
	if m.With(map[string]string{"MODE": "thorough", "A_KEY": "exported"}) != m {
		t.Error("With made a new masker for nothing")
	}
	if got := m.With(map[string]string{"A_KEY": "thorough"}).String("thorough hidden") + m.String(" thorough"); got != "*** *** thorough" {
		t.Errorf("got %s", got)
	}
}

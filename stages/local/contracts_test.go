package local_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"baton/contracts"
	"baton/stages"
	"baton/stages/local"
	"baton/stages/script"
)

// writeLarge makes a sparse file just past the size up to which inputs are copied.
func (f *fixture) writeLarge(name string) string {
	path := f.write(name, "needle\n")
	must(f.t, os.Truncate(path, 64<<20+1))
	return path
}

func TestOutputBreaches(t *testing.T) {
	f := setUp(t)
	file, folder := stages.Output{Name: "o", At: "o.json"}, stages.Output{Name: "o", At: "o", Folder: true}
	f.write("schema.json", `{"type": "object", "required": ["id"]}`)
	schema := f.file("schema.json", "")
	strictFile, strictFolder := file, folder
	strictFile.Schema, strictFolder.Schema = &schema, &schema
	for _, test := range []struct {
		script string
		output stages.Output
		kind   contracts.BreachKind
		phrase string
	}{
		{"touch a O.JSON", file, contracts.OutputMissing, "It did leave O.JSON, a"},
		{"mkdir o.json", file, contracts.OutputMissing, `dir = "o.json"`},
		{"rmdir o; echo >o", folder, contracts.OutputMissing, `file = "o"`},
		{"mkfifo o.json", file, contracts.OutputMissing, "o.json is a FIFO"},
		{"ln -s nowhere o/x", folder, contracts.OutputMissing, "o/x is a link to nowhere"},
		{"touch o.json", file, contracts.OutputEmpty, "allow_empty"},
		{"mkdir o/sub", folder, contracts.OutputEmpty, "allow_empty"},
		{`printf '{\n"a": }' >o.json`, file, contracts.OutputMalformed, "o.json:2"},
		{"echo {} >o.json", strictFile, contracts.OutputMalformed, "schema.json"},
		{`echo '{"id": 1}' >o/a.json; echo {} >o/b.json`, strictFolder, contracts.OutputMalformed, "o/b.json"},
		{"echo >o/a.txt", strictFolder, contracts.OutputMalformed, "holds no JSON"},
	} {
		outputs := []stages.Output{{Name: "good", At: "good"}, test.output}
		f.wantBreach(stages.Attempt{Command: shell("echo >good; " + test.script), Outputs: outputs}, test.kind, "stage.edit", test.phrase)
	}
	if stored, _ := os.ReadDir(f.Store.Dir() + "/results"); len(stored) > 0 {
		t.Errorf("stored %v", stored)
	}
	f.succeed(stages.Attempt{Command: shell(`echo '{"id": 1}' >o.json`), Outputs: []stages.Output{strictFile}})
}

func TestOutputsThatLeanOnOtherFiles(t *testing.T) {
	f := setUp(t)
	precious := f.write("data/x", "mine")
	result := f.succeed(stages.Attempt{
		Command: shell(`printf one >a; ln -s a b; printf two >d/inner; rmdir away; ln -s "$DATA" away`),
		Env:     map[string]string{"DATA": f.ProjectDir + "/data"},
		Outputs: []stages.Output{{Name: "a", At: "a"}, {Name: "b", At: "b"}, {Name: "inner", At: "d/inner"}, {Name: "d", At: "d", Folder: true}, {Name: "x", At: "away/x"}},
	})
	outputs := result.Outputs
	got := []string{read(t, outputs["b"].Path), read(t, outputs["inner"].Path), read(t, outputs["d"].Path+"/inner"), read(t, outputs["x"].Path), read(t, precious)}
	if !slices.Equal(got, []string{"one", "two", "two", "mine", "mine"}) {
		t.Errorf("got %q", got)
	}
}

func TestChangedInputs(t *testing.T) {
	f := setUp(t)
	source := f.write("d/a", "old")
	attempt := func(script string) stages.Attempt {
		return stages.Attempt{Command: shell("cat in/d/a; " + script), Inputs: f.input("d", "in/d"), Env: map[string]string{"SOURCE": source}}
	}
	for script, deed := range map[string]string{
		"printf new >in/d/a": "changed in/d/a",
		"touch -r in/d/a t; printf new >in/d/a; touch -r t in/d/a": "changed in/d/a",
		"rm in/d/a":                "removed in/d/a",
		"rm -r in":                 "removed in/d,",
		"cp in/d/a t; mv t in/d/a": "replaced in/d/a",
		"mkfifo t; mv -f t in/d/a": "replaced in/d/a",
	} {
		f.wantBreach(attempt(script), contracts.InputChanged, deed)
	}
	f.succeed(attempt(`touch in/d/a in/d/index "$SOURCE"; chmod +x in/d/a`))
	if result := f.run(attempt("rm in/d/a; exit 4")); result.Ending != stages.Crashed || len(result.Breaches) != 1 || read(t, source) != "old" {
		t.Errorf("got %+v", result)
	}
	f.wantBreach(attempt(`printf new >"$SOURCE"`), contracts.SourceChanged, "d changed while stage.edit ran")

	stale := attempt(`echo ran >"$SOURCE"`)
	f.write("d/a", "two")
	if f.wantBreach(stale, contracts.SourceChanged, "just before"); read(t, source) != "two" {
		t.Error("the command ran on content that its key does not name")
	}
	tracked := stages.Attempt{Command: shell(`printf x >>"$SOURCE"`), Env: stale.Env, Files: []stages.File{f.file("d/a", "")}}
	f.succeed(tracked)
}

func TestLargeInputsAreSharedAndStayCached(t *testing.T) {
	f := setUp(t)
	large := f.writeLarge("d/large")
	f.write("d/small", "x")
	result := f.succeed(stages.Attempt{Inputs: f.input("d", "in/d"), Command: shell("find in/d -type f | sort; grep -rl needle in/d")})
	if result.Stdout != "in/d/large\nin/d/small\nin/d/large\n" || !f.cache.Knows(large) {
		t.Errorf("got %q; cached: %v", result.Stdout, f.cache.Knows(large))
	}
	single := stages.Attempt{Inputs: f.input("d/large", "in/large"), Command: shell("head -c 6 in/large")}
	if result := f.succeed(single); result.Stdout != "needle" || !f.cache.Knows(large) {
		t.Errorf("got %q; cached: %v", result.Stdout, f.cache.Knows(large))
	}
	swap := shell(`head -c 1 in/d/large; rm -r in/d; ln -s "$DATA" in/d`)
	f.wantBreach(stages.Attempt{Inputs: f.input("d", "in/d"), Command: swap, Env: map[string]string{"DATA": f.ProjectDir + "/d"}}, contracts.InputChanged)
	if read(t, f.ProjectDir+"/d/small") != "x" {
		t.Error("taking the folder down reached the source")
	}
	single.Command = shell("head -c 1 in/large; echo >>in/large")
	if result := f.run(single); result.Ending != stages.Breached {
		t.Errorf("a write to a large input gave %+v", result)
	}
}

func TestProjectFiles(t *testing.T) {
	f := setUp(t)
	for _, name := range []string{"run.sh", "Makefile", "lib/a.py", "lib/b.py", "lib-x.py", "conf/c.toml", "out/result.txt", "mixed/result.txt", "mixed/keep.txt",
		"in/a.txt", "previous/a.txt", ".env", ".git/HEAD", ".venv/bin/x.py", ".baton/x.py", "cafe\u0301.txt", "../shared/s.sh"} {
		f.write(name, "x")
	}
	find := func(words, uses []string) (string, error) {
		patterns := slices.DeleteFunc(slices.Clone(words), func(word string) bool { return !strings.ContainsAny(word, "*[{") })
		files, err := local.ProjectFiles(t.Context(), f.Store, f.ProjectDir, f.Tools, script.Command{Words: words, Patterns: patterns}, uses, []string{"out/result.txt", "mixed/result.txt"})
		var names []string
		for _, file := range files {
			names = append(names, file.At+strings.Repeat("(tracked)", strings.Count(file.Origin, f.ProjectDir)))
		}
		return strings.Join(names, " "), err
	}
	for _, test := range []struct{ words, uses, want string }{
		{"bash ./run.sh run.sh Makefile lib none.txt", "", "run.sh"},
		{"lib/a.py lib/ lib-x.py", "", "lib lib-x.py"},
		{"--config=conf/c.toml", "Makefile", "Makefile conf/c.toml"},
		{"lib/*.py s/[a/b/ /**/", "", "lib/a.py lib/b.py"},
		{"", "**/*.py", "lib-x.py lib/a.py lib/b.py"},
		{"", "lib lib/*.py", "lib"},
		{"out/ out/result.txt mixed/", "", "mixed/keep.txt"},
		{". ./ .. ../ / in/a.txt previous/ .env ./.env .git .git/HEAD .venv/bin/x.py .baton/x.py", "", ""},
		{"/dev/null /proc/self/status /bin/sh " + f.ProjectDir + " /usr " + f.ProjectDir + "/.env", "", ""},
		{f.ProjectDir + "/run.sh", "", "(tracked)"},
		{f.ProjectDir + "/lib", "", "(tracked)"},
		{"*.py ./*.sh", "", ""},
		{"{run,none}.sh", "", "run.sh"},
		{"caf\u00e9.txt", "", "caf\u00e9.txt"},
		{"../shared/s.sh ../project/run.sh", "", "../shared/s.sh run.sh"},
	} {
		if got, err := find(strings.Fields(test.words), strings.Fields(test.uses)); err != nil || got != test.want {
			t.Errorf("%+v: got %q, %v", test, got, err)
		}
	}
	for uses, want := range map[string]string{"*.rb": "matches no file", ".env": "secrets", ".": `"**"`, "[a": "not a valid glob"} {
		if _, err := find(nil, []string{uses}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", uses, err)
		}
	}
}

func TestFilesAboveTheProjectAndOddNames(t *testing.T) {
	f := setUp(t)
	const odd = `-低落 '";$(x) [a].txt`
	f.write("../shared/s.sh", "#!/bin/sh\ncat -- \"$@\"")
	f.write(odd, "odd")
	f.write("a.txt", "a")
	argv := []string{"../shared/s.sh", odd, "in/a.txt"}
	files, err := local.ProjectFiles(t.Context(), f.Store, f.ProjectDir, f.Tools, script.Command{Words: argv}, nil, nil)
	must(t, err)
	attempt := stages.Attempt{Files: files, Inputs: f.input("a.txt", "in/a.txt")}
	attempt.Command.Argv = argv
	if got := f.succeed(attempt).Stdout; got != "odda" {
		t.Errorf("got %q", got)
	}
}

package local_test

import (
	"testing"

	"baton/stages"
	"baton/stages/script"
)

func TestUnequipped(t *testing.T) {
	f := setUp(t)
	for _, name := range []string{"checks/rules.py", "checks/lib.sh", "README.md", "Makefile", "go.mod", "internal/lib/l.go", "a.csv"} {
		f.write(name, "")
	}
	f.write("checks/c.sh", ". checks/lib.sh")
	for text, want := range map[string]bool{
		"bash -e checks/c.sh": true,
		"bash checks/typo.sh": true,
		"./typo":              true,
		"cat *.csv":           true,
		`python3() { echo "can't open file '$PWD/$2': [Errno 2] No such file or directory"; }; python3 -u typo.py`: true,
		`echo "No module named 'rules'"`:                                             true,
		`echo "FileNotFoundError: [Errno 2] No such file or directory: 'README.md'"`: true,
		`echo "No targets specified and no makefile found"`:                          true,
		`echo "package example.com/x/internal/lib is not in std"`:                    true,
		`echo "README.md: line too long"`:                                            false,
		`echo "README.md:3: logo.png: No such file or directory"`:                    false,
		`echo "No module named 'numpy'"`:                                             false,
		"cat in/site/index.html":                                                     false,
		"bash in/site/run.sh":                                                        false,
		`echo "Error: ENOENT: no such file or directory, open 'README.md'"`:          true,
		"cat site/app.js":                                                            false,
		"mkdir site; cd site; cat README.md":                                         false,
		"make() { return 2; }; make":                                                 false,
	} {
		template, _ := script.Compile([]script.Piece{{Text: text + "; exit 1"}})
		command, err := template.Bind(nil)
		must(t, err)
		result := f.run(stages.Attempt{Command: command, Files: []stages.File{f.file("checks/c.sh", "checks/c.sh")}})
		if result.Unequipped != want {
			t.Errorf("%s: got %+v", text, result)
		}
	}
}

package script

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// failer is what testing.T and rapid.T share.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

// pieces reads a script in which each § is a hole of the given shape.
func pieces(source string, shape Shape) []Piece {
	var all []Piece
	for i, text := range strings.Split(source, "§") {
		if i > 0 {
			all = append(all, Piece{Hole: true, Shape: shape})
		}
		all = append(all, Piece{Text: text})
	}
	return all
}

func str(s string) Value         { return Value{Shape: String, Words: []string{s}} }
func list(words ...string) Value { return Value{Shape: List, Words: words} }

func compile(t failer, source string) *Template {
	t.Helper()
	template, problems := Compile(pieces(source, Unknown))
	if len(problems) > 0 {
		t.Fatalf("%s\nwas refused: %+v", source, problems)
	}
	return template
}

func bind(t failer, source string, values ...Value) Command {
	t.Helper()
	command, err := compile(t, source).Bind(values)
	if err != nil {
		t.Fatalf("%s\nwas refused with %q: %v", source, values, err)
	}
	return command
}

// run executes a command in dir, and returns all that it printed.
func run(dir string, command Command) (string, error) {
	argv, err := command.Invocation(func(content []byte) (string, error) {
		path := filepath.Join(dir, "it's long.sh")
		return path, os.WriteFile(path, content, 0o600)
	})
	if err != nil {
		return "", err
	}
	process := exec.Command(argv[0], argv[1:]...)
	process.Dir = dir
	process.Env = []string{"PATH=" + os.Getenv("PATH"), "LC_ALL=C"}
	printed, err := process.CombinedOutput()
	return string(printed), err
}

package script

import (
	"fmt"
	"strconv"
)

// maxArgumentBytes is Linux's limit on one argument, its closing NUL included.
const maxArgumentBytes = 128 << 10

// Fields is a canonical form of the command, for the key: commands that differ have different fields.
func (c Command) Fields() []string {
	if len(c.Argv) > 0 {
		return append([]string{"argv"}, c.Argv...)
	}
	fields := []string{"script", c.Script}
	for _, value := range c.Values {
		count := "word" // a string and a number that are spelled alike run alike
		if value.Shape == List {
			count = strconv.Itoa(len(value.Words))
		}
		fields = append(append(fields, count), value.Words...)
	}
	return fields
}

// Invocation is what to execute. It calls scriptFile, which must save content and say where, only when
// the script and its values are too big for one argument.
func (c Command) Invocation(scriptFile func(content []byte) (path string, err error)) (argv []string, err error) {
	if len(c.Argv) > 0 {
		return c.Argv, nil
	}
	if c.Script == "" {
		return nil, emptyCommand.at(-1, 0)
	}
	code := append(c.assignments(), c.Script...)
	if len(code) >= maxArgumentBytes {
		path, err := scriptFile(code)
		if err != nil {
			return nil, fmt.Errorf("saving a long script: %w", err)
		}
		// Unlike running or sourcing the file, this leaves $0 and the messages as they are for a short script.
		code = append(appendLiteral([]byte(`eval "$(<`), path), `)"`...)
	}
	return []string{"bash", "--noprofile", "--norc", "-euo", "pipefail", "-c", "--", string(code), "bash"}, nil
}

// assignments set the values' variables. They share the script's first line, so its line numbers hold.
func (c Command) assignments() []byte {
	var code []byte
	for i, value := range c.Values {
		opening, closing := "=", "; "
		if value.Shape == List {
			opening, closing = "=(", "); "
		}
		code = append(code, variableName(i)+opening...)
		for j, w := range value.Words {
			if j > 0 {
				code = append(code, ' ')
			}
			code = appendLiteral(code, w)
		}
		code = append(code, closing...)
	}
	return code
}

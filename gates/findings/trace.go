package findings

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// traceEndBytes is how much is read at each end of a long body: the failure stands at one of them.
const traceEndBytes = 32 << 10

// trace is what the body of a JUnit failure says, and where.
type trace struct {
	message, file string
	line          int
}

// stackFrame matches a frame of JavaScript, Java, .NET, Python or Go. Each form has a file and a line as its groups.
var stackFrame = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:` + strings.Join([]string{
		`at .*\) in (.+):line (\d+)`,
		`at [^(]*\((?:file://)?(.+?):(\d+)(?::\d+)?\)(?: \{)?`,
		`at (?:async )?(?:file://)?(.+?):(\d+):\d+`,
		`❯ (?:\S+ )??(\S+?):(\d+):\d+`,
		`File "(.+)", line (\d+).*`,
		`(\S+\.go):(\d+)(?: \+0x[0-9a-f]+)?`,
	}, "|") + `)$`)
})

// parseTrace takes the frames out of a failure's body, since their line numbers move with every edit.
// The place is the first frame in the test's own class, or else the first that is not in a library.
func parseTrace(body, class string) trace {
	if len(body) > 2*traceEndBytes {
		body = body[:traceEndBytes] + "\n" + body[len(body)-traceEndBytes:]
	}
	var t trace
	var said, explained []string
	inClass := false
	for line := range strings.Lines(body) {
		line = strings.TrimSpace(line[:min(len(line), lineBytes)])
		file, number, text := splitFrame(line)
		ownClass := class != "" && strings.Contains(line, class+".") && strings.HasPrefix(line, "at ")
		if file != "" && !isLibrary(file) && (t.file == "" || ownClass && !inClass) {
			t.file, t.line, inClass = file, number, ownClass
		}
		if rest, ok := strings.CutPrefix(line, "E   "); ok { // pytest's explanation, amid quoted source
			explained = append(explained, strings.TrimSpace(rest))
		} else if !isFraming(text) {
			said = append(said, text)
		}
	}
	if len(explained) > 0 {
		said = explained
	}
	t.message = strings.Join(said, "\n")
	return t
}

// splitFrame gives the place that a line names, if any, and what else it says.
func splitFrame(line string) (file string, number int, text string) {
	if groups := stackFrame().FindStringSubmatch(line); groups != nil {
		i := 1 + slices.IndexFunc(groups[1:], func(group string) bool { return group != "" })
		number, _ = strconv.Atoi(groups[i+1])
		return groups[i], number, ""
	}
	if strings.HasPrefix(line, "at ") && strings.HasSuffix(line, ")") { // a frame with no source
		return "", 0, ""
	}
	if at, ok := locate([]byte(line)); ok {
		return string(at.file), at.line, string(at.message)
	}
	return "", 0, line
}

func isLibrary(file string) bool {
	return strings.HasPrefix(file, "node:") || strings.HasPrefix(file, "<") || slices.ContainsFunc(
		[]string{"node_modules/", "site-packages/", "dist-packages/", "/lib/python", "/src/runtime/", "/src/testing/"},
		func(folder string) bool { return strings.Contains(file, folder) })
}

// isFraming reports whether a line is blank or one of those that go test puts around a test's output.
func isFraming(line string) bool {
	return line == "" || strings.HasPrefix(line, "=== ") || strings.HasPrefix(line, "--- FAIL: ") ||
		strings.HasPrefix(line, "--- PASS: ") || strings.HasPrefix(line, "--- SKIP: ")
}

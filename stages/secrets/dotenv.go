package secrets

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"strings"
	"syscall"

	"github.com/joho/godotenv"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxDotenvBytes = 256 << 10

// readDotenv reads a .env file. A folder of that name is a Python environment, and counts as none.
func readDotenv(path string) (map[string]string, error) {
	data, err := readText(path)
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.EISDIR):
		return nil, nil
	case err != nil:
		return nil, err
	case len(data) > maxDotenvBytes:
		return nil, fmt.Errorf("%s is larger than the limit of 256 KiB: keep a large secret in a file of its own", path)
	}
	lines := strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data)), "\n")
	for i, line := range lines {
		if strings.ContainsAny(line, "\uFFFD"+standIns) {
			return nil, fmt.Errorf("%s:%d: this line is not UTF-8 text: save the file as UTF-8", path, i+1)
		}
	}
	values := map[string]string{}
	// godotenv's errors quote the file and name no line, so it is given one entry at a time.
	for first := 0; first < len(lines); {
		entry, count := parseEntry(lines[first:])
		if count == 0 {
			return nil, fmt.Errorf("%s:%d: this line is not NAME=value, or its quote is not closed: "+
				"use letters, digits and _ in the name, and single quotes around an unusual value", path, first+1)
		}
		maps.Copy(values, entry)
		first += count
	}
	return values, nil
}

func readText(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(unicode.UTF8.NewDecoder())), maxDotenvBytes+1))
}

// standIns take the place of $, \ and " where godotenv would lose them: it expands $NAME, even when
// there is no such name, and misreads an escape before the closing quote.
const standIns = "\x00\x01\x02"

// parseEntry parses the entry that starts at the first line, and says how many lines it took: none if it is wrong.
func parseEntry(lines []string) (entry map[string]string, count int) {
	if line := strings.TrimSpace(lines[0]); line == "" || line[0] == '#' {
		return nil, 1
	}
	at := strings.IndexAny(lines[0], "=:") + 1
	name, value := lines[0][:at], lines[0][at:]
	count = 1
	switch quote := (strings.TrimSpace(value) + " ")[:1]; quote {
	case `"`, `'`:
		protect := strings.NewReplacer()
		if quote == `"` {
			protect = strings.NewReplacer(`\\`, "\x01", `\"`, "\x02")
		}
		parts := []string{protect.Replace(value)}
		for quotes := strings.Count(parts[0], quote); quotes < 2 && count < len(lines); count++ {
			parts = append(parts, protect.Replace(lines[count]))
			quotes += strings.Count(parts[count], quote)
		}
		value = strings.Join(parts, "\n")
	default:
		value, _, _ = strings.Cut(value, " #") // godotenv cuts at the last
	}
	entry, err := godotenv.Unmarshal(name + strings.ReplaceAll(value, "$", "\x00") + "\n")
	if _, nameless := entry[""]; err != nil || nameless || len(entry) == 0 {
		return nil, 0
	}
	for name, value := range entry {
		entry[name] = strings.NewReplacer("\x00", "$", "\x01", `\`, "\x02", `"`).Replace(value)
	}
	return entry, count
}

package findings

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"baton/contracts"
)

// reportBytes bounds a report, which unlike a log is held in memory.
const reportBytes = 64 << 20

const acceptedForms = `write JUnit XML, SARIF 2.1, or JSON: an array of strings or of objects with "message" ` +
	`(and "file", "line", "kind", "expected", "actual"), or an object with such a "findings" array`

// FromReport reads the JUnit XML, SARIF 2.1 or JSON report that a check wrote, telling them apart by content.
func FromReport(r io.Reader) ([]contracts.Finding, error) {
	report, err := io.ReadAll(io.LimitReader(decoded(r), reportBytes+1))
	if err != nil {
		return nil, fmt.Errorf("reading the report: %w", err)
	}
	if len(report) > reportBytes {
		return nil, fmt.Errorf("the report is past the limit of %d MiB: leave passing tests' output out of it", reportBytes>>20)
	}
	var found list
	switch content := bytes.TrimSpace(report); {
	case len(content) == 0:
		err = errors.New("it is empty")
	case content[0] == '<':
		err = readJUnit(report, &found)
	case content[0] == '[' || content[0] == '{':
		err = readJSON(report, &found)
	default:
		err = fmt.Errorf("%s: %.20q is neither XML nor JSON", place(report, bytes.IndexByte(report, content[0])), content)
	}
	if err != nil {
		return nil, fmt.Errorf("the report cannot be read: %w; %s", err, acceptedForms)
	}
	return found.findings(), nil
}

// place names the line and column of the byte at offset.
func place(report []byte, offset int) string {
	before := report[:min(max(offset, 0), len(report))]
	return fmt.Sprintf("line %d, column %d", 1+bytes.Count(before, []byte("\n")), len(before)-bytes.LastIndexByte(before, '\n'))
}

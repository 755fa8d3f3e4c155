// Package findings reads what a failed check holds against a result, from its report or from its output.
package findings

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"baton/contracts"
)

// Limit is how many findings are kept.
const Limit = 200

// FromReport reads the report that a check wrote.
func FromReport(r io.Reader) ([]contracts.Finding, error) {
	var found []contracts.Finding
	if err := json.NewDecoder(r).Decode(&found); err != nil {
		return nil, fmt.Errorf("unreadable report: %w", err)
	}
	return found[:min(len(found), Limit)], nil
}

// FromOutput reads the last lines of a check's log.
func FromOutput(r io.Reader) []contracts.Finding {
	var found []contracts.Finding
	for lines := bufio.NewScanner(r); lines.Scan(); {
		if line := strings.TrimSpace(lines.Text()); line != "" {
			found = append(found[max(0, len(found)-19):], contracts.Finding{Message: line})
		}
	}
	return found
}

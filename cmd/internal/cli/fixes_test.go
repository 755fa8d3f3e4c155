package cli

import (
	"slices"
	"testing"
)

func TestNamesStayTextInASpreadsheet(t *testing.T) {
	rows := fixRows([]fixRecord{{Pipeline: "=1+1", Gate: "-x", Check: "\t@a", Fix: "a-b"}})
	if got, want := rows[1][:4], []string{"'=1+1", "'-x", "'\t@a", "a-b"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

//go:build !linux

package readaudit

import (
	"os"

	"baton/contracts"
)

// Auditor observes nothing here: this system tells an ordinary user of no openings.
type Auditor struct{}

// New returns an auditor.
func New() *Auditor { return &Auditor{} }

// SlowToClose returns no files.
func (*Auditor) SlowToClose() []*os.File { return nil }

// Close does nothing.
func (*Auditor) Close() {}

// Watch is the audit of one file or folder.
type Watch struct{}

// Watch starts an audit.
func (*Auditor) Watch([]File) *Watch { return &Watch{} }

// Finish ends the audit.
func (*Watch) Finish() contracts.Reading { return contracts.NotObserved }

// Package readaudit tells whether a command opened the files that were laid out for it.
// It says Read or Unread only when it is sure, and NotObserved otherwise.
package readaudit

import "baton/contracts"

// Way is how a file was laid out, which decides how its opening can be seen.
type Way int

// The ways.
const (
	// Copied is a file that has no other name.
	Copied Way = iota
	// InFolder is a copy or a hard link in a private folder. An opening counts only if it is by this name.
	InFolder
	// Linked is a private symbolic link to a file that others may open too.
	Linked
)

// File is a file to watch.
type File struct {
	Path string
	Way  Way
}

// Any is the reading of a whole that counts as opened when one of its parts is.
func Any(parts []contracts.Reading) contracts.Reading {
	return combine(parts, contracts.Read, contracts.Unread)
}

// Each is the reading of a whole that counts as opened when all of its parts are.
func Each(parts []contracts.Reading) contracts.Reading {
	return combine(parts, contracts.Unread, contracts.Read)
}

// combine gives decisive if any part is that, and unanimous if there are parts and all are that.
func combine(parts []contracts.Reading, decisive, unanimous contracts.Reading) contracts.Reading {
	whole := unanimous
	if len(parts) == 0 {
		whole = contracts.NotObserved
	}
	for _, part := range parts {
		if part == decisive {
			return decisive
		}
		if part != unanimous {
			whole = contracts.NotObserved
		}
	}
	return whole
}

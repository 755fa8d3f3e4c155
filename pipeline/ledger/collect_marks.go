package ledger

import (
	"strconv"

	"baton/contracts/store"
)

// A record is pinned under the name by which a run looks for it, since the run cannot know its ID before it has looked.

// KeyMark stands for the latest attempt with a key, in hexadecimal.
func KeyMark(key string) store.Mark { return store.MarkOf("key", key) }

// FoundMark says that an attempt made for a round was looked for again.
func FoundMark(key string) store.Mark { return store.MarkOf("found", key) }

// CaseMark stands for the latest case with an identity.
func CaseMark(identity string) store.Mark { return store.MarkOf("case", identity) }

// HoldsMark stands for the attempts that a case holds.
func HoldsMark(kase int64) store.Mark { return store.MarkOf("holds", strconv.FormatInt(kase, 10)) }

// VerdictMark stands for the verdict with a fingerprint.
func VerdictMark(fingerprint string) store.Mark { return store.MarkOf("verdict", fingerprint) }

// QuestionMark stands for the question with a key, and its answer.
func QuestionMark(key string) store.Mark { return store.MarkOf("question", key) }

// PublicationMark stands for the latest publication of a content at a path.
func PublicationMark(path, digest string) store.Mark { return store.MarkOf("publication", digest+path) }

// DigestMark stands for the cached digest of a file outside the state folder.
func DigestMark(path string) store.Mark { return store.MarkOf("digest", path) }

// MeasurementMark stands for a cached measurement.
func MeasurementMark(key string) store.Mark { return store.MarkOf("measurement", key) }

// touchDigest passes over the store's own files, whose digests stay for as long as they do.
func (l *Ledger) touchDigest(path string) {
	if !store.Within(l.store.Dir(), path) {
		l.store.Touch(DigestMark(path))
	}
}

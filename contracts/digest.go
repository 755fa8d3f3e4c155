// Package contracts names what stages hand over and the ways a promise about it can be broken.
package contracts

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"hash"

	"lukechampine.com/blake3"
)

// Digest identifies content: the BLAKE3-256 of a file's bytes, or of a manifest.
type Digest [32]byte

// Key identifies a recipe: everything that decides what an attempt gives.
// It is a type of its own so that a recipe is never mistaken for its result.
type Key Digest

// NewHash returns the hash behind every Digest.
func NewHash() hash.Hash { return blake3.New(len(Digest{}), nil) }

// DigestOf returns the digest of a file that holds data.
func DigestOf(data []byte) Digest { return blake3.Sum256(data) }

// DigestOfFields digests a sequence of strings so that no other sequence has the same digest.
func DigestOfFields(fields ...string) Digest {
	var buf []byte
	for _, field := range fields {
		buf = appendField(buf, field)
	}
	return DigestOf(buf)
}

func appendField(buf []byte, field string) []byte {
	return append(binary.AppendUvarint(buf, uint64(len(field))), field...)
}

func (d Digest) String() string { return hex.EncodeToString(d[:]) }

// Short is the prefix shown to people.
func (d Digest) Short() string { return hex.EncodeToString(d[:6]) }

// IsZero reports whether d was never set.
func (d Digest) IsZero() bool { return d == Digest{} }

// MarshalText writes d in hexadecimal.
func (d Digest) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, d[:]), nil }

// UnmarshalText reads what MarshalText wrote.
func (d *Digest) UnmarshalText(text []byte) error {
	if len(text) != hex.EncodedLen(len(d)) {
		return fmt.Errorf("%q is not a digest", text)
	}
	_, err := hex.Decode(d[:], text)
	return err
}

func (k Key) String() string { return Digest(k).String() }

// Short is the prefix shown to people.
func (k Key) Short() string { return Digest(k).Short() }

// IsZero reports whether k was never set.
func (k Key) IsZero() bool { return k == Key{} }

// MarshalText writes k in hexadecimal.
func (k Key) MarshalText() ([]byte, error) { return Digest(k).MarshalText() }

// UnmarshalText reads what MarshalText wrote.
func (k *Key) UnmarshalText(text []byte) error { return (*Digest)(k).UnmarshalText(text) }

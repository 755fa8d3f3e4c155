package contracts

import "lukechampine.com/blake3"

// Mode is the part of a file's metadata that counts as content.
type Mode string

// The modes of a manifest entry.
const (
	ModeFile       Mode = "file"
	ModeExecutable Mode = "executable"
	ModeFolder     Mode = "folder"
	// ModeLink is a relative link that stays inside its folder. Any other link stands for its target's content.
	ModeLink Mode = "link"
)

// Entry is one file, folder or link of a manifest.
type Entry struct {
	Path   string `json:"path"` // slash-separated; "." is the file or folder itself
	Mode   Mode   `json:"mode"`
	Size   int64  `json:"size,omitempty"`
	Digest Digest `json:"digest,omitzero"`
	Target string `json:"target,omitempty"` // of a link
}

// Manifest describes a file or a folder. The first entry is "."; a folder's
// entries follow in the order of a lexical walk, each folder before what it holds.
type Manifest []Entry

// IsFolder reports whether m describes a folder.
func (m Manifest) IsFolder() bool { return len(m) > 0 && m[0].Mode == ModeFolder }

// Size is the sum of the files' sizes.
func (m Manifest) Size() int64 {
	var size int64
	for _, entry := range m {
		size += entry.Size
	}
	return size
}

// Digest identifies the whole. A plain file has the digest of its bytes, as b3sum prints it.
func (m Manifest) Digest() Digest {
	if len(m) == 1 && m[0].Mode == ModeFile {
		return m[0].Digest
	}
	var listing []byte
	for _, entry := range m {
		listing = appendField(appendField(appendField(listing, entry.Path), string(entry.Mode)), entry.Target)
		listing = append(listing, entry.Digest[:]...)
	}
	// Key derivation is a separate domain, so no file's bytes can pose as a folder.
	var digest Digest
	blake3.DeriveKey(digest[:], "baton manifest 1", listing)
	return digest
}

// Content is a file or folder as it was when it was read.
type Content struct {
	Path     string   `json:"-"` // absolute; it means nothing on another machine
	Digest   Digest   `json:"digest"`
	Manifest Manifest `json:"manifest"`
}

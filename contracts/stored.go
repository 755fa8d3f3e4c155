package contracts

import "path"

// Stored names an output's content in the store, in a form that outlasts a run and a move of the project.
type Stored struct {
	Name   string `json:"name"` // the output's name
	At     string `json:"at"`   // where the command left it
	Digest Digest `json:"digest"`
	Size   int64  `json:"size"`
}

// File is the base name under which the store keeps it.
func (s Stored) File() string { return path.Base(s.At) }

package schema

import (
	"bufio"
	"errors"
	"io"
	"math"
	"os"
	"slices"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"baton/contracts/textfile"
)

// Places are looked up only for faults, by reading the file again, so that a sound file pays nothing for them.
type place struct{ line, column int }

func reread(file *os.File) io.Reader {
	return textfile.Decode(io.NewSectionReader(file, 0, math.MaxInt64))
}

// locate gives a line to each fault that has a pointer.
func locate(file *os.File, faults []fault) error {
	s := search{faults: faults}
	if !s.wants("") {
		return nil
	}
	s.dec = jsontext.NewDecoder(reread(file))
	// Faults stand before any syntax error, which is reported by itself.
	if err := s.value(); err != nil && !errors.As(err, new(*jsontext.SyntacticError)) {
		return err
	}
	places, err := placesOf(file, s.offsets)
	for i, at := range places {
		s.found[i].Line = at.line
	}
	return err
}

type search struct {
	dec     *jsontext.Decoder
	faults  []fault
	found   []*fault
	offsets []int64 // of each that was found
}

// wants reports whether a fault that is still to be found lies at or inside pointer.
func (s *search) wants(pointer jsontext.Pointer) bool {
	return slices.ContainsFunc(s.faults, func(f fault) bool { return f.pointer != nil && pointer.Contains(jsontext.Pointer(*f.pointer)) })
}

// value walks one value, and stops early once every fault is found.
func (s *search) value() error {
	depth := s.dec.StackDepth()
	if _, err := s.dec.ReadToken(); err != nil {
		return err
	}
	pointer := s.dec.StackPointer()
	for i, f := range s.faults {
		if f.pointer != nil && *f.pointer == string(pointer) {
			s.faults[i].pointer = nil
			s.found, s.offsets = append(s.found, &s.faults[i]), append(s.offsets, s.dec.InputOffset()-1)
		}
	}
	for s.dec.StackDepth() > depth && s.wants("") {
		var err error
		container, length := s.dec.StackIndex(depth + 1)
		switch next := s.dec.PeekKind(); {
		case next == ']' || next == '}' || container == '{' && length%2 == 0: // the end, or a name
			_, err = s.dec.ReadToken()
		case s.wants(pointer):
			err = s.value()
		default:
			err = s.dec.SkipValue()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// placesOf turns ascending byte offsets into places.
func placesOf(file *os.File, offsets []int64) ([]place, error) {
	var (
		places   []place
		text     = bufio.NewReader(reread(file))
		at       = place{1, 1}
		position int64
		previous byte
	)
	for _, offset := range offsets {
		for ; position < offset; position++ {
			b, err := text.ReadByte()
			switch {
			case err != nil:
				return nil, err
			case b == '\n' && previous == '\r':
			case b == '\n' || b == '\r':
				at = place{at.line + 1, 1}
			case utf8.RuneStart(b):
				at.column++
			}
			previous = b
		}
		places = append(places, at)
	}
	return places, nil
}

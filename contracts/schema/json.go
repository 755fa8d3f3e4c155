package schema

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"baton/contracts/textfile"
)

// maxValue bounds a JSON value that has to be held in memory whole.
const maxValue = 64 << 20

// list is a schema for an array whose rules never compare one item with another.
type list struct {
	item               *jsonschema.Schema
	minItems, maxItems *int
}

func asList(doc any, root *jsonschema.Schema) *list {
	keywords, _ := doc.(map[string]any)
	for keyword := range keywords {
		if !isNote(keyword) && !among(keyword, "type items minItems maxItems") {
			return nil
		}
	}
	item, ok := root.Items.(*jsonschema.Schema)
	if !ok {
		item = root.Items2020
	}
	if item == nil || keywords["type"] != "array" {
		return nil
	}
	return &list{item: item, minItems: root.MinItems, maxItems: root.MaxItems}
}

func checkSyntax(file *os.File) error {
	// Looking for a repeated name would hold all of an object's names in memory.
	dec := jsontext.NewDecoder(textfile.Decode(file), jsontext.AllowDuplicateNames(true))
	return placeInFile(file, finish(dec, dec.SkipValue()))
}

func readDocument(file *os.File) (any, error) {
	dec := jsontext.NewDecoder(textfile.Decode(file))
	doc, err := readValue(dec, maxValue)
	return doc, placeInFile(file, finish(dec, err))
}

func (s *Schema) checkJSON(file *os.File, faults *report) error {
	dec := jsontext.NewDecoder(textfile.Decode(file))
	if s.list != nil && dec.PeekKind() == '[' {
		return placeInFile(file, finish(dec, s.list.check(dec, faults)))
	}
	return placeInFile(file, s.checkValue(dec, 0, faults))
}

// checkValue checks the one value that dec holds.
func (s *Schema) checkValue(dec *jsontext.Decoder, line int, faults *report) error {
	value, err := readValue(dec, maxValue)
	if err := finish(dec, err); err != nil {
		return err
	}
	for _, v := range violations(s.root.Validate(value)) {
		faults.addAt(v, line)
	}
	return nil
}

func (l *list) check(dec *jsontext.Decoder, faults *report) error {
	if _, err := dec.ReadToken(); err != nil {
		return err
	}
	count := 0
	for ; dec.PeekKind() != ']'; count++ {
		item, err := readValue(dec, dec.InputOffset()+maxValue)
		if err != nil {
			return err
		}
		for _, v := range violations(l.item.Validate(item)) {
			v.path = append([]string{strconv.Itoa(count)}, v.path...)
			faults.addAt(v, 0)
		}
	}
	if l.minItems != nil && count < *l.minItems {
		faults.addAt(violation{keyword: "minItems", message: fmt.Sprintf("minItems: got %d, want %d", count, *l.minItems)}, 0)
	}
	if l.maxItems != nil && count > *l.maxItems {
		faults.addAt(violation{keyword: "maxItems", message: fmt.Sprintf("maxItems: got %d, want %d", count, *l.maxItems)}, 0)
	}
	_, err := dec.ReadToken()
	return err
}

func (s *Schema) checkLines(r io.Reader, faults *report) error {
	var dec jsontext.Decoder
	for line, err := range textfile.Lines(r) {
		if err != nil {
			return err
		}
		if strings.TrimSpace(line.Text) == "" {
			continue
		}
		dec.Reset(strings.NewReader(line.Text))
		err := s.checkValue(&dec, line.Number, faults)
		if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
			before := line.Text[:min(int(syntax.ByteOffset), len(line.Text))]
			err = syntaxError(syntax, place{line.Number, len([]rune(before)) + 1})
		}
		if err := faults.addIfContent(err); err != nil {
			return err
		}
	}
	return nil
}

// readValue builds the next value as the validator takes it, provided that it ends before the offset limit.
func readValue(dec *jsontext.Decoder, limit int64) (any, error) {
	token, err := dec.ReadToken()
	if err != nil {
		return nil, err
	}
	if dec.InputOffset() > limit {
		return nil, textfile.Errorf(0, "holds a value past the limit of %d MiB that a schema can be checked on at once; write it as JSON Lines", maxValue>>20)
	}
	switch token.Kind() {
	case 'n':
		return nil, nil
	case 't', 'f':
		return token.Bool(), nil
	case '"':
		return token.String(), nil
	case '0':
		return readNumber(token.String(), dec.InputOffset())
	case '[':
		items := []any{}
		for dec.PeekKind() != ']' {
			item, err := readValue(dec, limit)
			if err != nil {
				return nil, err
			}
			items = append(items, item)
		}
		_, err = dec.ReadToken()
		return items, err
	}
	members := map[string]any{}
	for {
		token, err := dec.ReadToken()
		if err != nil || token.Kind() == '}' {
			return members, err
		}
		name := token.String()
		if members[name], err = readValue(dec, limit); err != nil {
			return nil, err
		}
	}
}

// readNumber refuses a number that the validator, which computes exactly, would choke on.
func readNumber(text string, end int64) (any, error) {
	if i := strings.IndexAny(text, "eE"); len(text) > 1000 || i >= 0 && len(strings.TrimLeft(text[i+1:], "+-0")) > 3 {
		return nil, &jsontext.SyntacticError{ByteOffset: end - int64(len(text)), Err: errors.New("the number is past the limit of 1000 digits and an exponent of 999")}
	}
	return json.Number(text), nil
}

// finish takes the outcome of reading a value, and makes sure that there was one and no more.
func finish(dec *jsontext.Decoder, err error) error {
	if errors.Is(err, io.EOF) {
		return &jsontext.SyntacticError{Err: errors.New("the file holds no value")}
	} else if err != nil {
		return err
	}
	if _, err = dec.ReadToken(); errors.Is(err, io.EOF) {
		return nil
	} else if err != nil {
		return err
	}
	return &jsontext.SyntacticError{ByteOffset: dec.InputOffset() - 1, Err: errors.New("a second value follows the first; put them in an array, or one on each line of a .jsonl file")}
}

func placeInFile(file *os.File, err error) error {
	syntax, ok := errors.AsType[*jsontext.SyntacticError](err)
	if !ok {
		return err
	}
	places, err := placesOf(file, []int64{syntax.ByteOffset})
	if err != nil {
		return err
	}
	return syntaxError(syntax, places[0])
}

func syntaxError(syntax *jsontext.SyntacticError, at place) error {
	cause := syntax.Err.Error()
	if errors.Is(syntax.Err, io.ErrUnexpectedEOF) {
		cause = "it ends before the value does"
	}
	return textfile.Errorf(at.line, "not valid JSON at column %d: %s", at.column, cause)
}

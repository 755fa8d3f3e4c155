package findings

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"baton/contracts"
)

// readJSON reads a list of findings, or a SARIF log.
func readJSON(report []byte, found *list) error {
	var whole json.RawMessage
	if err := json.Unmarshal(report, &whole); err != nil {
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			return fmt.Errorf("%s: %w", place(report, int(syntax.Offset)-1), err)
		}
		return err
	}
	if whole[0] == '[' {
		return readFindings(whole, found)
	}
	var top struct{ Findings, Runs, Version json.RawMessage }
	if err := json.Unmarshal(whole, &top); err != nil {
		return err
	}
	switch version := asText(top.Version); {
	case top.Findings != nil:
		return readFindings(top.Findings, found)
	case top.Runs == nil:
		return errors.New(`the top-level object has neither "findings" nor SARIF's "runs"`)
	case !strings.HasPrefix(version, "2.1"):
		return fmt.Errorf(`the top-level "version" is %.20q`, version)
	}
	return each(top.Runs, "run", func(run sarifRun) error { return run.read(found) })
}

func readFindings(array json.RawMessage, found *list) error {
	return each(array, "finding", func(element json.RawMessage) error {
		f, err := parseFinding(element)
		if err == nil {
			found.add(f)
		}
		return err
	})
}

func parseFinding(element json.RawMessage) (contracts.Finding, error) {
	var fields struct {
		Message, File                string
		Line, Kind, Expected, Actual json.RawMessage
	}
	var err error
	switch element[0] {
	case '"':
		err = json.Unmarshal(element, &fields.Message)
	case '{':
		err = json.Unmarshal(element, &fields)
	default:
		err = errors.New("it is neither a string nor an object")
	}
	if err != nil {
		return contracts.Finding{}, plainly(err)
	}
	if strings.TrimSpace(fields.Message) == "" {
		return contracts.Finding{}, errors.New(`it has no "message"`)
	}
	// Scripts often hold a line as a string, or as a float that prints as 3.0.
	line, err := strconv.Atoi(cmp.Or(strings.TrimSuffix(asText(fields.Line), ".0"), "0"))
	if err != nil || line < 0 {
		return contracts.Finding{}, fmt.Errorf(`"line" is %.20q, not a line number`, asText(fields.Line))
	}
	return contracts.Finding{
		Message: fields.Message, File: fields.File, Line: line,
		Kind: asText(fields.Kind), Expected: asText(fields.Expected), Actual: asText(fields.Actual),
	}, nil
}

// asText gives a string's content, nothing for null, and any other value as JSON.
func asText(value json.RawMessage) string {
	var text string
	if len(value) == 0 || json.Unmarshal(value, &text) == nil {
		return text
	}
	var compact bytes.Buffer
	_ = json.Compact(&compact, value) // the whole report has parsed already
	return compact.String()
}

// each decodes an array one element at a time, so that a long one is never in memory as a whole. Null is an empty one.
func each[T any](array json.RawMessage, noun string, visit func(T) error) error {
	if len(array) == 0 || string(array) == "null" {
		return nil
	}
	decoder := json.NewDecoder(bytes.NewReader(array))
	if open, _ := decoder.Token(); open != json.Delim('[') {
		return fmt.Errorf(`"%ss" is not an array`, noun)
	}
	for n := 1; decoder.More(); n++ {
		var element T
		err := plainly(decoder.Decode(&element))
		if err == nil {
			err = visit(element)
		}
		if err != nil {
			return fmt.Errorf("%s %d: %w", noun, n, err)
		}
	}
	return nil
}

// plainly rewords a mismatch of types, which encoding/json puts in terms of Go.
func plainly(err error) error {
	mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err)
	if !ok {
		return err
	}
	subject := "it"
	if name := mismatch.Field[strings.LastIndexByte(mismatch.Field, '.')+1:]; name != "" {
		subject = strconv.Quote(strings.ToLower(name[:1]) + name[1:])
	}
	return fmt.Errorf("%s cannot be a JSON %.20s", subject, mismatch.Value)
}

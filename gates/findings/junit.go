package findings

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"baton/contracts"
)

// xmlEscape is how pytest spells the escape character, which XML forbids.
const xmlEscape = "#x1B"

// junitCase leaves out flakyFailure, rerunFailure and skipped: none of them is a failure of its own.
type junitCase struct {
	Name     string         `xml:"name,attr"`
	Class    string         `xml:"classname,attr"`
	File     string         `xml:"file,attr"`
	Line     string         `xml:"line,attr"`
	Failures []junitFailure `xml:"failure"`
	Errors   []junitFailure `xml:"error"`
}

type junitFailure struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr"`
	Body    string `xml:",chardata"`
}

// junitReader goes by the test cases, since the totals that a suite states can be wrong.
type junitReader struct {
	found   *list
	rooted  bool
	parents map[string]bool // tests with a subtest that failed
	silent  []junitCase     // tests that failed without a word, which a parent does for its subtest
}

func readJUnit(report []byte, found *list) error {
	decoder := xml.NewDecoder(bytes.NewReader(legalXML(report)))
	decoder.CharsetReader = func(charset string, r io.Reader) (io.Reader, error) {
		if !utf8.Valid(report) {
			return nil, errors.New("save the report as UTF-8")
		}
		return r, nil
	}
	reader := junitReader{found: found, parents: map[string]bool{}}
	for {
		token, err := decoder.Token()
		if start, ok := token.(xml.StartElement); ok {
			err = reader.readElement(decoder, start)
		}
		switch {
		case errors.Is(err, io.EOF):
			return reader.finish()
		case err != nil:
			if syntax, ok := errors.AsType[*xml.SyntaxError](err); ok {
				err = errors.New(tidy(syntax.Msg, fieldBytes))
			}
			line, _ := decoder.InputPos()
			return fmt.Errorf("line %d: %w", line, err)
		}
	}
}

func (r *junitReader) readElement(decoder *xml.Decoder, start xml.StartElement) error {
	var test junitCase
	var err error
	switch name := start.Name.Local; {
	case name == "testsuites" || name == "testsuite":
		r.rooted = true
	case !r.rooted:
		return fmt.Errorf("the root is <%.40s>, not <testsuites> or <testsuite>", name)
	case name == "testcase":
		err = decoder.DecodeElement(&test, &start)
	case name == "failure" || name == "error": // of a whole suite, such as one that did not load
		test.Errors = make([]junitFailure, 1)
		err = decoder.DecodeElement(&test.Errors[0], &start)
	}
	for _, failure := range append(test.Failures, test.Errors...) {
		r.readFailure(test, failure)
	}
	return err
}

func (r *junitReader) readFailure(test junitCase, failure junitFailure) {
	if slash := strings.LastIndexByte(test.Name, '/'); slash > 0 {
		r.parents[test.Class+"\x00"+test.Name[:slash]] = true
	}
	if failure.isSilent() {
		r.silent = append(r.silent, junitCase{Name: test.Name, Class: test.Class, File: test.File, Line: test.Line})
	} else if r.found.admit(false) {
		r.found.keep(test.finding(failure), false)
	}
}

func (r *junitReader) finish() error {
	if !r.rooted {
		return errors.New("line 1: there is no <testsuites> or <testsuite>")
	}
	for _, test := range r.silent {
		if !r.parents[test.Class+"\x00"+test.Name] {
			r.found.add(test.finding(junitFailure{}))
		}
	}
	return nil
}

func (test junitCase) finding(failure junitFailure) contracts.Finding {
	trace := parseTrace(colourless(failure.Body), test.Class)
	f := contracts.Finding{
		Message: steady(cmp.Or(colourless(failure.summary()), trace.message, failure.Type)),
		File:    trace.file,
		Line:    trace.line,
		Kind:    test.Name,
	}
	if failure.Message == "collection failure" { // pytest's words for any file that does not import
		f.Message += "\n" + steady(trace.message)
	}
	if f.File == "" {
		f.File = test.File
		f.Line, _ = strconv.Atoi(test.Line)
	}
	if test.Class != f.File && !strings.Contains(test.Name, test.Class) {
		f.Kind = strings.TrimSuffix(test.Class+"."+test.Name, ".")
	}
	return f
}

// summary is the failure's message, unless that is the one word which Go's reporters give to every failure.
func (f junitFailure) summary() string {
	if f.Message == "Failed" {
		return ""
	}
	return strings.TrimSpace(f.Message)
}

func (f junitFailure) isSilent() bool {
	for line := range strings.Lines(f.Body) {
		if !isFraming(strings.TrimSpace(line)) {
			return false
		}
	}
	return f.summary() == "" && f.Type == ""
}

func colourless(text string) string {
	return string(stripColour([]byte(strings.ReplaceAll(text, xmlEscape, string(escape)))))
}

var controlReference = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`&#(?:x0*(?i:[0-8bcef]|1[0-9a-f])|0*(?:[0-8]|1[124-9]|2[0-9]|3[01]));`)
})

// legalXML mends what reporters copy unchecked from a test's output: control characters and bytes that are not UTF-8.
func legalXML(report []byte) []byte {
	report = controlReference().ReplaceAllFunc(report, func(reference []byte) []byte {
		if number := strings.ToLower(string(bytes.TrimLeft(reference, "&#x0"))); number == "27;" || number == "1b;" {
			return []byte(xmlEscape)
		}
		return nil
	})
	return bytes.Map(func(r rune) rune {
		if r < ' ' && r != '\t' && r != '\n' && r != '\r' || r == 0xFFFE || r == 0xFFFF {
			return -1
		}
		return r
	}, bytes.ReplaceAll(report, []byte{escape}, []byte(xmlEscape)))
}

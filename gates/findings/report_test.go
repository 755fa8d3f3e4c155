package findings

import (
	"strings"
	"testing"
)

var reports = map[string]struct {
	text string
	want []finding
}{
	"strings":     {`["too long", "低落"]`, said("too long", "低落")},
	"no findings": {`{"findings": null}`, nil},
	"objects": {
		`{"tool": 1, "findings": [
			{"message": "lost", "file": "a.srt", "line": 3, "kind": "edit", "expected": "Claude", "actual": "cloud"},
			{"message": "off", "line": "7", "kind": 12, "expected": 1.50, "actual": {"a": [1, 2]}, "file": null}]}`,
		[]finding{
			{Message: "lost", File: "a.srt", Line: 3, Kind: "edit", Expected: "Claude", Actual: "cloud"},
			{Message: "off", Line: 7, Kind: "12", Expected: "1.50", Actual: `{"a":[1,2]}`},
		},
	},
	"pytest": {
		`<?xml version="1.0" encoding="utf-8"?><testsuites><testsuite>
		<testcase classname="test_a" name="test_ok"/><testcase name="test_later"><skipped message="no"/></testcase>
		<testcase classname="test_a" name="test_one" time="0.2"><failure message="assert &lt;A at 0x7f0fd2b76e90&gt; == #x1B[94m2#x1B[39m">def test_one():
E       assert 1 == 2

test_a.py:4: AssertionError</failure></testcase></testsuite></testsuites>`,
		[]finding{{Message: "assert <A> == 2", File: "test_a.py", Line: 4, Kind: "test_a.test_one"}},
	},
	"jest": {
		"<testsuites><testsuite><testcase classname='sum adds' name='sum adds'><failure>Error: \x1b[2mwrong&#27;[0m\x00&#x7;\n\nExpected: 3\n" +
			"    at check (/p/node_modules/expect/index.js:9:1)\n    at new Promise (&lt;anonymous>)\n" +
			"    at Object.toBe (/p/my app/a.test.js:5:20)\n    at /p/b.js:1:1</failure></testcase></testsuite></testsuites>",
		[]finding{{Message: "Error: wrong\nExpected: 3", File: "/p/my app/a.test.js", Line: 5, Kind: "sum adds"}},
	},
	"surefire": {
		`<?xml version="1.0" encoding="UTF-16"?><testsuite>
		<testcase classname="p.ATest" name="flaky"><flakyFailure message="once"/></testcase>
		<testcase classname="p.ATest" name="adds"><failure message="expected 3"><![CDATA[AssertionError: expected 3
	at org.junit.Assert.fail(Assert.java:89)
	at p.ATest.adds(ATest.java:12)
]]></failure><rerunFailure message="expected 3"/></testcase>
		<testcase name="loads" file="B.java" line="2"><error type="NullPointerException"/></testcase>
		<error message="the suite did not end"/></testsuite>`,
		[]finding{
			{Message: "expected 3", File: "ATest.java", Line: 12, Kind: "p.ATest.adds"},
			{Message: "NullPointerException", File: "B.java", Line: 2, Kind: "loads"},
			{Message: "the suite did not end"},
		},
	},
	"gotestsum": {
		`<testsuites><testsuite failures="0">
		<testcase classname="m" name="TestA"><failure message="Failed">=== RUN   TestA&#xA;--- FAIL: TestA (0.00s)&#xA;</failure></testcase>
		<testcase classname="m" name="TestA/b"><failure message="Failed">=== RUN   TestA/b&#xA;    a_test.go:8: got 1&#xA;--- FAIL: TestA/b (0.02s)</failure></testcase>
		<testcase classname="m" name="TestC"><failure message="Failed">--- FAIL: TestC (0.00s)</failure></testcase>
		</testsuite></testsuites>`,
		[]finding{{Message: "got 1", File: "a_test.go", Line: 8, Kind: "m.TestA/b"}, {Message: "failed", Kind: "m.TestC"}},
	},
	"sarif": {
		`{"version": "2.1.0", "runs": [{
		"results": [
			{"ruleId": "R0", "level": "error", "message": {"text": "chained"}, "locations": [{"physicalLocation":
				{"artifactLocation": {"uri": "my%20a.c", "uriBaseId": "SRC"}, "region": {"startLine": 4}}}]},
			{"ruleIndex": 0, "message": {"id": "m", "arguments": ["x"]}, "locations": [{"physicalLocation": {"artifactLocation": {"index": 0}}}]},
			{"ruleIndex": -1, "message": {"text": "nowhere"}, "suppressions": [{"status": "rejected"}]},
			{"kind": "pass", "message": {"text": "fine"}},
			{"baselineState": "absent", "message": {"text": "mended"}},
			{"suppressions": [{"kind": "inSource"}], "message": {"text": "waived"}}],
		"tool": {"driver": {"rules": [{"id": "R1", "messageStrings": {"m": {"text": "{0} is {{unused}}"}}}]}},
		"artifacts": [{"location": {"uri": "b.c", "uriBaseId": "%SRCROOT%"}}],
		"originalUriBaseIds": {"SRC": {"uri": "src/", "uriBaseId": "ROOT"}, "ROOT": {"uri": "file:///p/"}}},
		{"invocations": [{"toolExecutionNotifications": [
			{"level": "error", "message": {"text": "cannot parse"}}, {"message": {"text": "slow"}}]}]}]}`,
		[]finding{
			{Message: "chained", File: "/p/src/my a.c", Line: 4, Kind: "R0"},
			{Message: "x is {unused}", File: "b.c", Kind: "R1"},
			{Message: "nowhere"},
			{Message: "cannot parse"},
		},
	},
}

func TestFromReport(t *testing.T) {
	for name, report := range reports {
		t.Run(name, func(t *testing.T) {
			for _, text := range savedForms(report.text) {
				got, err := FromReport(strings.NewReader(text))
				if err != nil {
					t.Fatal(err)
				}
				wantFindings(t, got, report.want)
			}
		})
	}
}

func TestUnreadableReportNamesThePlaceAndTheForms(t *testing.T) {
	for text, want := range map[string]string{
		" \n":                                 "it is empty",
		"\n\nTAP version 13":                  `line 3, column 1: "TAP version 13" is neither`,
		"[\n \"a\",\n oops]":                  "line 3, column 2: invalid character",
		"{\"message\": \"a\"}\n{}":            "line 2, column 1:",
		`{"errors": []}`:                      `neither "findings" nor`,
		`{"findings": 3}`:                     `"findings" is not an array`,
		`["a", 3]`:                            "finding 2: it is neither",
		`[{"msg": "a"}]`:                      `finding 1: it has no "message"`,
		`[{"message": 3}]`:                    `finding 1: "message" cannot be a JSON number`,
		`[{"message": "a", "line": 1.5}]`:     `finding 1: "line" is "1.5"`,
		`{"version": "1.0.0", "runs": []}`:    `"version" is "1.0.0"`,
		"<testsuite>\n<testcase>\n<failure>a": "line 3: unexpected EOF",
		"\n<html/>":                           "line 2: the root is <html>",
		"<!-- nothing -->":                    "there is no <testsuites>",
		strings.Repeat("[", 100_000):          "exceeded max depth",

		`{"version": "2.1.0", "runs": [{"results": [{"message": "a"}]}]}`:        `run 1: result 1: "message" cannot be a JSON string`,
		"<?xml version='1.0' encoding='ISO-8859-1'?><testsuite name='caf\xe9'/>": "save the report as UTF-8",
	} {
		_, err := FromReport(strings.NewReader(text))
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), acceptedForms) {
			t.Errorf("%.60q: got %v, want %q", text, err, want)
		}
	}
}

func TestLongReportIsCounted(t *testing.T) {
	found, err := FromReport(strings.NewReader(
		"<testsuite>" + strings.Repeat(`<testcase name="a"><failure message="no"/></testcase>`, 1000) + "</testsuite>"))
	if err != nil || len(found) != Limit+1 || Count(found) != 1000 {
		t.Errorf("%d findings stand for %d: %v", len(found), Count(found), err)
	}
}

func TestHugeReportIsRefused(t *testing.T) {
	if _, err := FromReport(flood(" ", 1000)); err == nil || !strings.Contains(err.Error(), "limit of 64 MiB") {
		t.Errorf("got %v", err)
	}
}

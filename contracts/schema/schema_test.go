package schema

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func write(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

// expect wants one finding for each prefix of "LINE: message", in order.
func expect(t *testing.T, schema, name, content string, prefixes ...string) {
	t.Helper()
	var s *Schema
	if schema != "" {
		var err error
		if s, err = Load(write(t, "s.json", schema)); err != nil {
			t.Fatal(err)
		}
	}
	findings, err := Check(write(t, name, content), s)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	ok := len(findings) == len(prefixes)
	for i, f := range findings {
		got = append(got, fmt.Sprintf("%d: %s", f.Line, f.Message))
		ok = ok && f.File == "" && strings.HasPrefix(got[i], prefixes[i])
	}
	if !ok {
		t.Errorf("%.80q:\n got %q\nwant %q", content, got, prefixes)
	}
}

const person = `{
  "type": "object",
  "required": ["id", "name"],
  "properties": {
    "id": {"$ref": "#/$defs/id"},
    "name": {"type": "string"},
    "zip": {"type": "string", "pattern": "^[0-9]{5}$"},
    "score": {"anyOf": [{"type": "number", "maximum": 2000}, {"type": "null"}]},
    "born": {"type": "string", "format": "date"},
    "member": {"type": "boolean"},
    "level": {"enum": [1, 2]},
    "age": {"minimum": 0},
    "tags": {"type": "array", "items": {"type": "string"}}
  },
  "$defs": {"id": {"type": "integer", "minimum": 1}}
}`

func TestSyntax(t *testing.T) {
	expect(t, "", "a.json", "\ufeff{\"a\": [1],\r\n\"a\": 2}\r\n")
	expect(t, "", "a.json", "\xff\xfe[\x001\x00]\x00")
	expect(t, "", "a.JSON", "{\r\n\"é\": NaN}", "2: not valid JSON at column 6")
	expect(t, "", "a.json", "[1,\n2", "2: not valid JSON at column 2: it ends before")
	expect(t, "", "a.json", "{}\n{}\n", "2: not valid JSON at column 1: a second value")
	expect(t, "", "a.json", " ", "1: not valid JSON at column 1: the file holds no value")
	expect(t, "", "a.json", strings.Repeat("[", 20000), "1: not valid JSON at column 10001")
}

func TestOnlyJSONIsReadWithoutASchema(t *testing.T) {
	if findings, err := Check(filepath.Join(t.TempDir(), "gone.csv"), nil); findings != nil || err != nil {
		t.Errorf("got %v, %v", findings, err)
	}
	if _, err := Check(filepath.Join(t.TempDir(), "gone.json"), nil); !os.IsNotExist(err) {
		t.Errorf("got %v", err)
	}
	expect(t, person, "a.txt", "{}", "0: a schema can be checked only on")
}

func TestJSON(t *testing.T) {
	expect(t, person, "a.json", `{"id": 1, "name": "Ann", "score": null}`)
	expect(t, person, "a.json", "{\n\"x\": {\"id\": [{}]},\n\"tags\": [\"a\",\n 2],\n\"born\": \"2024-02-30\",\n\"id\": 0}",
		`1: "name" is required`, "4: at /tags/1: got number, want string", `5: at /born: "2024-02-30" is not a valid date`, "6: at /id: 0 is below the minimum of 1")
	expect(t, person, "a.json", `{"id": 1, "name": "Ann", "score": 2000.5}`, "1: at /score: fits none of the choices: 2000.5 is above")
	expect(t, person, "a.json", `{"id": 1e99999999, "name": "Ann"}`, "1: not valid JSON at column 8: the number is past")
	expect(t, person, "a.json", `{"id": 0, "id": 1, "name": "Ann"}`, "1: not valid JSON at column 11: duplicate")
}

func TestArrayGivesTheSameFindingsWhenStreamed(t *testing.T) {
	for _, wholeOnly := range []string{"", `"uniqueItems": true,`} {
		schema := `{` + wholeOnly + `"type": "array", "minItems": 4, "items": {"properties": {"a/b": {"type": "string"}}}}`
		expect(t, schema, "a.json", "[\n{},\n{\"a/b\":\n1}\n]", "1: minItems: got 2, want 4", "4: at /1/a~1b: got number")
		expect(t, schema, "a.json", "[1, 2, 3, 4]")
		expect(t, schema, "a.json", "{}", "1: got object, want array")
		expect(t, schema, "a.json", "[1,\n", "2: not valid JSON")
	}
}

func TestJSONLines(t *testing.T) {
	expect(t, person, "a.ndjson", "\ufeff{\"id\":1,\"name\":\"a\"}\r\n\r\n{\"id\":\r\n{\"id\":\"1\",\"name\":\"b\"}",
		"3: not valid JSON at column 7", "4: at /id: got string, want integer")
}

func TestTable(t *testing.T) {
	expect(t, person, "a.csv", "id,name,zip,score,born,member,level,age,tags\n1,007,01234,1.5,2024-02-29,TRUE,2,3,\"[\"\"a\"\"]\"\n2,Bo,,,,,,,\n")
	expect(t, person, "a.csv", "\ufeffPeople\r\n\r\nid;name;score\r\n1;Ann;1.999,5\r\n;;\r\n2;Bo;2.001\r\n", `6: column "score": fits none of the choices: 2001 is above`)
	expect(t, person, "a.tsv", "id\tname\tage\tmember\nx\t\t-1\tyes\n1\n1.5\tCy\t\t\n",
		`2: column "id": "x" is not a number`, `2: column "member": "yes" is not true or false`, `2: column "name": is empty, but required`,
		`2: column "age": -1 is below`, "3: has 1 of the 4 cells", `4: column "id": got number, want integer`)
	expect(t, person, "a.csv", "id,Name\n1,Ann\n2,Bo\n", `1: column "name" is required, but the header has only id, Name`)
	expect(t, person, "a.csv", "id;name;age\n1;Ann;1.234\n", `2: column "age": "1.234" could be 1.234 or 1234`)
	expect(t, person, "a.csv", "", "0: has no header")
}

func TestAtMostTwentyFindings(t *testing.T) {
	var want []string
	for line := range maxFindings {
		want = append(want, fmt.Sprintf(`%d: column "id"`, line+2))
	}
	expect(t, person, "a.csv", "id,name\n"+strings.Repeat("0,x\n", 50), append(want, "0: and 30 more")...)
}

func TestBadSchemas(t *testing.T) {
	for _, tc := range [][2]string{
		{"{\n\"type\": }", "s.json:2: not valid JSON at column 9"},
		{"{\"properties\": {\"a\": {\n\"type\": \"text\"}}}", "s.json:2: at /properties/a/type: "},
		{"{\n\"pattern\": \"(\"}", "s.json:2: at /pattern: "},
		{"{\"items\": {\n\"require\": []}}", `s.json:2: at /items/require: "require" is not a keyword`},
		{`{"format": "e-mail"}`, `the format "e-mail" cannot be checked`},
		{`{"$ref": "other.json"}`, `"other.json" is outside this file`},
		{`{"allOf": [{"$ref": "https://example.invalid/s#/a"}]}`, "at /allOf/0/$ref: \"https://example.invalid/s#/a\" is outside"},
		{`{"$ref": "#/$defs/gone"}`, `"#/$defs/gone" not found`},
		{`{"$schema": "https://example.invalid/s"}`, "is not a draft of JSON Schema"},
		{`{"$schema": "http://json-schema.org/draft-07/schema#", "prefixItems": [{}]}`, `ignores "prefixItems"`},
		{`{"then": {}}`, "has no effect"},
		{`[]`, "got array"},
	} {
		if s, err := Load(write(t, "s.json", tc[0])); s != nil || err == nil || !strings.Contains(err.Error(), tc[1]) {
			t.Errorf("%s: got %v, want %q", tc[0], err, tc[1])
		}
	}
}

func TestNotesAndOlderDraftsLoad(t *testing.T) {
	schema := `{"$schema": "http://json-schema.org/draft-07/schema#", "x-owner": "data", "definitions": {"n": {"format": "email"}},
		"properties": {"$ref": {"$ref": "#/definitions/n", "description": "a note"}}, "default": {"$ref": "elsewhere"}}`
	expect(t, schema, "a.json", `{"$ref": "nobody"}`, `1: at /$ref: "nobody" is not a valid email`)
}

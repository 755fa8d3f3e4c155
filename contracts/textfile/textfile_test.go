package textfile

import (
	"encoding/csv"
	"encoding/json"
	"errors"
	"io"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"pgregory.net/rapid"

	_ "baton/contracts/seeded"
)

func TestLines(t *testing.T) {
	want := []Line{{1, "a"}, {2, ""}, {3, "é"}}
	for _, content := range []string{
		"a\n\né", "a\r\n\r\né\r\n", "a\r\ré\r", "a\r\r\n\r\r\né\r\r\n", "\ufeffa\n\n\ufeffé\x1a",
		"\xff\xfea\x00\n\x00\n\x00\xe9\x00", "\xfe\xff\x00a\x00\n\x00\n\x00\xe9",
	} {
		var got []Line
		for line, err := range Lines(iotest.OneByteReader(strings.NewReader(content))) {
			if err != nil {
				t.Fatal(err)
			}
			got = append(got, line)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%q: got %v", content, got)
		}
	}
}

// readAll returns the columns, and then the rows.
func readAll(content string) ([][]string, error) {
	table, err := NewTable(strings.NewReader(content))
	if err != nil {
		return nil, err
	}
	all := [][]string{table.Columns}
	for {
		row, err := table.Next()
		if errors.Is(err, io.EOF) {
			return all, nil
		} else if err != nil {
			return nil, err
		}
		all = append(all, slices.Clone(row.Cells))
	}
}

func TestLayouts(t *testing.T) {
	plain := [][]string{{"a", "b", "c"}, {"1", "x", "2"}, {"3", "y", ""}}
	for _, tc := range []struct {
		content string
		want    [][]string
	}{
		{"a,b,c\n1,x,2\n3,y,\n", plain},
		{"a;b;c\n1;x;2\n3;y;", plain},
		{"a\tb\tc\n1\tx\t2\n3\ty\t\n", plain},
		{"a|b|c\n1|x|2\n3|y|\n", plain},
		{"sep=:\na:b:c\n1:x:2\n3:y:\n", plain},
		{"a, \"b\", c\n1, x , 2\n3, \"y\" ,\n", plain},
		{"a,b,c,,\n1,x,2,,\n,,,,\n\n3,y,,,\n", plain},
		{",,,\n,a,b,c\n,1,x,2\n,3,y,\n", plain},
		{"Report\na,b,c\n1,x,2\n3,y,\n", plain},
		{"Report,,\nMade today,,\n,,\na,b,c\n1,x,2\n3,y,\n", plain},
		{"Report, March\na,b,c\n1,x,2\n3,y,\n", plain},
		{"Report, March\n\na;b;c\n1;x;2\n3;y;\n", plain},
		{"Report;\na;b\n1;x\n", [][]string{{"a", "b"}, {"1", "x"}}},
		{"Report\na,b,c\n", plain[:1]},
		{"a;b\n1,5;2,5\n3,5;4,5\n", [][]string{{"a", "b"}, {"1,5", "2,5"}, {"3,5", "4,5"}}},
		{"price\n1,5\n2,5\n", [][]string{{"price"}, {"1,5"}, {"2,5"}}},
		{"name\nann\n\"\"\n\nbo, jr\ncy\n", [][]string{{"name"}, {"ann"}, {""}, {"bo, jr"}, {"cy"}}},
		{"price\n\n1\n", [][]string{{"price"}, {"1"}}},
		{",v\n0,x\n", [][]string{{"column 1", "v"}, {"0", "x"}}},
		{"a\tb\n5\" disk\t\"x\r\n\"\"y\"\"\"\n", [][]string{{"a", "b"}, {`5" disk`, "x\n\"y\""}}},
	} {
		if got, err := readAll(tc.content); err != nil || !reflect.DeepEqual(got, tc.want) {
			t.Errorf("%q: got %q, %v", tc.content, got, err)
		}
	}
}

func TestFaults(t *testing.T) {
	for _, tc := range [][2]string{
		{"\n \n", "has no header"},
		{"1,2\n3,4\n", "line 1: holds no names"},
		{"Report\n\nname\nann\n", "line 1: could be a title or the header"},
		{"a,a\n1,2\n", `line 1: two columns are named "a"`},
		{"a;b,c\n1;2,3\n", `line 1: "," and ";" could each separate`},
		{"a,b\nx,1,5\ny,2,5\n", "line 2: has 3 cells"},
		{"a,b,c\n1,2,3\n4\n", "line 3: has 1 of the 3 cells"},
		{"a,b\n1,2\na,b\n", "line 3: repeats the header"},
		{"a,b\n1,\"x\n2,y\n", "line 2: a quote opens and is never closed"},
		{"a,b\n1,\"x\"y\n", `line 2: "y" follows a closing quote`},
		{"a,b\n1,\xe9\n", "line 2: is not UTF-8"},
		{"{\"a\":1,\"b\":2}\n", "line 1: this is JSON"},
		{"a,,b\n" + strings.Repeat("1,,2\n", sampleLines) + "1,x,2\n", `line 1002: has "x" in column 2`},
		{"a,b\n" + strings.Repeat("x", MaxLine+1), "line 2: is longer than the limit"},
	} {
		if _, err := readAll(tc[0]); err == nil || !strings.Contains(err.Error(), tc[1]) {
			t.Errorf("%.40q: got %v, want %q", tc[0], err, tc[1])
		}
	}
}

func TestFailedReadIsNotTheEnd(t *testing.T) {
	failure := errors.New("bad disk")
	rows := strings.NewReader("a,b\n" + strings.Repeat("1,2\n", 2*sampleLines) + "1,2")
	table, err := NewTable(io.MultiReader(rows, iotest.ErrReader(failure)))
	for err == nil {
		_, err = table.Next()
	}
	if !errors.Is(err, failure) {
		t.Errorf("got %v", err)
	}
}

func TestNumbers(t *testing.T) {
	for _, tc := range []struct{ separator, cell, other, want string }{
		{",", "007", "", "7"},
		{",", "+.5", "", "0.5"},
		{",", "−1e-3", "", "-1e-3"},
		{",", "(12.50)", "", "-12.50"},
		{",", "12-", "", "-12"},
		{",", "１２．５", "", "12.5"},
		{",", "1.234", "", "1.234"},
		{",", "12,34,567.5", "", "1234567.5"},
		{",", "1,234", "2.5", "1234"},
		{",", "1,234", "", "could be 1234 or 1.234"},
		{";", "1 234,5", "", "1234.5"},
		{";", "1'234.5", "", "1234.5"},
		{";", "1.234", "2,5", "1234"},
		{";", "1,234", "2,5", "1.234"},
		{";", "0,234", "", "0.234"},
		{";", "1.234", "", "could be 1.234 or 1234"},
		{",", "1.2.3", "", "not a number"},
		{",", "2024-01-05", "", "not a number"},
		{",", "1e999", "", "not a number"},
		{",", "-", "", "not a number"},
	} {
		content := strings.ReplaceAll(`a|b`+"\n"+`x|"`+tc.cell+`"`+"\n"+`y|"`+tc.other+`"`, "|", tc.separator)
		table, err := NewTable(strings.NewReader(content))
		if err != nil {
			t.Fatal(err)
		}
		if got, err := table.Number(1, tc.cell); got != tc.want && (err == nil || !strings.Contains(err.Error(), tc.want)) {
			t.Errorf("%+v: got %q, %v", tc, got, err)
		}
	}
}

func TestReadsWhatACSVWriterWrites(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		width := rapid.IntRange(2, 5).Draw(t, "width")
		row := rapid.SliceOfN(rapid.StringMatching(`([x1"]([x1 ,;"\n]{0,5}[x1,;"])?)?`), width, width).
			Filter(func(cells []string) bool { return used(cells) > 0 })
		want := append([][]string{strings.Split("abcde"[:width], "")}, rapid.SliceOfN(row, 0, 8).Draw(t, "rows")...)
		var content strings.Builder
		writer := csv.NewWriter(&content)
		writer.Comma = rapid.SampledFrom([]rune{',', ';', '\t'}).Draw(t, "separator")
		if err := writer.WriteAll(want); err != nil {
			t.Fatal(err)
		}
		if got, err := readAll(content.String()); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("%q: got %q, %v", content.String(), got, err)
		}
	})
}

func FuzzTable(f *testing.F) {
	f.Add("Title\n\na;b\n1,5;\"x\ny\"\n")
	f.Add("sep=,\n,a\n1e5,(2.5)\n")
	f.Fuzz(func(t *testing.T, content string) {
		table, err := NewTable(strings.NewReader(content))
		for err == nil {
			var row Row
			if row, err = table.Next(); err == nil && len(row.Cells) != len(table.Columns) {
				t.Fatalf("%q under %q", row.Cells, table.Columns)
			}
			for i, cell := range row.Cells {
				if number, err := table.Number(i, cell); err == nil && !json.Valid([]byte(number)) {
					t.Fatalf("%q is spelled %q", cell, number)
				}
			}
		}
		if _, ok := errors.AsType[*Error](err); !ok && !errors.Is(err, io.EOF) {
			t.Fatal(err)
		}
	})
}

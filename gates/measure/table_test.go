package measure

import (
	"reflect"
	"strings"
	"testing"
)

const cleanCSV = `name,amount
a,1000.5
b,1001.5
c,1002.5
c,1002.5
d,
NA,1003.5
é,1004.5
f,-9000.5
`

func TestTableAsPeopleSaveIt(t *testing.T) {
	want := Table{Rows: 8, NullRate: 2.0 / 16, DuplicateRate: new(1.0 / 8), OutlierRate: new(1.0 / 7), Columns: map[string]Column{
		"name":   {Rows: 8, NullRate: 1.0 / 8, DuplicateRate: new(1.0 / 7), OutlierRate: new(0.0)},
		"amount": {Rows: 8, NullRate: 1.0 / 8, DuplicateRate: new(1.0 / 7), OutlierRate: new(1.0 / 7)},
	}}
	edit := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(cleanCSV) }
	for name, content := range map[string]string{
		"clean":                    cleanCSV,
		"byte-order mark and CRLF": "\ufeff" + edit("\n", "\r\n"),
		"no last line ending":      strings.TrimSpace(cleanCSV),
		"tabs":                     edit(",", "\t"),
		"decimal commas":           edit(",", ";", ".", ",", "100", "1.00"),
		"a title":                  "Sales in March\n\n" + cleanCSV,
		"empty rows":               edit("\nc", "\n\n,\nc"),
		"currency":                 edit(",1", ",$1", "-9000.5", "(€9000.5)"),
		"infinity":                 edit("-9000.5", "-inf"),
	} {
		if got := take[Table](t, "table", write(t, "t.csv", content)); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestTableThatIsAmbiguous(t *testing.T) {
	for _, tc := range [][2]string{
		{"a;b\nx;1.234\ny;2.345\n", `line 2: column "b": "1.234" could be 1.234 or 1234`},
		{cleanCSV + "Total,15\n", "line 10: is a total"},
		{"name,weight\n,kg\na,1\n", "line 2: holds units"},
		{cleanCSV + "g,1,5\n", "line 10: has 3 cells"},
		{"", "has no header"},
	} {
		refuses(t, tc[1], "table", write(t, "t.csv", tc[0]))
	}
}

func TestDuplicatesCompareCells(t *testing.T) {
	got := take[Table](t, "table", write(t, "t.csv", "x,y\nab,c\na,bc\né,d\n\"e\u0301\", d\n"))
	if *got.DuplicateRate != 0.25 {
		t.Errorf("got %v", *got.DuplicateRate)
	}
}

func TestTableWithNoRows(t *testing.T) {
	if got := take[Table](t, "table", write(t, "t.csv", "x,y\n")); got.Rows != 0 || *got.OutlierRate != 0 || len(got.Columns) != 2 {
		t.Errorf("got %+v", got)
	}
}

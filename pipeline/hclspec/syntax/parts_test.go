package syntax

import (
	"reflect"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

func TestALongFileParsesInPartsAsItDoesWhole(t *testing.T) {
	block := "stage \"字\" {\n  run = <<SH\n}\n${x}\nSH\n} # }\n/* }\n*/\nlocals { a = \"}\" }\n\n"
	text := []byte(strings.Repeat(block, 500))
	source, _ := Scan("f", text)
	whole, _ := hclsyntax.ParseConfig(text, "f", hcl.InitialPos)
	if got := source.parseInParts(); len(source.cuts) < 2 || !reflect.DeepEqual(got, whole.Body) {
		t.Errorf("in %d parts it parses otherwise", len(source.cuts)+1)
	}

	source, _ = Scan("f", append(text, "stage {{\n"...))
	if body, diags := source.Body(); body != nil || len(diags) == 0 || diags[0].Subject.Start.Line != 5001 {
		t.Errorf("an error in the last part gives %v", diags)
	}
}

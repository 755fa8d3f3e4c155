package syntax

import (
	"strings"
	"testing"
)

func TestNestingIsCountedInEveryForm(t *testing.T) {
	for name, nest := range map[string]func(n int) string{
		"parentheses":  func(n int) string { return "a = " + strings.Repeat("(", n) + "1" + strings.Repeat(")", n) },
		"blocks":       func(n int) string { return strings.Repeat("b {\n", n) + strings.Repeat("}\n", n) },
		"negations":    func(n int) string { return "a = " + strings.Repeat("- ", n) + "1" },
		"nots":         func(n int) string { return "a = " + strings.Repeat("!/**/", n) + "true" },
		"conditionals": func(n int) string { return "a = {for k in v : k =>\n" + strings.Repeat("x ? 1 :\n", n-1) + "2}" },
		"splats":       func(n int) string { return "a = b" + strings.Repeat("[ * ]", n-1) },
		"templates": func(n int) string {
			return "a = " + strings.Repeat(`"${`, (n+1)/2) + "1" + strings.Repeat(`}"`, (n+1)/2)
		},
		"directives": func(n int) string {
			return "a = <<X\n" + strings.Repeat("%{~ if x }\n", n-2) + strings.Repeat("%{ endif }", n-2) + "\nX\n"
		},
		"closers in text": func(n int) string {
			return "a = " + strings.Repeat("[ # ]\n", n-1) + `"]\"]"` + strings.Repeat("]", n-1)
		},
	} {
		source, diags := Scan("f", []byte(nest(MaxNesting)))
		if diags == nil {
			_, diags = source.Body()
		}
		if diags != nil {
			t.Errorf("%s at the limit: %v", name, diags)
		}
		if _, diags := Scan("f", []byte(nest(MaxNesting+1))); diags == nil {
			t.Errorf("%s past the limit: no error", name)
		}
	}
}

func TestWhatDoesNotNestIsNotCounted(t *testing.T) {
	many := func(text string) string { return strings.Repeat(text, 2*MaxNesting) }
	source, diags := Scan("f", []byte(`
stage "stage" {
  a = "`+many(`([{-$${%%{`)+`"
  b = <<-EOT
    `+many(`(" ? ${1} %{ if x }y%{ endif }`)+`
    stage
  EOT
  c = [`+many("x ? -1 : !y, ")+`]
  d = {
`+many("k = x ? 1 : 2\n")+`}
} # `+many("(")+`
/* `+many("[")+` */
stage "two" {}`))
	if diags != nil || source.Stages != 2 {
		t.Fatalf("got %v and %v, want two stages", source, diags)
	}
}

package hclspec

import (
	"cmp"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"unicode"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"golang.org/x/text/unicode/norm"
)

// The places in an attempt's folder that baton fills.
const (
	inputFolder    = "in"
	previousFolder = "previous"
	reportPath     = "baton-report"
)

// isInside reports whether a path names something below the folder that it is relative to.
func isInside(written string) bool {
	return filepath.IsLocal(written) && filepath.Clean(written) != "." && !strings.Contains(written, "\x00")
}

func isReserved(place string) bool {
	place = strings.ToLower(place)
	return within(place, inputFolder) || within(place, previousFolder)
}

// within reports whether a clean path is folder or lies below it.
func within(place, folder string) bool {
	rest, ok := strings.CutPrefix(place, strings.TrimSuffix(folder, "/"))
	return ok && (rest == "" || rest[0] == '/')
}

func overlap(a, b string) bool { return within(a, b) || within(b, a) }

// pathValue is a place as a command gets it: never to be mistaken for an option.
func pathValue(place string) cty.Value {
	if strings.HasPrefix(place, "-") {
		place = "./" + place
	}
	return cty.StringVal(place)
}

// maxExtension tells an extension from the end of a name that happens to have a dot.
const maxExtension = 16

// plainExtension gives a file's extension with its dot, or nothing unless it is ASCII letters and digits.
func plainExtension(file string) string {
	base := path.Base(file)
	extension := path.Ext(base)
	if len(extension) < 2 || len(extension) > maxExtension || extension == base ||
		strings.ContainsFunc(extension[1:], func(r rune) bool { return !isAlphanumeric(r) }) {
		return ""
	}
	return extension
}

// names hands out file names that differ in more than case.
type names map[string]int

func (n names) claim(stem, extension string) string {
	wanted := strings.ToLower(stem + extension)
	for name := stem + extension; ; name = stem + "-" + strconv.Itoa(n[wanted]) + extension {
		if folded := strings.ToLower(name); n[folded] == 0 {
			n[folded] = 1
			return name
		}
		n[wanted]++
	}
}

// maxStem keeps a member's name within a file system's 255 bytes, at four bytes a character.
const maxStem = 56

// plainStem makes a key or a file's stem safe anywhere: accents go, letters of any script stay, the rest becomes _.
func plainStem(text string) string {
	var plain []rune
	for _, r := range norm.NFD.String(text) {
		afterASCII := len(plain) == 0 || plain[len(plain)-1] <= unicode.MaxASCII
		switch {
		case unicode.IsMark(r) && afterASCII:
		case unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) || len(plain) > 0 && (r == '-' || r == '.'):
			plain = append(plain, r)
		default:
			plain = append(plain, '_')
		}
	}
	return cmp.Or(norm.NFC.String(string(plain[:min(len(plain), maxStem)])), "_")
}

// checkLayout refuses inputs and outputs that would lie at the same place, or one inside another.
func (ev *evaluation) checkLayout() {
	places := newPlaces()
	add := func(owner, place string, at hcl.Range) {
		if other := places.add(strings.ToLower(place), owner); other != "" {
			ev.errorf(at, "Places overlap", "%s and %s would lie at the same place in the attempt's folder, or one inside the other. Give %s another place than %q.", other, owner, owner, place)
		}
	}
	for _, input := range ev.stage.inputList {
		terms := ev.terms(input)
		add("input."+input.name, cmp.Or(terms.as, terms.place()+input.extension), input.rangeOf("as"))
	}
	for i, output := range ev.stage.outputList {
		if place := ev.promises[i].At; place != "" {
			add("output."+output.name, place, output.rangeOf(output.kind))
		}
	}
}

// places finds, in time linear in their number, clean paths that are the same or lie one inside another.
type places struct{ taken, above map[string]string }

func newPlaces() places { return places{map[string]string{}, map[string]string{}} }

// add notes a place, and gives the owner of an earlier one that it overlaps.
func (p places) add(place, owner string) (other string) {
	other = cmp.Or(p.taken[place], p.above[place])
	p.taken[place] = cmp.Or(p.taken[place], owner)
	for folder := path.Dir(place); folder != "." && folder != "/"; folder = path.Dir(folder) {
		other = cmp.Or(other, p.taken[folder])
		p.above[folder] = owner
	}
	return other
}

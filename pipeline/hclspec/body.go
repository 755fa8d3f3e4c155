package hclspec

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"baton/pipeline/hclspec/expr"
	"baton/pipeline/hclspec/schema"
	"baton/pipeline/hclspec/suggest"
)

// body is a block whose attribute names and nested blocks have been held against the schema.
type body struct {
	spec       *schema.Block
	name       string
	at         hcl.Range // its first line
	attributes hclsyntax.Attributes
	blocks     []*body
	// faulty says that something in it was refused. That may be the very thing it seems to lack, so no lack is reported.
	faulty bool
	// off says that a condition turns it off whatever happens. Its values may be the reason, so errors in them are excused.
	off bool
	// owner says which stage's and gate's names its expressions see.
	owner owner
	// compiled gathers its expressions as they are decoded.
	compiled []*attribute
	// settings are those of them that are known before it runs, and varies says that one may differ between instances.
	settings map[string]*attribute
	varies   bool
}

type owner struct {
	stage *stageBlock
	gate  *gateBlock
	each  *repeater
}

// own sets the owner of a block and of all within it.
func (b *body) own(by owner) {
	b.owner = by
	for _, nested := range b.blocks {
		nested.own(by)
	}
}

func (b *body) isOff() bool {
	return b.off || b.owner.stage != nil && b.owner.stage.off || b.owner.gate != nil && b.owner.gate.off
}

func (b *body) has(name string) bool { return b.attributes[name] != nil }

// given lists those of names that are set.
func (b *body) given(names ...string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !b.has(name) })
}

// rangeOf is where an attribute's value is written, or else the block.
func (b *body) rangeOf(name string) hcl.Range {
	if b.has(name) {
		return b.attributes[name].Expr.Range()
	}
	return b.at
}

func (b *body) blocksOf(kind string) []*body {
	var blocks []*body
	for _, block := range b.blocks {
		if block.spec.Name == kind {
			blocks = append(blocks, block)
		}
	}
	return blocks
}

func (l *loader) decodeBody(block *hclsyntax.Block, spec *schema.Block) *body {
	b := &body{spec: spec, at: block.DefRange(), attributes: block.Body.Attributes}
	if len(block.Labels) > 0 {
		b.name = block.Labels[0]
	}
	for name, attribute := range b.attributes {
		if known := spec.Attribute(name); !spec.Open && (known == nil || known.Planned) {
			l.refuse(b, name, attribute.NameRange)
			l.noteRefused(attribute)
			delete(b.attributes, name)
		}
	}
	for _, nested := range block.Body.Blocks {
		switch kind := spec.Block(nested.Type); {
		case kind == nil || kind.Planned:
			l.refuse(b, nested.Type, nested.TypeRange)
			l.noteRefused(nested)
		case kind.Single && len(b.blocksOf(kind.Name)) > 0:
			l.errorf(nested.DefRange(), "Duplicate "+kind.Name+" block", "A %s has at most one. Merge the two.", spec.Name)
		case l.checkLabels(nested, kind):
			b.blocks = append(b.blocks, l.decodeBody(nested, kind))
		default:
			b.faulty = true
		}
	}
	for _, attribute := range spec.Attributes {
		if attribute.Required && !b.has(attribute.Name) {
			l.lacks(b, "Missing "+attribute.Name, "A %s needs %s, %s. %s", spec.Name, attribute.Name, attribute.Type, attribute.Doc)
		}
	}
	return b
}

func (l *loader) noteRefused(node hclsyntax.Node) {
	_ = hclsyntax.VisitAll(node, func(node hclsyntax.Node) hcl.Diagnostics {
		if written, ok := node.(*hclsyntax.ScopeTraversalExpr); ok {
			ref, _ := expr.RefOf(written.Traversal)
			l.refused = append(l.refused, ref)
		}
		return nil
	})
}

// lacks reports something that a block should have.
func (l *loader) lacks(b *body, summary, detail string, args ...any) {
	if !b.faulty {
		l.errorf(b.at, summary, detail, args...)
	}
}

// refuse reports an attribute or block that cannot stand where it does.
func (l *loader) refuse(b *body, name string, at hcl.Range) {
	b.faulty = true
	attribute, block := b.spec.Attribute(name), b.spec.Block(name)
	switch {
	case attribute != nil && attribute.Planned || block != nil && block.Planned:
		l.errorf(at, name+" is not supported yet", "It is a part of the language that this version of baton does not have. Remove it.")
	case attribute != nil:
		l.errorf(at, name+" is an attribute, not a block", "Write %s = followed by %s.", name, attribute.Type)
	case block != nil:
		l.errorf(at, name+" is a block, not an attribute", "Write %s.", outline(block))
	default:
		l.errorf(at, fmt.Sprintf("Unknown name %q", name), "A %s has no attribute or block of this name.%s", cmp.Or(b.spec.Name, "file"), advise(b.spec, name))
	}
}

func outline(block *schema.Block) string {
	if block.Labelled {
		return block.Name + ` "NAME" { ... }`
	}
	return block.Name + " { ... }"
}

// advise finds what was meant by a name that a block does not have.
func advise(spec *schema.Block, name string) string {
	var names []string
	for _, attribute := range spec.Attributes {
		if slices.Contains(attribute.Elsewhere, name) {
			return " Did you mean " + attribute.Name + "?"
		}
		if !attribute.Planned {
			names = append(names, attribute.Name)
		}
	}
	for _, block := range spec.Blocks {
		if block.Planned {
			continue
		}
		if block.Attribute(name) != nil || block.Block(name) != nil {
			return " It belongs inside " + outline(block) + "."
		}
		names = append(names, block.Name)
	}
	return cmp.Or(suggest.Hint(name, "", names), " See docs/language.md for those that it has.")
}

// maxName leaves room in a file name for what is added to it.
const maxName = 100

// checkLabels reports whether the block has the right number of labels. Names become parts of paths, so they are plain.
func (l *loader) checkLabels(block *hclsyntax.Block, spec *schema.Block) bool {
	if spec.MayBeBare && len(block.Labels) == 0 {
		return true
	}
	if spec.Labelled && len(block.Labels) != 1 || !spec.Labelled && len(block.Labels) != 0 {
		l.errorf(block.DefRange(), "Wrong number of names", "Write %s.", outline(spec))
		return false
	}
	if !spec.Labelled {
		return true
	}
	name := block.Labels[0]
	referable := name != "" && name[0] != '-' && (spec.Name == "pipeline" || name[0] < '0' || name[0] > '9')
	if !referable || len(name) > maxName || strings.ContainsFunc(name, func(r rune) bool { return !isAlphanumeric(r) && r != '_' && r != '-' }) {
		l.errorf(block.LabelRanges[0], "Invalid name", "A name starts with a letter or _, and goes on with ASCII letters, digits, _ and -, up to %d in all.", maxName)
	}
	return true
}

func isAlphanumeric(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
}

// unique reports and drops the blocks that repeat a name. Case does not count, as on a Mac's disk.
func (l *loader) unique(blocks []*body) []*body {
	if len(blocks) < 2 {
		return blocks
	}
	first := make(map[string]*body, len(blocks))
	return slices.DeleteFunc(blocks, func(b *body) bool {
		earlier := first[strings.ToLower(b.name)]
		if earlier == nil || b.spec.MayBeBare && b.name == "" {
			first[strings.ToLower(b.name)] = b
			return false
		}
		l.errorf(b.at, "Duplicate "+b.spec.Name, "%s %q is already declared at %s. Rename one of them.", b.spec.Name, earlier.name, sourceOf(earlier.at))
		return earlier.name == b.name
	})
}

// exactlyOne gives the one of names that the block sets, and reports none or several.
func (l *loader) exactlyOne(b *body, names ...string) string {
	given := b.given(names...)
	if len(given) == 0 {
		l.lacks(b, "Incomplete "+b.spec.Name, "Give it one of: %s.", strings.Join(names, ", "))
		return ""
	}
	if len(given) > 1 {
		l.errorf(b.attributes[given[1]].NameRange, "Conflicting attributes", "This %s has both %s and %s. Keep one.", b.spec.Name, given[0], given[1])
	}
	return given[0]
}

// excludes reports those of names that are set beside one that leaves no room for them.
func (l *loader) excludes(b *body, name, why string, others ...string) {
	for _, other := range b.given(others...) {
		l.errorf(b.attributes[other].NameRange, "Conflicting attributes", "This %s has both %s and %s. %s", b.spec.Name, name, other, why)
	}
}

// requires reports those of names that are set though what they belong to is not.
func (l *loader) requires(b *body, needed string, names ...string) {
	if b.has(needed) || b.faulty {
		return
	}
	for _, name := range b.given(names...) {
		l.errorf(b.attributes[name].NameRange, name+" without "+needed, "%s has no effect on a %s with no %s. Add %s, or remove %s.", name, b.spec.Name, needed, needed, name)
	}
}

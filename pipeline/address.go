package pipeline

import (
	"fmt"
	"strconv"
	"strings"
)

// Kind is the type of a block that takes part in a run.
type Kind string

// The kinds of block.
const (
	KindStage  Kind = "stage"
	KindGate   Kind = "gate"
	KindModule Kind = "module"
)

// Address names a block, or one instance of it. A block that is not repeated has one instance, at its own address.
type Address struct {
	Module string // the address of the module instance that holds it, such as `module.clip["a"]`; empty at the top
	Kind   Kind
	Name   string
	Key    string // which instance; empty for a block that is not repeated
}

// StageAddress is the address of a top-level stage.
func StageAddress(name string) Address { return Address{Kind: KindStage, Name: name} }

// GateAddress is the address of a top-level gate.
func GateAddress(name string) Address { return Address{Kind: KindGate, Name: name} }

// String spells the address as the language, the ledger and events do.
func (a Address) String() string {
	text := string(a.Kind) + "." + a.Name
	if a.Module != "" {
		text = a.Module + "." + text
	}
	if a.Key != "" {
		text += "[" + strconv.Quote(a.Key) + "]"
	}
	return text
}

// Path lists the modules that lead to the address, outermost first, and then the address itself.
func (a Address) Path() []Address {
	if a.Module == "" {
		return []Address{a}
	}
	module, _, _ := CutAddress(a.Module) // Module is always what String wrote
	return append(module.Path(), a)
}

// Block is the address of the block that the instance belongs to: the same, without any key.
func (a Address) Block() Address {
	var block Address
	for i, step := range a.Path() {
		module := ""
		if i > 0 {
			module = block.String()
		}
		block = Address{Module: module, Kind: step.Kind, Name: step.Name}
	}
	return block
}

// Covers reports whether instance is a itself, one of its instances or, when a is a module, inside one.
// A key that a leaves out stands for every key.
func (a Address) Covers(instance Address) bool {
	return a.matches(instance, func(key, other string) bool { return key == "" || key == other })
}

// MayCover is Covers for an instance some of whose keys are not known yet, and are left out.
func (a Address) MayCover(instance Address) bool {
	return a.matches(instance, func(key, other string) bool { return key == "" || other == "" || key == other })
}

func (a Address) matches(instance Address, keysMatch func(key, other string) bool) bool {
	pattern, path := a.Path(), instance.Path()
	if len(pattern) > len(path) {
		return false
	}
	for i, step := range pattern {
		if step.Kind != path[i].Kind || step.Name != path[i].Name || !keysMatch(step.Key, path[i].Key) {
			return false
		}
	}
	return true
}

// CutAddress reads the address at the start of text, as String writes it, and returns what follows it after a dot.
func CutAddress(text string) (addr Address, rest string, err error) {
	for rest = text; ; {
		kind, after, _ := strings.Cut(rest, ".")
		end := strings.IndexAny(after+".", ".[")
		if end == 0 || (Kind(kind) != KindStage && Kind(kind) != KindGate && Kind(kind) != KindModule) {
			return Address{}, "", fmt.Errorf(`%q is not an address such as stage.NAME, gate.NAME["KEY"] or module.NAME.stage.NAME`, text)
		}
		addr.Kind, addr.Name, addr.Key, rest = Kind(kind), after[:end], "", after[end:]
		if inside, keyed := strings.CutPrefix(rest, "["); keyed {
			quoted, err := strconv.QuotedPrefix(inside)
			if err != nil || !strings.HasPrefix(inside[len(quoted):], "]") {
				return Address{}, "", fmt.Errorf(`the key in %q must be written in double quotes, as in ["KEY"]`, text)
			}
			addr.Key, _ = strconv.Unquote(quoted) // QuotedPrefix has checked it
			rest = inside[len(quoted)+1:]
		}
		if rest = strings.TrimPrefix(rest, "."); addr.Kind != KindModule || rest == "" {
			return addr, rest, nil
		}
		addr.Module = addr.String()
	}
}

// OutputRef names one output of a stage.
type OutputRef struct {
	Stage  Address
	Output string
}

func (r OutputRef) String() string { return r.Stage.String() + "." + r.Output }

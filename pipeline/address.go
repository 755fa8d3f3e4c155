package pipeline

import "strconv"

// Kind is the type of a block that takes part in a run.
type Kind string

// The kinds of block.
const (
	KindStage Kind = "stage"
	KindGate  Kind = "gate"
)

// Address names a block, or one instance of it. A block that is not repeated has one instance, at its own address.
type Address struct {
	Module string // the path of module instances that lead to it, such as `module.clip["a"]`; empty at the top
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

// OutputRef names one output of a stage.
type OutputRef struct {
	Stage  Address
	Output string
}

func (r OutputRef) String() string { return r.Stage.String() + "." + r.Output }

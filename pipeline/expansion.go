package pipeline

// Expansion is a definition's instances, as far as the results so far can tell them.
//
// An instance is its block's declaration with every address in it made that of an instance: Addr, Reads, After,
// Guards, and those of its outputs, checks and fixes. Reads has only what this instance uses, so that no key
// waits for another, and a module named in After stands as its stages and gates. Instances may share what is alike.
type Expansion struct {
	Stages  []*Stage
	Gates   []*Gate
	Modules []*Module
	// Awaits are the stage instances whose outputs a for_each needs and the world did not give.
	Awaits []Address
	// Evaluator knows these instances.
	Evaluator Evaluator
}

// Instance holds what only an instance of a block has.
type Instance struct {
	// Previous is the instance that a serial block finishes before this one. It is zero for the first.
	Previous Address
	// Unexpanded is set on the stand-in for a block whose instances, or their edges, cannot be told.
	// A stand-in never runs. It has the edges that any of those instances might have, the outputs that its for_each
	// reads among them, and whatever refers to the block has an edge to it. A module's blocks each have their own.
	Unexpanded *Unexpanded
}

// Unexpanded says why a block has a stand-in. With neither field set, it depends on one of Expansion.Awaits.
type Unexpanded struct {
	Problem string // its for_each, or one of its edges, could not be evaluated; it names the place
	Skipped bool   // its for_each needs a stage that was skipped
}

// Module is a declared module. Its stages and gates are listed with the pipeline's own.
type Module struct {
	Addr   Address
	Source Source
	Budget Budget // for each instance
	Instance
}

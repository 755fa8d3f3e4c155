package hclspec

import (
	"sync"
	"time"

	"github.com/zclconf/go-cty/cty"

	"baton/pipeline"
)

// setup is what a pipeline and its modules share.
type setup struct {
	top         *program
	stateDir    string
	environ     map[string]string
	allowUnset  bool
	now         time.Time
	scheduledAt time.Time // in the schedule's timezone
	pools       map[string]int
	poolsOpen   bool // the names of some are not known

	schemas sync.Map // how each schema file loaded, as a func() error
	// settled holds each *keySet and *bindings that is final, by the address that it belongs to. They may come of
	// looking at files, and a later expansion must find the instances that an earlier one gave.
	settled sync.Map
}

// program is one folder as it was decoded: the pipeline's, or that of a module block, once for all its instances.
// Nothing in it changes after the load.
type program struct {
	*setup
	module *moduleBlock // nil at the top
	dir    string
	place  string // dir as the pipeline's folder leads to it; empty at the top
	header *body  // the pipeline block
	tools  []string

	variables map[string]*variable
	locals    map[string]*local
	literals  map[string]bool // the strings that locals spell out
	// These differ between a module's instances. Each local comes after those that it uses.
	varyingLocals []*local
	varyingRules  []validation

	blocks    map[pipeline.Kind]map[string]*repeater
	blockList []*repeater // stages, gates and modules, each in written order
	stageList []*stageBlock
	gateList  []*gateBlock

	// declared is the scope of the load, in which each block stands for all its instances.
	declared *scope
}

// scope is a folder at work: the pipeline, or one instance of a module.
type scope struct {
	*program
	prefix string   // the module instance's address; empty at the top
	caller instance // of the module block
	bindings
	// unexpanded is set when every block in it has a stand-in.
	unexpanded *pipeline.Unexpanded

	// An expansion fills these in.
	sets  map[*repetition]*keySet
	inner map[pipeline.Address]*scope
	kept  sync.Map // a *keptLocal by *local
}

// bindings are the values that differ between a module's instances.
type bindings struct {
	bound       map[*variable]cty.Value
	boundLocals map[*local]cty.Value
	defaulted   []*variable       // those of them that the vars left out
	passedIn    map[string]source // the outputs that they hold
	// decidedBy are the outputs that its for_each and vars read, and those of the modules around it.
	decidedBy []pipeline.OutputRef
}

func (s *scope) variable(v *variable) cty.Value {
	if value, ok := s.bound[v]; ok {
		return value
	}
	return v.value
}

func (s *scope) earlyLocal(l *local) cty.Value {
	if value, ok := s.boundLocals[l]; ok {
		return value
	}
	return l.value
}

// instance is where a block's expressions are evaluated. The key is empty for a block that is not repeated, and for a stand-in.
type instance struct {
	*scope
	key string
	set *keySet
}

func (at instance) address(block *repeater) pipeline.Address {
	return pipeline.Address{Module: at.prefix, Kind: block.addr.Kind, Name: block.addr.Name, Key: at.key}
}

// isFound reports whether the instance is there because of what files hold, not because the definition lists it.
func (at instance) isFound() bool {
	return at.scope != nil && (at.set != nil && at.set.found || at.caller.isFound())
}

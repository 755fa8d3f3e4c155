package collect

// level is how much of something is kept.
type level uint8

const (
	unwanted level = iota
	recorded       // its rows in the ledger
	logged         // its logs too
	cached         // its results too, unless the disk is nearly full
	needed         // its results, whatever the disk says
)

// claim is a rule's wish to keep something.
type claim struct {
	level level
	why   Reason
	at    int64 // when it was last used, in nanoseconds
}

// outranks orders claims, so that a result on a full disk is judged by the best that it has.
func (c claim) outranks(other claim) bool {
	return c.level > other.level || (c.level == cached && other.level == cached && c.at > other.at)
}

// node is something that can be collected, or a name for several such things.
type node struct {
	claim
	// needs are kept as much as it is, and names only as history.
	needs, names []*node
	// dated says that a rule goes by its own uses.
	dated bool
}

// need and name pass over what an earlier collection took.
func (n *node) need(other *node) {
	if other != nil {
		n.needs = append(n.needs, other)
	}
}

func (n *node) name(others ...*node) {
	for _, other := range others {
		if other != nil {
			n.names = append(n.names, other)
		}
	}
}

func (n *node) keep(c claim) {
	if n == nil || !c.outranks(n.claim) {
		return
	}
	n.claim = c
	for _, other := range n.needs {
		other.keep(c)
	}
	for _, other := range n.names {
		other.keep(claim{level: min(c.level, logged)})
	}
}

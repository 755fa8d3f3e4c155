package contracts

// BreachKind says which promise an attempt broke.
type BreachKind string

// The breaches found after an attempt.
const (
	OutputMissing   BreachKind = "output_missing"
	OutputEmpty     BreachKind = "output_empty"
	OutputMalformed BreachKind = "output_malformed" // JSON that does not parse, or against its schema
	InputUnopened   BreachKind = "input_unopened"
	InputChanged    BreachKind = "input_changed"  // the command changed or removed it
	SourceChanged   BreachKind = "source_changed" // what it was laid in from changed while the command ran
	TellMalformed   BreachKind = "tell_malformed" // $BATON_TELL holds a line that baton cannot act on
)

// Breach is a broken contract. It fails the attempt whatever the exit status.
type Breach struct {
	Kind    BreachKind `json:"kind"`
	Name    string     `json:"name"`             // of the input or output
	Message string     `json:"message"`          // what happened and what to do about it
	Places  []Finding  `json:"places,omitempty"` // where in a malformed output
}

// Reading is what the audit saw of an input.
type Reading string

// An input is never recorded as read unless that was seen.
const (
	Read        Reading = "read"
	Unread      Reading = "unread"
	NotObserved Reading = "not observed"
)

// Package gates decides, on plain data, whether a result is good enough and what to try next.
package gates

// Limits bound a check's value. A value must be strictly past a limit to cross it.
type Limits struct {
	WarnAbove *float64 `json:"warn_above,omitempty"`
	FailAbove *float64 `json:"fail_above,omitempty"`
	WarnBelow *float64 `json:"warn_below,omitempty"`
	FailBelow *float64 `json:"fail_below,omitempty"`
}

// IsZero reports whether no limit is set.
func (l Limits) IsZero() bool { return l == Limits{} }

// Judge gives the status that value earns.
func (l Limits) Judge(value float64) Status {
	switch {
	case l.Excess(value) > 0:
		return Fail
	case excess(value, l.WarnBelow, l.WarnAbove) > 0:
		return Warn
	}
	return Pass
}

// Excess is how far value lies past a fail limit, or zero.
func (l Limits) Excess(value float64) float64 { return excess(value, l.FailBelow, l.FailAbove) }

func excess(value float64, low, high *float64) float64 {
	switch {
	case high != nil && value > *high:
		return value - *high
	case low != nil && value < *low:
		return *low - value
	}
	return 0
}

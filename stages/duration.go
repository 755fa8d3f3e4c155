package stages

import (
	"strconv"
	"strings"
	"time"
)

// ParseDuration reads a duration as definitions and $BATON_TELL write it: Go's units, and days.
func ParseDuration(written string) (time.Duration, bool) {
	if count, rest, found := strings.Cut(written, "d"); found {
		days, err := strconv.ParseFloat(count, 64)
		if err != nil {
			return 0, false
		}
		written = strconv.FormatFloat(days*24, 'f', -1, 64) + "h" + rest
	}
	duration, err := time.ParseDuration(written)
	return duration, err == nil
}

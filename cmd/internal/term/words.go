package term

import (
	"fmt"
	"strings"
	"time"
)

// Seconds writes a duration as precisely as a person cares about.
func Seconds(seconds float64) string {
	whole := int(seconds + 0.5)
	switch {
	case seconds < 0.9995:
		return fmt.Sprintf("%.0fms", seconds*1000)
	case seconds < 59.95:
		return fmt.Sprintf("%.1fs", seconds)
	case whole < 3600:
		return fmt.Sprintf("%dm%02ds", whole/60, whole%60)
	}
	return fmt.Sprintf("%dh%02dm", whole/3600, whole%3600/60)
}

// Dollars writes a cost, and nothing for none.
func Dollars(dollars float64) string {
	switch {
	case dollars == 0:
		return ""
	case dollars < 0.01:
		return fmt.Sprintf("$%.4f", dollars)
	}
	return fmt.Sprintf("$%.2f", dollars)
}

// Size writes a number of bytes.
func Size(bytes int64) string {
	if bytes < 1024 {
		return Count(int(bytes), "byte")
	}
	size, unit := float64(bytes)/1024, 0
	for ; size >= 1024; size /= 1024 {
		unit++
	}
	return fmt.Sprintf("%.1f %ciB", size, "KMGTPE"[unit])
}

// Moment writes a time in the user's zone.
func Moment(at time.Time) string { return at.Local().Format(time.DateTime) }

// Count writes a number of things whose plural ends in s.
func Count(n int, thing string) string {
	if n == 1 {
		return "1 " + thing
	}
	return fmt.Sprintf("%d %ss", n, thing)
}

// Join is strings.Join for parts of which some may be empty.
func Join(separator string, parts ...string) string {
	var present []string
	for _, part := range parts {
		if part != "" {
			present = append(present, part)
		}
	}
	return strings.Join(present, separator)
}

// Status writes a status of a run, step, check, round or copy, in the colour of its news.
func Status[S ~string](status S) Span {
	text := strings.ReplaceAll(string(status), "_", " ")
	switch text {
	case "pass", "passed", "ran", "done", "succeeded", "kept", "published", "written", "approved":
		return Green.Of(text)
	case "fail", "failed", "stopped", "broken", "crashed", "timed out", "breached", "faulted", "refused", "rejected":
		return Red.Of(text)
	case "warn", "waiting", "undone", "cut off", "withheld", "interrupted", "may run":
		return Yellow.Of(text)
	case "running", "would run":
		return Cyan.Of(text)
	}
	return Dim.Of(text)
}

// FirstLine is text up to its first line break.
func FirstLine(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return line
}

package term

import (
	"strconv"
	"strings"

	"baton/pipeline"
)

// ShortName is the least that a command needs to be told of an address:
// clip[a.mp4].review.speed for module.clip["a.mp4"].gate.review.check.speed.
func ShortName(address string) string {
	instance, part, err := pipeline.CutAddress(address)
	if err != nil {
		return address
	}
	var names []string
	for _, step := range instance.Path() {
		switch quoted := strconv.Quote(step.Key); {
		case step.Key == "":
			names = append(names, step.Name)
		case quoted == `"`+step.Key+`"` && !strings.ContainsAny(step.Key, "[]"):
			names = append(names, step.Name+"["+step.Key+"]")
		default:
			names = append(names, step.Name+"["+quoted+"]")
		}
	}
	return Join(".", strings.Join(names, "."), part[strings.IndexByte(part, '.')+1:])
}

// Pattern is an address with [*] for each of its keys.
func Pattern(address string) string {
	instance, part, err := pipeline.CutAddress(address)
	if err != nil {
		return address
	}
	var steps []string
	for _, step := range instance.Path() {
		text := string(step.Kind) + "." + step.Name
		if step.Key != "" {
			text += "[*]"
		}
		steps = append(steps, text)
	}
	return Join(".", strings.Join(steps, "."), part)
}

package local

import (
	"errors"
	"fmt"
	"math"
	"os"
	"strconv"
	"strings"

	"baton/contracts"
	"baton/contracts/store"
	"baton/contracts/textfile"
	"baton/stages"
)

const tellLimit = 1 << 20

// readTold keeps every line that it understands, so that a cost counts even beside a faulty line.
func (a *attempt) readTold() (told stages.Told) {
	stamp, err := store.StampOf(a.slot.tell())
	if err != nil {
		return told
	}
	defer store.Remove(a.slot.tell()) //nolint:errcheck // it is in baton's own folder
	var faults []string
	fault := func(format string, args ...any) { faults = append(faults, fmt.Sprintf(format, args...)) }
	defer func() {
		if len(faults) > 0 {
			a.breach(contracts.TellMalformed, "BATON_TELL", "%s told baton something that it cannot use: %s", a.Owner, some(faults))
		}
	}()
	if !stamp.IsFile() || stamp.Size > tellLimit {
		fault("$BATON_TELL must be a plain file of at most 1 MiB")
		return told
	}
	file, err := os.Open(a.slot.tell())
	if err != nil {
		fault("%v", err)
		return told
	}
	defer file.Close()
	for line, err := range textfile.Lines(file) {
		if err != nil {
			fault("$BATON_TELL: %v", err)
		} else if err := a.hear(&told, line.Text); err != nil {
			fault("line %d of $BATON_TELL, %s: %v", line.Number, textfile.Quote(a.masker.String(line.Text)), err)
		}
	}
	return told
}

func (a *attempt) hear(told *stages.Told, line string) error {
	name, value, isPair := strings.Cut(line, "=")
	name, value = strings.TrimSpace(name), strings.TrimSpace(value)
	switch {
	case !isPair && name == "":
	case !isPair || name != "cost" && name != "note" && name != "stop" && name != "wake_in":
		return errors.New("write cost=DOLLARS, note=TEXT, stop=REASON or wake_in=DURATION")
	case value == "":
		return fmt.Errorf("%s has no value", name)
	case name == "cost":
		dollars, err := strconv.ParseFloat(value, 64)
		if err != nil || !(dollars >= 0) || math.IsInf(told.Dollars+dollars, 0) {
			return errors.New("write US dollars as a plain number that is not negative, such as cost=0.25")
		}
		told.Dollars += dollars
	case name == "wake_in":
		if _, err := strconv.ParseFloat(value, 64); err == nil {
			value += "s"
		}
		wait, ok := stages.ParseDuration(value)
		if !ok || wait < 0 {
			return errors.New("write seconds or a duration, such as wake_in=90 or wake_in=5m")
		}
		told.WakeIn = &wait
	case name == "note":
		told.Notes = append(told.Notes, validText(a.masker.String(value)))
	default:
		told.Stop = strings.TrimPrefix(told.Stop+"; "+validText(a.masker.String(value)), "; ")
	}
	return nil
}

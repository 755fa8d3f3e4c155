package local

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"baton/contracts"
	"baton/contracts/readaudit"
	"baton/contracts/store"
	"baton/stages"
)

// namesShown bounds a list of names in a message.
const namesShown = 5

// inputAudit is the audit of one member of an input.
type inputAudit struct {
	member *laid
	watch  *readaudit.Watch
}

func (a *attempt) startAudits() {
	for _, l := range a.laid {
		if l.input == nil || l.input.Read == stages.ReadExpression {
			continue
		}
		// A watch on a folder serves all its files, and a user has only so many watches.
		many := len(l.files) > 1 || len(l.input.Members) > 1
		files := make([]readaudit.File, len(l.files))
		for i, file := range l.files {
			files[i].Path = file.path
			if file.means == symlinked {
				files[i].Way = readaudit.Linked
			} else if many || file.means == hardLinked {
				files[i].Way = readaudit.InFolder
			}
		}
		a.audits = append(a.audits, inputAudit{l, a.auditor.Watch(files)})
	}
}

// finishAudits must come before baton opens anything in the attempt's folder. A command that
// failed may not have got as far as its inputs, so only one that exited zero is judged.
func (a *attempt) finishAudits(judge bool) map[string]contracts.Reading {
	if len(a.Inputs) == 0 {
		return nil
	}
	parts, unread := map[*stages.Input][]contracts.Reading{}, map[*stages.Input][]*laid{}
	var linkedTo []string
	for _, audit := range a.audits {
		reading, input := audit.watch.Finish(), audit.member.input
		if reading == contracts.Unread {
			if linkedTo == nil {
				linkedTo = a.linkTargetsInOutputs()
			}
			if a.isAmong(audit.member, linkedTo) {
				reading = contracts.NotObserved
			} else {
				unread[input] = append(unread[input], audit.member)
			}
		}
		parts[input] = append(parts[input], reading)
	}
	readings := make(map[string]contracts.Reading, len(a.Inputs))
	for i := range a.Inputs {
		input := &a.Inputs[i]
		reading := readaudit.Any(parts[input])
		switch input.Read {
		case stages.ReadExpression:
			reading = contracts.Read
		case stages.ReadEach:
			reading = readaudit.Each(parts[input])
		}
		readings[input.Name] = reading
		if judge && reading == contracts.Unread && input.Read != stages.ReadWaived {
			a.unopened(input, unread[input])
		}
	}
	return readings
}

// linkTargetsInOutputs lists what the outputs link to. Handing an input on by a link is a use of it.
func (a *attempt) linkTargetsInOutputs() []string {
	targets := []string{}
	for _, output := range a.Outputs {
		_ = filepath.WalkDir(a.path(output.At), func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type() == fs.ModeSymlink {
				if target, err := filepath.EvalSymlinks(path); err == nil {
					targets = append(targets, target)
				}
			}
			return nil // a faulty output is reported with the outputs
		})
	}
	return targets
}

func (a *attempt) isAmong(member *laid, targets []string) bool {
	if len(targets) == 0 {
		return false
	}
	path, err := filepath.EvalSymlinks(a.path(member.At))
	return err == nil && slices.ContainsFunc(targets, func(target string) bool {
		return store.Within(path, target) || store.Within(target, path)
	})
}

func (a *attempt) unopened(input *stages.Input, members []*laid) {
	places := make([]string, len(members))
	for i, member := range members {
		places[i] = fmt.Sprintf("%s (laid in as %s)", member.Origin, member.At)
	}
	extent := "its input"
	if len(members) < len(input.Members) {
		extent = fmt.Sprintf("%d of the %d members of its input", len(members), len(input.Members))
	}
	a.breach(contracts.InputUnopened, input.Name,
		"%s never opened %s %q, so its result owes nothing to %s. Have the command read ${input.%s}, or remove the input; if it need not be read, set must_read = false",
		a.Owner, extent, input.Name, some(places), input.Name)
}

func some(names []string) string {
	if len(names) > namesShown {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:namesShown], ", "), len(names)-namesShown)
	}
	return strings.Join(names, ", ")
}

package findings

import (
	"cmp"
	"encoding/json"
	"net/url"
	"strconv"
	"strings"

	"baton/contracts"
)

// longestBaseChain ends a chain of uriBaseId that runs in a circle.
const longestBaseChain = 16

type sarifRun struct {
	Tool struct {
		Driver struct {
			Rules                []sarifRule
			GlobalMessageStrings map[string]sarifMessage
		}
	}
	OriginalURIBaseIDs map[string]sarifArtifact
	Artifacts          []struct{ Location sarifArtifact }
	Invocations        []struct{ ToolExecutionNotifications, ToolConfigurationNotifications []sarifResult }
	Results            json.RawMessage
}

type sarifRule struct {
	ID                   string
	MessageStrings       map[string]sarifMessage
	ShortDescription     sarifMessage
	DefaultConfiguration struct{ Level string }
}

type sarifMessage struct {
	Text, ID  string
	Arguments []string
}

type sarifArtifact struct {
	URI, URIBaseID string
	Index          *int
}

type sarifResult struct {
	RuleID                     string
	RuleIndex                  *int
	Rule                       struct{ ID string }
	Kind, Level, BaselineState string
	Message                    sarifMessage
	Suppressions               []struct{ Status string }
	Locations                  []struct {
		PhysicalLocation struct {
			ArtifactLocation sarifArtifact
			Region           struct{ StartLine int }
		}
	}
}

func (run *sarifRun) read(found *list) error {
	rules := map[string]sarifRule{}
	for _, rule := range run.Tool.Driver.Rules {
		rules[rule.ID] = rule
	}
	// A file that the tool could not parse is told of here, and not among the results.
	for _, invocation := range run.Invocations {
		for _, notice := range append(invocation.ToolConfigurationNotifications, invocation.ToolExecutionNotifications...) {
			if notice.Level == "error" {
				found.add(run.finding(notice, sarifRule{}))
			}
		}
	}
	return each(run.Results, "result", func(result sarifResult) error {
		if !result.stands() {
			return nil
		}
		id := cmp.Or(result.RuleID, result.Rule.ID, element(run.Tool.Driver.Rules, result.RuleIndex).ID)
		rule := rules[id]
		rule.ID = id
		if warning := cmp.Or(result.Level, rule.DefaultConfiguration.Level) != "error"; found.admit(warning) {
			found.keep(run.finding(result, rule), warning)
		}
		return nil
	})
}

// stands reports whether the result is a complaint that has been neither waived nor mended.
func (r sarifResult) stands() bool {
	if r.Kind == "pass" || r.Kind == "notApplicable" || r.Kind == "informational" || r.BaselineState == "absent" {
		return false
	}
	for _, suppression := range r.Suppressions {
		if suppression.Status == "rejected" || suppression.Status == "underReview" {
			return true
		}
	}
	return len(r.Suppressions) == 0
}

func (run *sarifRun) finding(result sarifResult, rule sarifRule) contracts.Finding {
	message := result.Message
	text := cmp.Or(message.Text, rule.MessageStrings[message.ID].Text,
		run.Tool.Driver.GlobalMessageStrings[message.ID].Text, rule.ShortDescription.Text, rule.ID)
	if len(message.Arguments) > 0 {
		pairs := []string{"{{", "{", "}}", "}"}
		for i, argument := range message.Arguments {
			pairs = append(pairs, "{"+strconv.Itoa(i)+"}", tidy(argument, fieldBytes))
		}
		text = strings.NewReplacer(pairs...).Replace(tidy(text, messageBytes))
	}
	f := contracts.Finding{Message: text, Kind: rule.ID}
	if len(result.Locations) > 0 {
		at := result.Locations[0].PhysicalLocation
		f.File, f.Line = run.path(at.ArtifactLocation), at.Region.StartLine
	}
	return f
}

// path follows an artifact's chain of bases as far as the report gives it.
func (run *sarifRun) path(artifact sarifArtifact) string {
	if artifact.URI == "" {
		artifact = element(run.Artifacts, artifact.Index).Location
	}
	uri := artifact.URI
	for range longestBaseChain {
		artifact = run.OriginalURIBaseIDs[artifact.URIBaseID]
		if artifact.URI == "" || uri == "" || uri[0] == '/' || strings.Contains(uri, ":/") {
			break
		}
		uri = strings.TrimSuffix(artifact.URI, "/") + "/" + uri
	}
	if rest, ok := strings.CutPrefix(uri, "file:"); ok {
		uri = strings.TrimPrefix(strings.TrimPrefix(rest, "//localhost"), "//")
	}
	if path, err := url.PathUnescape(uri); err == nil {
		return path
	}
	return uri
}

// element gives the element at an index that may be absent or, as SARIF's -1 is, out of range.
func element[T any](array []T, index *int) (value T) {
	if index != nil && *index >= 0 && *index < len(array) {
		return array[*index]
	}
	return value
}

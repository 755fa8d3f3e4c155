package hclspec

import (
	"context"
	"slices"

	"baton/pipeline"
	"baton/pipeline/hclspec/suggest"
)

func (l *loader) decodeNotifies(blocks []*body) {
	for _, b := range l.unique(blocks) {
		s := l.settings(b)
		decl := &pipeline.Notify{Name: b.name, Source: sourceOf(b.at), On: s.notifiedEnds()}
		l.exactlyOne(b, "url_secret", "run")
		l.requires(b, "run", "uses", "env", "secrets")
		if name, ok := s.text("url_secret"); ok {
			decl.URLSecret, l.def.Secrets = name, append(l.def.Secrets, name)
		}
		message, w := l.attribute(b, "message"), l.decodeWork(b)
		ev := l.probe()
		ev.value(message)
		l.probeWork(ev, w)
		decl.Resolve = l.notifier(message, w)
		l.def.Notifies = append(l.def.Notifies, decl)
	}
}

func (s settings) notifiedEnds() []string {
	v := s.value("on")
	if !isSet(v) {
		return []string{"failed", "waiting"}
	}
	on, ends := distinct(textsOf(v)), []string{"failed", "waiting", "passed"}
	if len(on) == 0 {
		s.errorf("on", "Empty on", `List any of "failed", "waiting" and "passed", or leave on out for the first two.`)
	}
	for _, end := range on {
		if !slices.Contains(ends, end) {
			s.errorf("on", "Invalid on", `A run ends as "failed", "waiting" or "passed".%s`, suggest.Hint(end, "", ends))
		}
	}
	return on
}

// notifier makes a notification's Resolve.
func (p *program) notifier(message *attribute, w *work) func(pipeline.RunFacts) (string, *pipeline.Task, error) {
	return func(facts pipeline.RunFacts) (string, *pipeline.Task, error) {
		ev := instance{scope: p.declared}.newEvaluation(context.Background(), noResults{})
		ev.facts = &facts
		text := facts.Summary
		if v := ev.value(message); isSet(v) {
			text = v.AsString()
		}
		var task *pipeline.Task
		if w.run != nil {
			task = new(ev.task(w, nil))
		}
		if ev.failed() {
			return "", nil, ev.err()
		}
		return text, task, nil
	}
}

// noResults is the world of expressions that validation keeps from asking for a result or a measure.
type noResults struct{ pipeline.World }

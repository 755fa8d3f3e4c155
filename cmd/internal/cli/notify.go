package cli

import (
	"context"

	"baton/pipeline/event"
	"baton/pipeline/notify"
)

// notify sends the notifications that a run calls for. Whatever becomes of them, the run stays as it ended.
func (a *app) notify(ctx context.Context, p *project, run *event.Summary) {
	runner := p.runner()
	defer a.closeRunner(runner)
	notifier := notify.Notifier{Definition: p.def, Ledger: p.ledger, Runner: runner, Vault: p.vault}
	for _, delivery := range notifier.Send(ctx, run) {
		if delivery.Problem != "" {
			a.warnf("notify.%s was not sent: %s", delivery.Name, delivery.Problem)
		}
	}
	_ = a.err.Flush()
}

// Package notify tells people how a run ended, through a service's URL or a command.
package notify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"time"

	"baton/contracts"
	"baton/pipeline"
	"baton/pipeline/event"
	"baton/pipeline/ledger"
	"baton/stages"
	"baton/stages/secrets"
)

// DefaultTimeout is how long a notification may take.
const DefaultTimeout = 20 * time.Second

// Notifier sends a definition's notifications.
type Notifier struct {
	Definition *pipeline.Definition
	Ledger     *ledger.Ledger
	Runner     stages.Runner
	Vault      *secrets.Vault
	Timeout    time.Duration // zero: DefaultTimeout
}

// Delivery is what became of one notification.
type Delivery struct {
	Name    string `json:"name"`              // its position, from 1, if it has no name
	Problem string `json:"problem,omitempty"` // masked; empty when it was sent
}

// Send sends, all at once, the notifications that a run calls for.
func (n Notifier) Send(ctx context.Context, run *event.Summary) []Delivery {
	if run.Status == ledger.RunInterrupted || len(n.Definition.Notifies) == 0 {
		return nil
	}
	var questions []contracts.Digest
	for _, question := range run.Questions {
		questions = append(questions, question.Key())
	}
	facts := pipeline.RunFacts{ID: run.ID, Status: string(run.Status), Summary: describe(run, n.mask)}

	var due []pipeline.Notify
	for i, declared := range n.Definition.Notifies {
		notify := *declared
		if notify.Name = cmp.Or(notify.Name, strconv.Itoa(i+1)); n.due(notify, run.Status, questions) {
			due = append(due, notify)
		}
	}
	deliveries := make([]Delivery, len(due))
	var sending sync.WaitGroup
	for i, notify := range due {
		sending.Go(func() {
			deliveries[i].Name = notify.Name
			if err := n.deliver(ctx, notify, facts); err != nil {
				deliveries[i].Problem = n.mask(err.Error())
			} else if len(questions) > 0 {
				_ = n.Ledger.SaveAnnounced(notify.Name, questions) // at worst they are told of twice
			}
		})
	}
	sending.Wait()
	return deliveries
}

// due tells of each question once, also when it is asked in a run that failed elsewhere.
func (n Notifier) due(notify pipeline.Notify, status ledger.RunStatus, questions []contracts.Digest) bool {
	on := func(status ledger.RunStatus) bool { return slices.Contains(notify.On, string(status)) }
	if len(questions) == 0 || !on(ledger.RunWaiting) || (status != ledger.RunWaiting && on(status)) {
		return on(status)
	}
	unannounced, err := n.Ledger.Unannounced(notify.Name, questions)
	return err != nil || len(unannounced) > 0
}

func (n Notifier) deliver(ctx context.Context, notify pipeline.Notify, facts pipeline.RunFacts) error {
	message, task, err := notify.Resolve(facts)
	if err != nil {
		return err
	}
	message = clip(n.mask(message), longestMessage)
	timeout := cmp.Or(n.Timeout, DefaultTimeout)
	if task != nil {
		return n.runCommand(ctx, notify.Name, facts.ID, task, message, cmp.Or(task.Timeout, timeout))
	}
	address, err := n.secret(notify.URLSecret)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("the service did not answer within %s", timeout))
	defer cancel()
	if err = post(ctx, address, message); errors.Is(err, errUnusableURL) {
		return fmt.Errorf("secret %s %w", notify.URLSecret, err)
	}
	return err
}

func (n Notifier) mask(text string) string { return n.Vault.Masker().String(text) }

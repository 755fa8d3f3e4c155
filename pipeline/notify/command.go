package notify

import (
	"context"
	"fmt"
	"maps"
	"strings"
	"time"

	"baton/pipeline"
	"baton/stages"
	"baton/stages/local"
)

// messageVariable holds the message in the environment of a notification's command.
const messageVariable = "BATON_MESSAGE"

func (n Notifier) runCommand(ctx context.Context, name string, run int64, task *pipeline.Task, message string, timeout time.Duration) error {
	files, err := local.ProjectFiles(ctx, n.Ledger.Store(), n.Definition.Dir, n.Definition.Tools, task.Command, task.Uses, nil)
	if err != nil {
		return err
	}
	env := map[string]string{messageVariable: message}
	maps.Copy(env, task.Env)
	result, err := n.Runner.Run(ctx, stages.Attempt{
		Owner: "notify." + name, Command: task.Command, Env: env, PassEnv: task.PassEnv, Secrets: task.Secrets,
		Files: files, Timeout: timeout, Log: fmt.Sprintf("logs/%d/notify.%s.log", run, name),
	})
	var problem string
	switch {
	case err != nil || result.Ending == stages.Succeeded:
		return err
	case result.Ending == stages.TimedOut:
		problem = fmt.Sprintf("timed out after %s", timeout)
	case result.Ending == stages.Breached:
		problem = "breached its contract: " + result.Breaches[0].Message
	default:
		problem = fmt.Sprintf("exited with status %d", result.ExitCode)
	}
	return fmt.Errorf("its command %s", strings.Join(present(problem, lastLine(result.Tail), result.Hint), ": "))
}

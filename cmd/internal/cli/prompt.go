package cli

import (
	"bufio"
	"context"
	"os"
	"strings"

	"golang.org/x/sys/unix"

	"baton/cmd/internal/term"
	"baton/pipeline/ledger"
)

// prompt puts a run's questions to the person at the terminal.
type prompt struct {
	screen  *term.Printer
	project *project
	input   *bufio.Reader
}

func newPrompt(screen *term.Printer, p *project) *prompt {
	return &prompt{screen: screen, project: p, input: bufio.NewReader(os.Stdin)}
}

// ask leaves the question unanswered at Ctrl-C and at the end of input. Enter alone answers nothing.
func (p *prompt) ask(ctx context.Context, question *ledger.Question) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	p.discardTypeahead()
	p.screen.Printf("\n")
	p.screen.Asking(question)
	p.screen.Exhibits(p.project.place, p.project.ledger.Store(), question)
	p.screen.Printf("\n")
	for {
		answer, ok := p.read(ctx, "Approve? [y]es, [n]o, [l]ater:")
		switch strings.ToLower(answer) {
		case "y", "yes":
			question.Answer = ledger.Approved
			return nil
		case "n", "no":
			if question.Note, ok = p.read(ctx, "What is wrong with it?"); ok {
				question.Answer = ledger.Rejected
			}
			return nil
		case "l", "later":
			return nil
		}
		if !ok {
			return nil
		}
	}
}

// discardTypeahead drops the lines typed before the question was shown, so that a stray "y" approves nothing.
func (p *prompt) discardTypeahead() {
	p.input.Reset(os.Stdin)
	for line := make([]byte, 4096); ; {
		if ready, err := unix.Poll([]unix.PollFd{{Fd: int32(unix.Stdin), Events: unix.POLLIN}}, 0); err != nil || ready == 0 {
			return
		}
		if n, _ := os.Stdin.Read(line); n == 0 {
			return
		}
	}
}

func (p *prompt) read(ctx context.Context, request string) (line string, ok bool) {
	p.screen.Printf("%s ", term.Bold.Of(request))
	if p.screen.Flush() != nil {
		return "", false
	}
	// A read from a terminal cannot be cancelled. Once ctx has ended, nothing reads again.
	typed := make(chan string, 1)
	go func() {
		defer close(typed)
		if line, err := p.input.ReadString('\n'); err == nil {
			typed <- line
		}
	}()
	select {
	case line, ok = <-typed:
	case <-ctx.Done():
	}
	if !ok {
		p.screen.Printf("\n")
	}
	return strings.TrimSpace(line), ok
}

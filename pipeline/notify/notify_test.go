package notify

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/textproto"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"baton/contracts"
	"baton/gates"
	"baton/pipeline"
	"baton/pipeline/event"
	"baton/pipeline/ledger"
	"baton/stages/local"
	"baton/stages/script"
	"baton/stages/secrets"
)

const password = "correct-horse-battery"

// notifier has one notification, which runs task or else posts to url.
func notifier(t *testing.T, url string, task *pipeline.Task, on ...string) Notifier {
	t.Helper()
	dir := t.TempDir()
	book, err := ledger.Open(filepath.Join(dir, ".baton"))
	if err != nil {
		t.Fatal(err)
	}
	vault, err := secrets.Open(secrets.Options{
		Dir: dir, Secrets: []string{"HOOK"}, Environ: []string{"PATH=" + os.Getenv("PATH"), "HOOK=" + url, "DB_PASSWORD=" + password},
	})
	if err != nil {
		t.Fatal(err)
	}
	runner := local.New(local.Options{ProjectDir: dir, Store: book.Store(), Vault: vault})
	t.Cleanup(func() { _, _ = runner.Close(), book.Close() })
	notify := &pipeline.Notify{Name: "team", On: on, URLSecret: "HOOK", Resolve: func(facts pipeline.RunFacts) (string, *pipeline.Task, error) {
		return facts.Summary, task, nil
	}}
	return Notifier{Definition: &pipeline.Definition{Dir: dir, Notifies: []*pipeline.Notify{notify}}, Ledger: book, Runner: runner, Vault: vault}
}

func ended(status ledger.RunStatus, questions ...string) *event.Summary {
	run := &event.Summary{Run: ledger.Run{ID: 7, Pipeline: "nightly", Status: status}}
	for _, text := range questions {
		run.Questions = append(run.Questions, ledger.Question{Gate: "gate.review", Text: text})
	}
	return run
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func problemOf(t *testing.T, n Notifier, run *event.Summary) string {
	t.Helper()
	deliveries := n.Send(t.Context(), run)
	if len(deliveries) != 1 {
		t.Fatalf("deliveries: %v", deliveries)
	}
	return deliveries[0].Problem
}

func TestWebhookHearsWhatFailedAndWhy(t *testing.T) {
	bodies := make(chan string, 1)
	url := serve(t, func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		bodies <- r.URL.Path + "\n" + string(body)
	})
	run := ended(ledger.RunFailed, "Ship it?")
	run.Counts = ledger.Counts{Ran: 3, Failed: 1}
	run.Failures = []event.Failure{{Stage: "stage.load", Problem: "it exited with status 1", Attempt: &ledger.Attempt{
		Report: ledger.Report{Tail: "connecting\ndenied for " + password + "\x00\n"},
	}}}
	run.Handovers = []event.Handover{{Gate: "gate.rows", Reason: "no fix is left", Verdict: &gates.Verdict{Checks: []gates.CheckResult{
		{Name: "fine", Status: gates.Pass},
		{Name: "nulls", Status: gates.Fail, Findings: []contracts.Finding{{File: "a.csv", Line: 4, Message: "no price"}}},
	}}}}
	want := `/hook
nightly: run 7 failed (3 ran, 1 failed)
stage.load: it exited with status 1: denied for ***
gate.rows: check.nulls: 1 finding: a.csv:4: no price; no fix is left
gate.review asks: Ship it?
Answer with baton approve or baton reject.`
	for _, scheme := range []string{"", "generic+"} {
		if problem := problemOf(t, notifier(t, scheme+url+"/hook", nil, "failed"), run); problem != "" {
			t.Fatal(problem)
		}
		if got := <-bodies; got != want {
			t.Errorf("got:\n%s\nwant:\n%s", got, want)
		}
	}
}

func TestMail(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	mail := make(chan string, 1)
	go func() {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		defer conn.Close()
		lines := textproto.NewReader(bufio.NewReader(conn))
		fmt.Fprint(conn, "220 ready\r\n")
		for line, err := lines.ReadLine(); err == nil && line != "QUIT"; line, err = lines.ReadLine() {
			if line == "DATA" {
				fmt.Fprint(conn, "354 go on\r\n")
				text, _ := lines.ReadDotBytes()
				mail <- string(text)
			}
			fmt.Fprint(conn, "250 ok\r\n")
		}
		fmt.Fprint(conn, "221 bye\r\n")
	}()
	url := "smtp://" + listener.Addr().String() + "/?from=baton@example.com&to=me@example.com&auth=None&encryption=None&usestarttls=no"
	if problem := problemOf(t, notifier(t, url, nil, "passed"), ended(ledger.RunPassed)); problem != "" {
		t.Fatal(problem)
	}
	if text := <-mail; !strings.Contains(text, "nightly: run 7 passed") {
		t.Errorf("the mail: %s", text)
	}
}

func TestWhichRunsAreToldOf(t *testing.T) {
	statuses := make(chan int, 1)
	url := serve(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(<-statuses) })
	both, waiting := notifier(t, url, nil, "failed", "waiting"), notifier(t, url, nil, "waiting")
	for _, step := range []struct {
		name    string
		n       Notifier
		run     *event.Summary
		refused bool
		sent    int
	}{
		{"a pass", both, ended(ledger.RunPassed), false, 0},
		{"an interruption", both, ended(ledger.RunInterrupted, "A?"), false, 0},
		{"a question that does not get through", both, ended(ledger.RunWaiting, "A?"), true, 1},
		{"that question again", both, ended(ledger.RunWaiting, "A?"), false, 1},
		{"a question that was told of", both, ended(ledger.RunWaiting, "A?"), false, 0},
		{"one more question", both, ended(ledger.RunWaiting, "A?", "B?"), false, 1},
		{"one question fewer", both, ended(ledger.RunWaiting, "B?"), false, 0},
		{"a failure beside an old question", both, ended(ledger.RunFailed, "B?"), false, 1},
		{"a failure that nobody asked for", waiting, ended(ledger.RunFailed), false, 0},
		{"a new question beside it", waiting, ended(ledger.RunFailed, "C?"), false, 1},
		{"the same again", waiting, ended(ledger.RunFailed, "C?"), false, 0},
	} {
		status := http.StatusOK
		if step.refused {
			status = http.StatusBadGateway
		}
		statuses <- status
		deliveries := step.n.Send(t.Context(), step.run)
		if posted := 1 - len(statuses); posted != step.sent || len(deliveries) != step.sent {
			t.Fatalf("%s: %d posts and deliveries %v, want %d", step.name, posted, deliveries, step.sent)
		}
		if step.sent == 0 {
			<-statuses
		}
	}
}

func TestProblemsHoldNoPartOfTheURL(t *testing.T) {
	const token = "T0KENinTHEpath"
	closed := httptest.NewServer(nil)
	closed.Close()
	release := make(chan struct{})
	hanging := serve(t, func(http.ResponseWriter, *http.Request) { <-release })
	defer close(release)
	for url, want := range map[string]string{
		serve(t, http.NotFound) + "/" + token:                           "404 Not Found",
		closed.URL + "/" + token:                                        "connection refused",
		"generic://" + closed.URL[7:] + "/" + token + "?disabletls=yes": "connection refused",
		hanging + "/" + token:                                           "did not answer within",
		"pigeon://127.0.0.1/" + token:                                   "secret HOOK does not hold a URL",
		"http://127.0.0.1:port/" + token:                                "secret HOOK does not hold a URL",
		"":                                                              "secret HOOK is not set",
	} {
		n := notifier(t, url, nil, "failed")
		if strings.HasPrefix(url, hanging) {
			n.Timeout = 20 * time.Millisecond
		}
		problem := problemOf(t, n, ended(ledger.RunFailed))
		if !strings.Contains(problem, want) || strings.Contains(problem, token) || strings.Contains(problem, "127.0.0.1") {
			t.Errorf("%s: %q, want %q and nothing of the URL", url, problem, want)
		}
	}
}

func TestCommand(t *testing.T) {
	heard := filepath.Join(t.TempDir(), "heard")
	run := ended(ledger.RunWaiting, `"; $(touch x) '`)
	task := &pipeline.Task{Command: script.Command{Script: `printf %s "$BATON_MESSAGE" > "$TO"`}, Env: map[string]string{"TO": heard}}
	if problem := problemOf(t, notifier(t, "", task, "waiting"), run); problem != "" {
		t.Fatal(problem)
	}
	if text, _ := os.ReadFile(heard); !strings.Contains(string(text), `asks: "; $(touch x) '`) {
		t.Errorf("the command heard %q", text)
	}
	for text, want := range map[string]string{
		"echo no route for " + password + "; exit 4": "its command exited with status 4: no route for ***",
		"sleep 600": "its command timed out after 20ms",
	} {
		n := notifier(t, "", &pipeline.Task{Command: script.Command{Script: text}}, "waiting")
		if text == "sleep 600" {
			n.Timeout = 20 * time.Millisecond
		}
		if problem := problemOf(t, n, run); problem != want {
			t.Errorf("got %q, want %q", problem, want)
		}
	}
}

func TestMessageIsBounded(t *testing.T) {
	run := ended(ledger.RunFailed, "Ship it?")
	for pad := range 500 {
		// At some length the cut falls inside the password, and at others inside a character.
		run.Failures = []event.Failure{{Stage: "stage.a", Problem: strings.Repeat("x", pad) + password + strings.Repeat("語", 200)}}
		text := describe(run, func(s string) string { return strings.ReplaceAll(s, password, "***") })
		if strings.Contains(text, password[:3]) || !utf8.ValidString(text) {
			t.Fatalf("%q", text)
		}
	}
	for range 10 {
		run.Failures = append(run.Failures, run.Failures...)
	}
	text := describe(run, strings.Clone)
	if len(text) > longestMessage || !strings.Contains(text, "and 1015 more") || !strings.Contains(text, "Ship it?") {
		t.Errorf("%d bytes:\n%s", len(text), text)
	}
}

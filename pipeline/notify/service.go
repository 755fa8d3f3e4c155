package notify

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"

	"github.com/nicholas-fedor/shoutrrr/pkg/router"
)

var errUnusableURL = errors.New("does not hold a URL that a service takes; write one such as " +
	"telegram://TOKEN@telegram?chats=ID, slack://hook:T-B-X@webhook, smtp://USER:PASSWORD@HOST:587/?from=A&to=B or https://HOST/PATH")

// boundRequests keeps a server that never answers from gathering connections for as long as baton serves.
// Shoutrrr takes no context, and most of its services use the default client.
var boundRequests = sync.OnceFunc(func() { http.DefaultClient.Timeout = 2 * DefaultTimeout })

func (n Notifier) secret(name string) (value string, err error) {
	entries, err := n.Vault.Environment(nil, nil, []string{name})
	for _, entry := range entries {
		if rest, ok := strings.CutPrefix(entry, name+"="); ok {
			value = strings.TrimSpace(rest)
		}
	}
	return value, err
}

// post sends a message to the service that a URL names. No error holds any part of the URL.
func post(ctx context.Context, address, message string) error {
	boundRequests()
	if strings.HasPrefix(address, "http://") || strings.HasPrefix(address, "https://") {
		address = "generic+" + address
	}
	done := make(chan error, 1)
	go func() {
		defer func() {
			if recover() != nil { // some services index the parts of a URL without counting them
				done <- errUnusableURL
			}
		}()
		service, err := new(router.ServiceRouter).Locate(address)
		if err != nil {
			done <- errUnusableURL
		} else if err := service.Send(message, nil); err != nil {
			done <- fmt.Errorf("the %s service did not take it%s", service.GetID(), causeIn(err.Error()))
		} else {
			done <- nil
		}
	}()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// causeIn recognises a known cause in a service's error. The error's own text cannot be shown:
// services quote the URL in pieces and rewritten, which no mask would match.
func causeIn(text string) string {
	causes := []string{
		"connection refused", "connection reset", "no such host", "network is unreachable", "no route to host", "i/o timeout",
		"certificate", "server gave HTTP response to HTTPS client", "chat not found", "channel_not_found", "invalid_auth", "invalid_token",
		"Unauthorized", "Forbidden", "authentication", "StartTLS",
	}
	for code := http.StatusBadRequest; code <= http.StatusNetworkAuthenticationRequired; code++ {
		if status := fmt.Sprintf("%d %s", code, http.StatusText(code)); http.StatusText(code) != "" && strings.Contains(text, status) {
			return ": " + status
		}
	}
	for _, cause := range causes {
		if strings.Contains(text, cause) {
			return ": " + cause
		}
	}
	return "; check the URL"
}

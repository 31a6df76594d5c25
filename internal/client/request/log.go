package request

import (
	"log/slog"
	"net/http"
	"time"

	"github.com/argoimage/terraform-provider-argoimage/internal/redact"
)

// LoggingTransport returns a transport that passes each request to next, and logs it as a request to the named server.
// It logs no header, query, body or error text, since any of them can hold a secret.
func LoggingTransport(server string, next http.RoundTripper) http.RoundTripper {
	return loggingTransport{server, next}
}

type loggingTransport struct {
	server string
	next   http.RoundTripper
}

func (t loggingTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	started := time.Now()
	resp, err := t.next.RoundTrip(req)
	// Some of Argo CD's paths hold the URL of a repository.
	path := redact.URL(req.URL.Path)
	if req.Response != nil {
		// The server chose this path, and may have put a token in it.
		path = "(redirected)"
	}
	status := slog.String("status", "no reply")
	if err == nil {
		status = slog.Int("status", resp.StatusCode)
	}
	slog.DebugContext(req.Context(), "Request to "+t.server, "method", req.Method, "host", req.URL.Host, "path", path,
		status, "duration", time.Since(started).Round(time.Millisecond).String())
	return resp, err
}

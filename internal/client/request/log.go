package request

import (
	"net/http"
	"time"

	"github.com/hashicorp/terraform-plugin-log/tflog"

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
	fields := map[string]any{
		"method": req.Method,
		"host":   req.URL.Host,
		// Some of Argo CD's paths hold the URL of a repository.
		"path":     redact.URL(req.URL.Path),
		"status":   "no reply",
		"duration": time.Since(started).Round(time.Millisecond).String(),
	}
	if req.Response != nil {
		// The server chose this path, and may have put a token in it.
		fields["path"] = "(redirected)"
	}
	if err == nil {
		fields["status"] = resp.StatusCode
	}
	tflog.Debug(req.Context(), "Request to "+t.server, fields)
	return resp, err
}

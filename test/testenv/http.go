package testenv

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

// requestJSON returns the status and body of the reply. token and body may be empty.
func requestJSON(client *http.Client, token, method, url string, body object.Object) (int, []byte, error) {
	var data bytes.Buffer
	if body != nil {
		if err := json.NewEncoder(&data).Encode(body); err != nil {
			return 0, nil, err
		}
	}
	req, err := http.NewRequest(method, url, &data)
	if err != nil {
		return 0, nil, err
	}
	req.Header.Set("Content-Type", "application/json")
	if token != "" {
		req.Header.Set("Authorization", "Bearer "+token)
	}
	resp, err := client.Do(req)
	if err != nil {
		return 0, nil, err
	}
	defer resp.Body.Close()
	reply, err := io.ReadAll(resp.Body)
	return resp.StatusCode, reply, err
}

// basicAuth guards a handler with a user name and password, unless the user name is empty.
func basicAuth(username, password string, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if u, p, _ := r.BasicAuth(); username != "" && (u != username || p != password) {
			w.Header().Set("WWW-Authenticate", `Basic realm="testenv"`)
			http.Error(w, `{"errors":[{"code":"UNAUTHORIZED","message":"authentication required"}]}`, http.StatusUnauthorized)
			return
		}
		next.ServeHTTP(w, r)
	})
}

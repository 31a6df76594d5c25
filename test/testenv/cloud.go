package testenv

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// CloudLogins are the registry logins that a Cloud hands out, as user names and passwords.
var CloudLogins = map[string]string{
	"AWS":                                  "eyJwYXlsb2FkIjoi/ecr+token==",
	"oauth2accesstoken":                    "ya29.google-token_1",
	"00000000-0000-0000-0000-000000000000": "acr.refresh-token_1",
}

// A Cloud stands in, on loopback, for the services that the login scripts of cloud_registry call.
type Cloud struct {
	// Env is a script's whole environment. It points every endpoint at the stand-in,
	// and its PATH holds only BusyBox, Python and a stand-in for the AWS CLI.
	Env map[string]string
}

// awsStandIn fails as the real program does on a read-only root, and asks the endpoint for the password.
const awsStandIn = `mkdir -p "$HOME/.aws/cli/cache" || exit 255
[ "$1 $2 $3" = "ecr get-login-password --region" ] || exit 252
wget -q -O - "$AWS_ENDPOINT_URL_ECR/ecr/$4"
`

// StartCloud starts the stand-ins. If intercept is not nil, it answers every request in their place.
func StartCloud(t T, intercept http.HandlerFunc) *Cloud {
	t.Helper()
	handler := cloudServices()
	if intercept != nil {
		handler = intercept
	}
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)

	bin := TempDir(t)
	for _, applet := range []string{"sh", "grep", "mkdir", "sed", "timeout", "tr", "wget"} {
		Must(t, os.Symlink(BusyBox(t), filepath.Join(bin, applet)))
	}
	// The python3 on PATH may be a wrapper that needs more than this PATH.
	python := Output(t, exec.Command("python3", "-c", "import sys; print(sys.executable)"))
	Must(t, os.Symlink(strings.TrimSpace(python), filepath.Join(bin, "python3")))
	WriteProgram(t, bin, "aws", "#!"+bin+"/sh\n"+awsStandIn)
	return &Cloud{Env: map[string]string{
		"PATH":   bin,
		"HOME":   os.DevNull, // Not even root can write below it.
		"TMPDIR": TempDir(t),

		"AWS_ENDPOINT_URL_ECR":      server.URL,
		"AWS_ENDPOINT_URL_STS":      server.URL,
		"AWS_EC2_METADATA_DISABLED": "true",
		"GCE_METADATA_HOST":         server.Listener.Addr().String(),

		"ACR_ENDPOINT":               server.URL,
		"AZURE_AUTHORITY_HOST":       server.URL + "/",
		"AZURE_TENANT_ID":            "tenant",
		"AZURE_CLIENT_ID":            "client",
		"AZURE_FEDERATED_TOKEN_FILE": WriteFile(t, TempDir(t), "token", "federated.token\n"),
	}}
}

func cloudServices() http.Handler {
	mux := http.NewServeMux()
	serve := func(pattern, reply string, accepts func(*http.Request) bool) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, req *http.Request) {
			if !accepts(req) {
				w.WriteHeader(http.StatusUnauthorized)
				return
			}
			_, _ = fmt.Fprintln(w, reply)
		})
	}
	serve("GET /ecr/{region}", CloudLogins["AWS"], func(req *http.Request) bool {
		return req.PathValue("region") == "eu-west-1"
	})
	serve("GET /computeMetadata/v1/instance/service-accounts/default/token",
		fmt.Sprintf("{\n  \"access_token\": %q,\n  \"expires_in\": 3599\n}", CloudLogins["oauth2accesstoken"]),
		func(req *http.Request) bool { return req.Header.Get("Metadata-Flavor") == "Google" })
	serve("POST /tenant/oauth2/v2.0/token", `{"token_type":"Bearer","access_token":"entra.token"}`,
		func(req *http.Request) bool {
			return req.PostFormValue("client_id") == "client" && req.PostFormValue("client_assertion") == "federated.token"
		})
	serve("POST /oauth2/exchange", fmt.Sprintf(`{"refresh_token":%q}`, CloudLogins["00000000-0000-0000-0000-000000000000"]),
		func(req *http.Request) bool {
			return req.PostFormValue("access_token") == "entra.token" && req.PostFormValue("service") == "acme.azurecr.io"
		})
	return mux
}

// Install returns the path of a program that runs a script under BusyBox's shell, with nothing but the Cloud's Env.
func (c *Cloud) Install(t T, script string) string {
	t.Helper()
	var env strings.Builder
	for name, value := range c.Env {
		fmt.Fprintf(&env, "'%s=%s' ", name, value)
	}
	dir := TempDir(t)
	path := WriteFile(t, dir, "script.sh", script)
	return WriteProgram(t, dir, "run", fmt.Sprintf("#!/bin/sh\nexec env -i %s '%s' sh '%s'\n", &env, BusyBox(t), path))
}

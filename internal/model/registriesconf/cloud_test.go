package registriesconf

import (
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

const (
	ecrHost    = "123456789012.dkr.ecr.eu-west-1.amazonaws.com"
	googleHost = "europe-west1-docker.pkg.dev"
	azureHost  = "acme.azurecr.io"
)

func TestHostsOfEachCloud(t *testing.T) {
	for address, tc := range map[string]struct{ host, inScript string }{
		ecrHost + "/acme/api":                                   {ecrHost, "region='eu-west-1'\nservice='ecr'\n"},
		"123456789012.dkr.ecr.cn-north-1.amazonaws.com.cn":      {inScript: "region='cn-north-1'"},
		"123456789012.dkr.ecr-fips.us-gov-west-1.amazonaws.com": {inScript: "region='us-gov-west-1'\nservice='ecr-fips'"},
		"123456789012.dkr-ecr.us-west-1.on.aws":                 {inScript: "region='us-west-1'"},
		"us-docker.pkg.dev":                                     {inScript: "oauth2accesstoken"},
		"eu.gcr.io":                                             {inScript: "oauth2accesstoken"},
		" https://Acme.azurecr.io/\r\n":                         {azureHost, "registry='acme.azurecr.io'"}, //nolint:gocritic // The spaces are the case.
		"acme-a1b2c3.azurecr.cn":                                {inScript: "registry='acme-a1b2c3.azurecr.cn'"},
	} {
		if tc.host == "" {
			tc.host = address
		}
		login, err := CloudLoginFor(address)
		entry := login.Entry
		if err != nil || entry.Prefix != tc.host || entry.APIURL != "https://"+tc.host ||
			entry.Credentials != "ext:/scripts/"+login.ScriptName || entry.CredentialsExpire <= 0 {
			t.Errorf("%q: got %+v, %v", address, entry, err)
		}
		if !strings.Contains(login.Script, tc.inScript) || strings.Contains(login.Script, "@") {
			t.Errorf("%q: want %q and no placeholder in:\n%s", address, tc.inScript, login.Script)
		}
	}
}

func TestOtherTextsGetAnErrorAndNoScript(t *testing.T) {
	for _, address := range []string{
		"", "ghcr.io", "public.ecr.aws", "azurecr.io", "europe-west1-npm.pkg.dev", "notgcr.io",
		azureHost + ".example.com", azureHost + ":8443", "https://bot:hunter2@" + azureHost,
		"a';id;'.azurecr.io", "$(id).azurecr.io", azureHost + "\nid", "id\n" + azureHost, azureHost + "/`id`",
		"123456789012.dkr.ecr.eu-west-1';id;'.amazonaws.com",
	} {
		_, err := CloudLoginFor(address)
		if err == nil || !strings.Contains(err.Error(), `like "acme.azurecr.io"`) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: got %v", address, err)
		}
	}
}

func scriptFor(t *testing.T, host string) string {
	t.Helper()
	login, err := CloudLoginFor(host)
	testenv.Must(t, err)
	return login.Script
}

func run(t *testing.T, cloud *testenv.Cloud, host string) (stdout, stderr string, err error) {
	t.Helper()
	var out, errOut strings.Builder
	cmd := exec.Command(cloud.Install(t, scriptFor(t, host)))
	cmd.Stdout, cmd.Stderr = &out, &errOut
	err = cmd.Run()
	return out.String(), errOut.String(), err
}

func TestEachScriptPrintsOneLoginAndPassesShellcheck(t *testing.T) {
	cloud := testenv.StartCloud(t, nil)
	for host, user := range map[string]string{
		ecrHost: "AWS", googleHost: "oauth2accesstoken", azureHost: "00000000-0000-0000-0000-000000000000",
	} {
		stdout, stderr, err := run(t, cloud, host)
		if stdout != user+":"+testenv.CloudLogins[user]+"\n" || stderr != "" || err != nil {
			t.Errorf("%s: got %q, %q, %v", host, stdout, stderr, err)
		}
		shellcheck := exec.Command(testenv.ShellCheck.Path(t), "-")
		shellcheck.Stdin = strings.NewReader(scriptFor(t, host))
		testenv.Output(t, shellcheck)
	}
}

func TestAFailingScriptSaysWhyAndPrintsNoLogin(t *testing.T) {
	expectFailure := func(cloud *testenv.Cloud, host, want string) {
		t.Helper()
		stdout, stderr, err := run(t, cloud, host)
		if stdout != "" || err == nil || !strings.Contains(stderr, want) || strings.Contains(stderr, "federated.token") {
			t.Errorf("%s: got %q, %q, %v, want a failure with %q", host, stdout, stderr, err, want)
		}
	}
	refusing := testenv.StartCloud(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) })
	expectFailure(refusing, ecrHost, "ecr:GetAuthorizationToken")
	expectFailure(refusing, googleHost, "Enable Workload Identity")
	expectFailure(refusing, azureHost, "federated credential")

	// It answers 200 with no token, and repeats what it was sent.
	echoing := testenv.StartCloud(t, func(w http.ResponseWriter, req *http.Request) {
		_, _ = w.Write([]byte(req.PostFormValue("client_assertion")))
	})
	expectFailure(echoing, ecrHost, "printed no password")
	expectFailure(echoing, googleHost, "holds no access_token")
	expectFailure(echoing, azureHost, "Entra gave no token")

	working := testenv.StartCloud(t, nil)
	expectFailure(working, "other.azurecr.io", "AcrPull")
	working.Env["AZURE_FEDERATED_TOKEN_FILE"] += ".missing"
	expectFailure(working, azureHost, "cannot be read")
	delete(working.Env, "AZURE_CLIENT_ID")
	expectFailure(working, azureHost, "azure.workload.identity/use=true")
}

func TestTheAzureScriptTunnelsThroughAProxy(t *testing.T) {
	cloud, certificate := testenv.StartCloud(t, nil), testenv.NewCertificate(t)
	standIn, err := url.Parse(cloud.Env["ACR_ENDPOINT"])
	testenv.Must(t, err)
	azure := httptest.NewUnstartedServer(httputil.NewSingleHostReverseProxy(standIn))
	azure.TLS = certificate.TLS.Clone()
	azure.StartTLS()
	defer azure.Close()

	var tunnels atomic.Int32
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if req.Method != http.MethodConnect {
			t.Errorf("the proxy could read a %s request", req.Method)
			return
		}
		tunnels.Add(1)
		server, err := net.Dial("tcp", azure.Listener.Addr().String())
		testenv.Must(t, err)
		defer server.Close()
		client, _, err := http.NewResponseController(w).Hijack()
		testenv.Must(t, err)
		defer client.Close()
		_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(server, client) }()
		_, _ = io.Copy(client, server)
	}))
	defer proxy.Close()
	cloud.Env["ACR_ENDPOINT"], cloud.Env["AZURE_AUTHORITY_HOST"] = azure.URL, azure.URL
	cloud.Env["SSL_CERT_FILE"], cloud.Env["http_proxy"], cloud.Env["https_proxy"] = certificate.File, proxy.URL, proxy.URL

	for noProxy, want := range map[string]int32{"": 2, "127.0.0.1": 0} {
		cloud.Env["no_proxy"] = noProxy
		_, stderr, err := run(t, cloud, azureHost)
		if got := tunnels.Swap(0); err != nil || got != want {
			t.Errorf("with no_proxy=%q: %d tunnels, want %d: %v %s", noProxy, got, want, err, stderr)
		}
	}
}

package git

import (
	"context"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/argoimage/terraform-provider-argoimage/internal/cache"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/request"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/credentials"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/gitfiles"
	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

func TestMain(m *testing.M) {
	defer testenv.StopShared()
	m.Run()
}

const mainBranch = "refs/heads/main"

func overHTTPS(gitea *testenv.Gitea, url, password string) Remote {
	login := credentials.GitLogin{Username: testenv.GiteaUser, Password: password}
	return Remote{URL: url, Login: login, Certificates: gitea.Certificate.PEM}
}

func overSSH(gitea *testenv.Gitea, url, key string) Remote {
	return Remote{URL: url, Login: credentials.GitLogin{SSHKey: key}, KnownHosts: gitea.KnownHosts}
}

// readMain does all that a check does. It returns the first failure, and the step at which that came.
func readMain(ctx context.Context, client *Client, remote Remote) (commit *gitfiles.Commit, step string, err error) {
	repository, err := client.List(ctx, remote)
	if err != nil {
		return nil, "list", err
	}
	if commit, err = repository.Fetch(ctx, mainBranch); err != nil {
		return nil, "fetch", err
	}
	if err := repository.TestPush(ctx); err != nil {
		return nil, "push", err
	}
	return commit, "", nil
}

func TestEachLoginGetsTheForgesVerdict(t *testing.T) {
	gitea := testenv.SharedGitea(t)
	repo := gitea.NewRepository(t, testenv.Files{"api/values.yaml": "tag: 1.0.0\n"})
	repo.ExpectUnchanged(t)
	token, key := gitea.Token(t, "write:repository"), gitea.UserKey(t)
	strangerKey, strangerPublicKey := testenv.NewSSHKey(t)
	missing := func(url string) string { return strings.Replace(url, repo.Name, "missing", 1) }
	with := func(remote Remote, change func(*Remote)) Remote {
		change(&remote)
		return remote
	}
	https, ssh := overHTTPS(gitea, repo.URL, token), overSSH(gitea, repo.SSHURL, key)
	hostName, _, _ := strings.Cut(gitea.KnownHosts, " ")

	for name, tc := range map[string]struct {
		remote Remote
		step   string
		want   error
	}{
		"a token":                  {https, "", nil},
		"a token in the URL":       {overHTTPS(gitea, strings.Replace(repo.URL, "//", "//bot:"+token+"@", 1), ""), "", nil},
		"a slash at the end":       {overHTTPS(gitea, repo.URL+"/", token), "", nil},
		"a read-only token":        {overHTTPS(gitea, repo.URL, gitea.Token(t, "read:repository")), "push", ErrRefused},
		"a wrong token":            {overHTTPS(gitea, repo.URL, "expired-token"), "list", ErrRefused},
		"no repository over HTTPS": {overHTTPS(gitea, missing(repo.URL), token), "list", ErrRefused},
		"an unknown authority":     {with(https, func(r *Remote) { r.Certificates = "" }), "list", ErrCertificate},
		"insecure HTTPS":           {with(https, func(r *Remote) { r.Certificates, r.Insecure = "", true }), "", nil},
		"a key":                    {ssh, "", nil},
		"a read-only deploy key":   {overSSH(gitea, repo.SSHURL, repo.DeployKey(t, true)), "push", ErrRefused},
		"a stranger's key":         {overSSH(gitea, repo.SSHURL, strangerKey), "list", ErrRefused},
		"no key":                   {overSSH(gitea, repo.SSHURL, "text"), "list", ErrRefused},
		"no repository over SSH":   {overSSH(gitea, missing(repo.SSHURL), key), "list", ErrRefused},
		"an unknown host":          {with(ssh, func(r *Remote) { r.KnownHosts = "" }), "list", ErrHostKey},
		"another host key":         {with(ssh, func(r *Remote) { r.KnownHosts = hostName + " " + strangerPublicKey }), "list", ErrHostKey},
		"insecure SSH":             {with(ssh, func(r *Remote) { r.KnownHosts, r.Insecure = "", true }), "", nil},
	} {
		t.Run(name, func(t *testing.T) {
			commit, step, err := readMain(t.Context(), &Client{}, tc.remote)
			if step != tc.step || !errors.Is(err, tc.want) || strings.Contains(fmt.Sprint(err), token) {
				t.Fatalf("got %v at the step %q, want %v at %q", err, step, tc.want, tc.step)
			}
			if err == nil && commit.Tree.Lookup("api/values.yaml").Text != "tag: 1.0.0\n" {
				t.Errorf("got the files %v", commit.Tree)
			}
		})
	}
	if gitea.Has(t, "missing") {
		t.Error("the checks have created a repository")
	}
}

func TestRequestsAreSharedUntilTheBranchMoves(t *testing.T) {
	gitea := testenv.SharedGitea(t)
	repo := gitea.NewRepository(t)
	repo.Clone.Git(t, "-c", "user.name=test", "-c", "user.email=test@example.com", "tag", "--message", "Release", "v1")
	repo.Push(t, "v1")
	proxy := testenv.StartProxy(t, gitea.Address, gitea.Certificate)
	var requests atomic.Int64
	proxy.Inject(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		requests.Add(1)
		server.ServeHTTP(w, r)
	})
	var client Client
	remote := overHTTPS(gitea, strings.Replace(repo.URL, gitea.Address, proxy.Address, 1), testenv.GiteaPassword)
	expectRequests := func(ctx context.Context, want int64) {
		t.Helper()
		var readers sync.WaitGroup
		for range 100 {
			readers.Go(func() {
				if _, _, err := readMain(ctx, &client, remote); err != nil {
					t.Error(err)
				}
			})
		}
		readers.Wait()
		if got := requests.Swap(0); got != want {
			t.Errorf("made %d requests, want %d", got, want)
		}
	}
	expectRequests(t.Context(), 3)
	expectRequests(cache.Fresh(t.Context()), 1)
	first := strings.TrimSpace(repo.Clone.Git(t, "rev-parse", "main"))
	repo.Commit(t, testenv.Files{"new": ""})
	expectRequests(cache.Fresh(t.Context()), 2)

	repository, err := client.List(t.Context(), remote)
	testenv.Must(t, err)
	tagged, err := repository.Fetch(t.Context(), repository.Find("v1"))
	testenv.Must(t, err)
	if tagged.Hash != first || repository.DefaultBranch != "main" {
		t.Errorf("the tag is at %s, want %s; the default branch is %q", tagged.Hash, first, repository.DefaultBranch)
	}
}

func TestALoginFollowsARedirectOnlyWithinItsHost(t *testing.T) {
	gitea := testenv.SharedGitea(t)
	repo := gitea.NewRepository(t)
	other := gitea.Certificate.Serve(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("another host got a request") }))
	proxy := testenv.StartProxy(t, gitea.Address, gitea.Certificate)
	proxy.Inject(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if rest, found := strings.CutPrefix(r.RequestURI, "/renamed"); found {
			http.Redirect(w, r, "/bot/"+repo.Name+rest, http.StatusMovedPermanently)
		} else if strings.HasPrefix(r.RequestURI, "/moved") {
			http.Redirect(w, r, other.URL+r.RequestURI, http.StatusTemporaryRedirect)
		} else {
			server.ServeHTTP(w, r)
		}
	})
	_, _, err := readMain(t.Context(), &Client{}, overHTTPS(gitea, "https://"+proxy.Address+"/renamed", testenv.GiteaPassword))
	testenv.Must(t, err)
	_, _, err = readMain(t.Context(), &Client{}, overHTTPS(gitea, "https://"+proxy.Address+"/moved", testenv.GiteaPassword))
	if err == nil || errors.Is(err, ErrRefused) || !strings.Contains(err.Error(), "redirects to") {
		t.Errorf("got %v", err)
	}
}

func TestAGitHubAppLogsInWithItsInstallationsToken(t *testing.T) {
	gitea := testenv.SharedGitea(t)
	repo := gitea.NewRepository(t)
	token := gitea.Token(t, "write:repository")
	api := gitea.Certificate.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/api/v3/app/installations/7/access_tokens" || !strings.HasPrefix(r.Header.Get("Authorization"), "Bearer ey") {
			http.NotFound(w, r)
			return
		}
		_, _ = fmt.Fprintf(w, `{"token": %q, "expires_at": "2100-01-01T00:00:00Z"}`, token)
	}))
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	testenv.Must(t, err)
	keyPEM := pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})

	for installation, want := range map[int64]error{7: nil, 8: ErrRefused} {
		app := credentials.GitHubApp{ID: 1, InstallationID: installation, EnterpriseBaseURL: api.URL + "/api/v3/"}
		client, remote := &Client{}, Remote{
			URL: repo.URL, Login: credentials.GitLogin{App: app, AppKey: string(keyPEM)},
			Certificates: gitea.Certificate.PEM, AppCertificates: gitea.Certificate.PEM,
		}
		head, _, err := readMain(t.Context(), client, remote)
		if err == nil {
			repository, _ := client.List(t.Context(), remote) // It has just been listed.
			err = repository.Push(t.Context(), "main", head, Change{Path: "a", Author: "a", Committer: "a", Email: "a@example.com"})
		}
		if !errors.Is(err, want) {
			t.Errorf("installation %d: got %v, want %v", installation, err, want)
		}
	}
}

func TestAServerThatIsNotWorkingGivesNoVerdict(t *testing.T) {
	certificate := testenv.NewCertificate(t)
	serve := func(status int, reply string) string {
		return certificate.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { http.Error(w, reply, status) })).URL + "/a.git"
	}
	key, _ := testenv.NewSSHKey(t)
	for name, url := range map[string]string{
		"a login page":       serve(http.StatusOK, "<html>private reply"),
		"an outage":          serve(http.StatusBadGateway, "private reply"),
		"a closed port":      "https://" + testenv.FreeAddress(t) + "/a.git",
		"a closed SSH port":  "ssh://git@" + testenv.FreeAddress(t) + "/a.git",
		"a file of Argo CDs": "file:///srv/a.git",
	} {
		_, err := (&Client{}).List(t.Context(), Remote{URL: url, Login: credentials.GitLogin{SSHKey: key}, Insecure: true})
		if err == nil || errors.Is(err, ErrRefused) || strings.Contains(err.Error(), "private") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestARetiredKindOfLoginIsRefused(t *testing.T) {
	server := testenv.NewCertificate(t).Serve(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusGone) }))
	if _, err := (&Client{}).List(t.Context(), Remote{URL: server.URL, Insecure: true}); !errors.Is(err, ErrRefused) {
		t.Errorf("got %v, want ErrRefused", err)
	}
}

func TestAMalformedReplyDoesNotShowTheLogin(t *testing.T) {
	certificate := testenv.NewCertificate(t)
	login := credentials.GitLogin{Username: "bot", Password: "hunter2-token"}
	for _, reply := range []string{
		"PW\r\n\r\n", "HTTP/1.1 200 OK\r\nPW\r\n\r\n", "HTTP/1.1 302 Found\r\nLocation: /%PW\r\n\r\n",
	} {
		server := certificate.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			conn, _, _ := http.NewResponseController(w).Hijack()
			_, _ = io.WriteString(conn, strings.ReplaceAll(reply, "PW", login.Password))
			_ = conn.Close()
		}))
		_, err := (&Client{}).List(t.Context(), Remote{URL: server.URL, Login: login, Certificates: certificate.PEM})
		if err == nil || strings.Contains(err.Error(), login.Password) {
			t.Errorf("%q: got %v", reply, err)
		}
	}
}

func TestASilentServerIsLeftWhenTheContextEnds(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	testenv.Must(t, err)
	defer listener.Close()
	key, _ := testenv.NewSSHKey(t)
	for _, scheme := range []string{"https://", "ssh://git@"} {
		ctx, cancel := context.WithCancel(t.Context())
		go func() {
			if conn, err := listener.Accept(); err == nil {
				t.Cleanup(func() { _ = conn.Close() })
			}
			cancel()
		}()
		remote := Remote{URL: scheme + listener.Addr().String() + "/a.git", Login: credentials.GitLogin{SSHKey: key}}
		if _, err := (&Client{}).List(ctx, remote); err == nil || errors.Is(err, ErrRefused) {
			t.Errorf("%s: got %v", scheme, err)
		}
	}
}

func TestAServerThatStallsInAFetchDidNotAnswerInTime(t *testing.T) {
	gitea := testenv.SharedGitea(t)
	noise := make([]byte, 8*stallAfterBytes)
	_, _ = rand.Read(noise)
	repo := gitea.NewRepository(t, testenv.Files{"noise": string(noise)})
	for _, remote := range []Remote{
		overHTTPS(gitea, repo.URL, testenv.GiteaPassword), overSSH(gitea, repo.SSHURL, gitea.UserKey(t)),
	} {
		ctx, cancel := context.WithCancel(t.Context())
		address, err := url.Parse(remote.URL)
		testenv.Must(t, err)
		address.Host = stallingRelay(t, address.Host, cancel)
		remote.URL, remote.Insecure = address.String(), true
		_, step, err := readMain(ctx, &Client{}, remote)
		if step != "fetch" || !errors.Is(err, request.ErrUnreachable) {
			t.Errorf("%s: got %v at the step %q", address.Scheme, err, step)
		}
	}
}

const stallAfterBytes = 100_000

// stallingRelay returns an address that passes on only the start of a server's reply, and then calls stalled.
func stallingRelay(t *testing.T, address string, stalled func()) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	testenv.Must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	relay := func(client net.Conn) {
		defer client.Close()
		server, err := net.Dial("tcp", address)
		if err != nil {
			return
		}
		defer server.Close()
		go func() { _, _ = io.Copy(server, client) }()
		if _, err := io.CopyN(client, server, stallAfterBytes); err == nil {
			stalled()
		}
	}
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go relay(client)
		}
	}()
	return listener.Addr().String()
}

// Package git reads from git servers over HTTP and SSH. Only Repository.Push writes to them.
// It logs in only with what it is given, and its errors never repeat that login.
package git

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/capability"
	"github.com/go-git/go-git/v5/plumbing/transport"

	"github.com/argoimage/terraform-provider-argoimage/internal/cache"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/request"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/credentials"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/gitfiles"
	"github.com/argoimage/terraform-provider-argoimage/internal/redact"
)

const (
	connectTimeout = 5 * time.Second
	listTimeout    = 20 * time.Second
	fetchTimeout   = 30 * time.Second
	retryTimeout   = 2 * time.Second

	// maxListBytes is about 200,000 references.
	maxListBytes = 16 << 20
)

// The causes that callers tell apart. Any other failure says nothing about the repository or the login.
var (
	// ErrRefused means that the server turned the login down, or does not show it the repository.
	ErrRefused = errors.New("access refused")
	// ErrHostKey means that the known hosts do not have the key of the SSH server.
	ErrHostKey = errors.New("host key not known")
	// ErrCertificate means that no trusted authority has signed the server's certificate.
	ErrCertificate = errors.New("certificate not trusted")
	// ErrLimit means that the repository is larger than the provider reads.
	ErrLimit = errors.New("past a limit")
)

// A Remote is a repository, and the way to reach it.
type Remote struct {
	URL   string
	Login credentials.GitLogin
	// Certificates are the PEM authorities to trust beside the system's. AppCertificates are those for GitHub's API.
	Certificates, AppCertificates string
	// KnownHosts is a known_hosts file.
	KnownHosts string
	// Insecure skips the verification of the server.
	Insecure bool
}

// A Client remembers every answer, so it serves one run. The zero Client is ready, and safe for concurrent use.
type Client struct {
	policies  cache.Memo[string, *request.RetryPolicy]
	tokens    cache.Responses[Remote, string]
	listings  cache.Responses[Remote, *Repository]
	pushTests cache.Responses[Remote, struct{}]
	fetches   cache.Responses[fetchKey, *gitfiles.Commit]
	commits   cache.Map[fetchKey, *gitfiles.Commit]
	histories cache.Map[string, *fetchHistory]
	objects   objectStore
}

// A Repository is one whose references have been listed.
type Repository struct {
	gitfiles.Refs

	client       *Client
	remote       Remote
	server       server
	capabilities *capability.List
}

// A server speaks git's protocol for one repository.
type server interface {
	// advertise starts a service, and returns the references and capabilities that it opens with.
	advertise(ctx context.Context, service string) (*packp.AdvRefs, error)
	// call sends a request to a service, and reads all of its answer.
	call(ctx context.Context, service string, req []byte, into *reply) error
}

// List asks for a repository's branches and tags.
func (c *Client) List(ctx context.Context, remote Remote) (*Repository, error) {
	return c.listings.Get(ctx, remote, "the references of "+redact.URL(remote.URL), func() (*Repository, error) {
		server, err := c.connect(ctx, remote)
		if err != nil {
			return nil, err
		}
		var advertised *packp.AdvRefs
		err = c.request(ctx, remote, "list", listTimeout, func(ctx context.Context) (err error) {
			advertised, err = server.advertise(ctx, transport.UploadPackServiceName)
			return err
		})
		if err != nil {
			return nil, err
		}
		return &Repository{
			Refs: refsOf(advertised), client: c, remote: remote, server: server, capabilities: advertised.Capabilities,
		}, nil
	})
}

func (c *Client) connect(ctx context.Context, remote Remote) (server, error) {
	if credentials.IsSSH(remote.URL) {
		return newSSHServer(remote)
	}
	server, err := newHTTPServer(remote)
	if err == nil && remote.Login.AppKey != "" {
		server.password, err = c.installationToken(ctx, remote)
	}
	return server, err
}

func refsOf(advertised *packp.AdvRefs) gitfiles.Refs {
	refs := gitfiles.Refs{Hashes: map[string]string{}}
	for name, hash := range advertised.References {
		refs.Hashes[name] = hash.String()
	}
	// This fails only if the server does not say what HEAD is, and then there is no default branch.
	all, _ := advertised.AllReferences()
	if head := all[plumbing.HEAD]; head != nil {
		refs.DefaultBranch = head.Target().Short()
	}
	return refs
}

// TestPush takes the first step of a push, which sends nothing. A refusal is proof that a push would fail.
// An acceptance is no proof that it would succeed, since no branch has been named yet.
//
// Some forges create a missing repository at this step. That is why it needs a Repository, which is known to exist.
func (r *Repository) TestPush(ctx context.Context) error {
	// A wait that polls the branch does not repeat the test.
	ctx = cache.NotBefore(ctx, time.Time{})
	_, err := r.client.pushTests.Get(ctx, r.remote, "the push test of "+redact.URL(r.remote.URL), func() (struct{}, error) {
		return struct{}{}, r.client.request(ctx, r.remote, "test push", listTimeout, func(ctx context.Context) error {
			_, err := r.server.advertise(ctx, transport.ReceivePackServiceName)
			return err
		})
	})
	return err
}

// request makes one request, with a timeout, and retries it while its failure is transient.
func (c *Client) request(ctx context.Context, remote Remote, action string, timeout time.Duration,
	send func(context.Context) error,
) error {
	policy, _ := c.policies.Do(credentials.GitHost(remote.URL), func() (*request.RetryPolicy, error) {
		return &request.RetryPolicy{Timeout: retryTimeout}, nil
	})
	return policy.Do(ctx, func(ctx context.Context) error {
		ctx, cancel := context.WithTimeout(ctx, timeout)
		defer cancel()
		err := send(ctx)
		netErr, isNetErr := errors.AsType[net.Error](err)
		// An SSH reply that is cut off ends as a whole one does, with no error.
		if ctx.Err() != nil || isNetErr && netErr.Timeout() {
			err = request.Because(request.ErrUnreachable, errors.New("it did not answer in time"))
		}
		slog.DebugContext(ctx, "Git request",
			"action", action, "repository", redact.URL(remote.URL), "error", fmt.Sprint(err))
		return err
	})
}

// errBadURL stands in for the parser's error, which quotes the URL with its login.
var errBadURL = errors.New("its URL cannot be parsed")

// errNotGit stands in for the decoder's error, which quotes the reply.
var errNotGit = errors.New("its reply is not that of a git server")

// readAdvertisement reads what a service opens with, and no more.
func readAdvertisement(reply io.Reader) (*packp.AdvRefs, error) {
	limited := &io.LimitedReader{R: reply, N: maxListBytes}
	advertised := packp.NewAdvRefs()
	err := advertised.Decode(limited)
	switch {
	case err == nil, errors.Is(err, packp.ErrEmptyAdvRefs):
		return advertised, nil
	case limited.N == 0:
		return nil, tooLarge("its list of references is", maxListBytes)
	}
	return nil, errNotGit
}

func tooLarge(what string, limit int) error {
	return request.Because(ErrLimit, fmt.Errorf("%s larger than %d MiB, which is the limit", what, limit>>20))
}

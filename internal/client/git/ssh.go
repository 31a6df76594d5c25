package git

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/pktline"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/go-git/go-git/v5/plumbing/transport"
	"golang.org/x/crypto/ssh"
	"golang.org/x/net/proxy"

	"github.com/argoimage/terraform-provider-argoimage/internal/client/request"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/credentials"
)

// An sshServer runs git's services over SSH. go-git's own client is not used, since it reads the
// user's SSH configuration, cannot be interrupted while it connects, and loses the reason for a refusal.
type sshServer struct {
	address, path string
	config        *ssh.ClientConfig
}

func newSSHServer(remote Remote) (*sshServer, error) {
	endpoint, err := transport.NewEndpoint(remote.URL)
	if err != nil || endpoint.Protocol != "ssh" {
		return nil, errBadURL
	}
	signer, err := ssh.ParsePrivateKey([]byte(remote.Login.SSHKey))
	if err != nil {
		return nil, request.Because(ErrRefused, errors.New("the SSH key is malformed, or has a passphrase"))
	}
	server := &sshServer{
		address: net.JoinHostPort(strings.Trim(endpoint.Host, "[]"), strconv.Itoa(cmp.Or(endpoint.Port, 22))),
		path:    endpoint.Path,
		config:  &ssh.ClientConfig{User: endpoint.User, Auth: []ssh.AuthMethod{ssh.PublicKeys(signer)}},
	}
	if remote.Insecure {
		server.config.HostKeyCallback = ssh.InsecureIgnoreHostKey() //nolint:gosec // The updater does not check it either.
	} else {
		server.verifyWith(remote.KnownHosts)
	}
	return server, nil
}

func (s *sshServer) verifyWith(knownHosts string) {
	known := credentials.HostKeysFor(knownHosts, s.address)
	// Like OpenSSH, ask first for the types of key that are known. A server has several, and shows only one.
	var preferred []string
	for _, key := range known {
		if key.Type() == ssh.KeyAlgoRSA {
			preferred = append(preferred, ssh.KeyAlgoRSASHA512, ssh.KeyAlgoRSASHA256)
		}
		preferred = append(preferred, key.Type())
	}
	s.config.HostKeyAlgorithms = slices.Concat(preferred, []string{
		ssh.KeyAlgoED25519, ssh.KeyAlgoECDSA256, ssh.KeyAlgoECDSA384, ssh.KeyAlgoECDSA521,
		ssh.KeyAlgoRSASHA512, ssh.KeyAlgoRSASHA256, ssh.KeyAlgoRSA,
	})

	s.config.HostKeyCallback = func(_ string, _ net.Addr, shown ssh.PublicKey) error {
		if slices.ContainsFunc(known, func(key ssh.PublicKey) bool { return bytes.Equal(key.Marshal(), shown.Marshal()) }) {
			return nil
		}
		if credentials.HasHostAuthority(knownHosts, s.address) {
			return errors.New("the known hosts trust it by a certificate authority, which the provider does not follow")
		}
		return request.Because(ErrHostKey, fmt.Errorf("the %s key %s", shown.Type(), ssh.FingerprintSHA256(shown)))
	}
}

func (s *sshServer) advertise(ctx context.Context, service string) (advertised *packp.AdvRefs, err error) {
	// A flush packet tells the service that nothing is wanted, and nothing is sent.
	err = s.run(ctx, service, pktline.FlushPkt, func(reply io.Reader) error {
		advertised, err = readAdvertisement(reply)
		return err
	})
	return advertised, err
}

func (s *sshServer) call(ctx context.Context, service string, req []byte, into *reply) error {
	return s.run(ctx, service, req, func(output io.Reader) error {
		if _, err := readAdvertisement(output); err != nil {
			return err
		}
		return into.read(output)
	})
}

// run starts a service on a connection of its own, sends it a request and has read take the reply.
func (s *sshServer) run(ctx context.Context, service string, req []byte, read func(io.Reader) error) error {
	session, disconnect, err := s.open(ctx)
	if err != nil {
		return err
	}
	defer disconnect()

	var errorOutput, output outputStart
	session.Stdin, session.Stderr = bytes.NewReader(req), &errorOutput
	stdout, err := session.StdoutPipe()
	if err != nil {
		return err
	}
	// The server may hand the command to a shell.
	if err := session.Start(service + " '" + strings.ReplaceAll(s.path, "'", `'\''`) + "'"); err != nil {
		return err
	}
	reply := io.TeeReader(stdout, &output)
	if err := read(reply); !errors.Is(err, errNotGit) {
		return err
	}

	// SSH has no status for a refusal: the service prints a reason, and fails.
	_, _ = io.Copy(io.Discard, reply)
	_, failed := errors.AsType[*ssh.ExitError](session.Wait())
	switch reason := slices.Concat(output, errorOutput); {
	case !failed || serverTrouble.Match(reason):
		return errors.New("it failed to start " + service)
	case request.BlamesAddress(reason):
		return request.ErrAddress
	}
	return request.Because(ErrRefused, errors.New("it accepts the SSH key, but refuses it "+service+" on this repository"))
}

// serverTrouble matches the reasons that are no verdict on the login.
var serverTrouble = regexp.MustCompile(
	`(?i)internal (server |api )?error|unreachable|unavailable|timed? ?out|try again|too many`)

// open logs in. The connection ends with ctx, or when disconnect is called.
func (s *sshServer) open(ctx context.Context) (session *ssh.Session, disconnect func(), err error) {
	dialCtx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	// This goes through the SOCKS proxy in ALL_PROXY, if there is one.
	conn, err := proxy.Dial(dialCtx, "tcp", s.address)
	if err != nil {
		return nil, nil, err
	}
	ctx, disconnect = context.WithCancel(ctx)
	context.AfterFunc(ctx, func() { _ = conn.Close() })

	clientConn, channels, requests, err := ssh.NewClientConn(conn, s.address, s.config)
	if err == nil {
		session, err = ssh.NewClient(clientConn, channels, requests).NewSession()
	}
	if err != nil {
		disconnect()
		return nil, nil, handshakeError(err)
	}
	return session, disconnect, nil
}

func handshakeError(err error) error {
	switch {
	case errors.Is(err, ErrHostKey):
		return errors.Unwrap(err)
	// The library has no type for this error.
	case strings.Contains(err.Error(), "unable to authenticate"):
		return request.Because(ErrRefused, errors.New("it does not accept the SSH key"))
	}
	return err
}

// An outputStart keeps the first maxReasonBytes that are written to it.
type outputStart []byte

func (o *outputStart) Write(data []byte) (int, error) {
	room := maxReasonBytes - len(*o)
	*o = append(*o, data[:min(room, len(data))]...)
	return len(data), nil
}

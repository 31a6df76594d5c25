package git

import (
	"errors"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"

	"github.com/argoimage/terraform-provider-argoimage/internal/client/request"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/credentials"
	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

func TestARefusalOfThisMachineIsNoVerdictOnTheLogin(t *testing.T) {
	certificate := testenv.NewCertificate(t)
	for name, tc := range map[string]struct {
		anonymous, loggedIn int
		reason              string
		blamesLogin         bool
	}{
		"an ingress that admits only the cluster": {403, 403, "Forbidden", false},
		"a forge's own list of addresses":         {401, 403, "The owner has an IP allow list enabled.", false},
		"a token without access":                  {401, 403, "Access to acme/ip-tools is not granted.", true},
		"an expired token":                        {401, 401, "", true},
		"no such repository":                      {404, 404, "", true},
	} {
		t.Run(name, func(t *testing.T) {
			server := certificate.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if r.Header.Get("Authorization") == "" {
					w.WriteHeader(tc.anonymous)
					return
				}
				w.WriteHeader(tc.loggedIn)
				_, _ = io.WriteString(w, tc.reason)
			}))
			login := credentials.GitLogin{Username: "bot", Password: "secret"}
			_, err := new(Client).List(t.Context(), Remote{URL: server.URL + "/deploy.git", Login: login, Certificates: certificate.PEM})
			if err == nil || errors.Is(err, ErrRefused) != tc.blamesLogin || strings.Contains(err.Error(), "this machine") == tc.blamesLogin {
				t.Errorf("got %v, and want it to blame the login: %v", err, tc.blamesLogin)
			}
		})
	}
}

func TestAForgeMayRefuseThisMachineOverSSH(t *testing.T) {
	key, _ := testenv.NewSSHKey(t)
	signer, err := ssh.ParsePrivateKey([]byte(key))
	testenv.Must(t, err)
	config := &ssh.ServerConfig{NoClientAuth: true}
	config.AddHostKey(signer)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	testenv.Must(t, err)
	defer listener.Close()
	wait := testenv.Spawn(func(t testenv.T) {
		conn, err := listener.Accept()
		testenv.Must(t, err)
		_, channels, _, err := ssh.NewServerConn(conn, config)
		testenv.Must(t, err)
		session, requests, err := (<-channels).Accept()
		testenv.Must(t, err)
		testenv.Must(t, (<-requests).Reply(true, nil))
		_, _ = io.WriteString(session.Stderr(), "ERROR: The owner has an IP allow list enabled.")
		_, _ = session.SendRequest("exit-status", false, []byte{0, 0, 0, 1})
		_ = session.Close()
	})
	remote := Remote{URL: "ssh://git@" + listener.Addr().String() + "/deploy.git", Login: credentials.GitLogin{SSHKey: key}, Insecure: true}
	if _, err := new(Client).List(t.Context(), remote); !errors.Is(err, request.ErrAddress) {
		t.Errorf("got %v", err)
	}
	wait(t)
}

package testenv

import (
	"crypto/ed25519"
	"encoding/pem"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

// The account that owns every repository of a Gitea.
const (
	GiteaUser     = "bot"
	GiteaPassword = "gitea-password"
)

// A Gitea is a real git forge that serves HTTPS and SSH. It creates a missing repository on a push, as some forges do.
type Gitea struct {
	// Address and SSHAddress are host:port.
	Address, SSHAddress string
	Certificate         Certificate
	// KnownHosts is its line of a known_hosts file.
	KnownHosts string
}

// SharedGitea returns this program's one Gitea.
var SharedGitea = Shared(startGitea)

const giteaConfig = `RUN_MODE = prod
[server]
PROTOCOL = https
HTTP_ADDR = 127.0.0.1
HTTP_PORT = %[1]s
ROOT_URL = https://127.0.0.1:%[1]s/
CERT_FILE = %[3]s/tls.crt
KEY_FILE = %[3]s/tls.key
OFFLINE_MODE = true
START_SSH_SERVER = true
BUILTIN_SSH_SERVER_USER = git
SSH_LISTEN_HOST = 127.0.0.1
SSH_LISTEN_PORT = %[2]s
SSH_SERVER_HOST_KEYS = %[3]s/host-key
[database]
DB_TYPE = sqlite3
SQLITE_TIMEOUT = 60000
SQLITE_JOURNAL_MODE = WAL
[security]
INSTALL_LOCK = true
[repository]
ENABLE_PUSH_CREATE_USER = true
[oauth2]
ENABLED = false
[actions]
ENABLED = false
[cron.update_checker]
ENABLED = false
[log]
LEVEL = warn
`

func startGitea(t T) *Gitea {
	t.Helper()
	port, sshPort := freePort(t), freePort(t)
	hostKey, hostPublicKey := NewSSHKey(t)
	g := &Gitea{Address: loopback(port), SSHAddress: loopback(sshPort), Certificate: NewCertificate(t)}
	g.KnownHosts = knownhosts.Normalize(g.SSHAddress) + " " + hostPublicKey

	dir := TempDir(t)
	// Another user could not run the program where it is installed.
	program := WriteProgram(t, dir, "gitea", ReadFile(t, gitea.Path(t)))
	WriteFile(t, dir, "custom/conf/app.ini", fmt.Sprintf(giteaConfig, port, sshPort, dir))
	WriteFile(t, dir, "tls.crt", g.Certificate.PEM)
	WriteFile(t, dir, "tls.key", g.Certificate.KeyPEM)
	WriteFile(t, dir, "host-key", hostKey)

	server := &process{name: "gitea", dir: dir, command: []string{program, "web"}, user: ordinaryUser(t, dir)}
	server.start(t)
	t.Cleanup(server.stop)
	server.await(t, func() bool { return listening(g.Address)() && listening(g.SSHAddress)() })

	create := exec.Command(program, "admin", "user", "create", "--username", GiteaUser, "--password", GiteaPassword,
		"--email", "bot@example.com", "--must-change-password=false")
	create.Dir, create.Env, create.SysProcAttr = dir, cleanEnv(dir), &syscall.SysProcAttr{Credential: server.user}
	Output(t, create)
	return g
}

// ordinaryUser hands a directory to the user nobody if this program runs as root, which Gitea refuses to be.
// Otherwise it returns nil.
func ordinaryUser(t T, dir string) *syscall.Credential {
	if os.Getuid() != 0 {
		return nil
	}
	const nobody = 65534
	Must(t, os.Chmod(filepath.Dir(dir), 0o711))
	Must(t, filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		return os.Chown(path, nobody, nobody)
	}))
	return &syscall.Credential{Uid: nobody, Gid: nobody}
}

// NewSSHKey returns a new private key as PEM, and its public key as a line of authorized_keys.
func NewSSHKey(t T) (private, public string) {
	t.Helper()
	publicKey, privateKey, err := ed25519.GenerateKey(nil)
	Must(t, err)
	block, err := ssh.MarshalPrivateKey(privateKey, "")
	Must(t, err)
	sshKey, err := ssh.NewPublicKey(publicKey)
	Must(t, err)
	return string(pem.EncodeToMemory(block)), string(ssh.MarshalAuthorizedKey(sshKey))
}

// urlWithLogin returns the URL of a path, with the login of GiteaUser in it.
func (g *Gitea) urlWithLogin(path string) string {
	return "https://" + GiteaUser + ":" + GiteaPassword + "@" + g.Address + path
}

// call makes a request to Gitea's API, and returns the status and the reply.
func (g *Gitea) call(t T, method, path string, body object.Object) (int, []byte) {
	t.Helper()
	status, reply, err := requestJSON(g.Certificate.Client(), "", method, g.urlWithLogin("/api/v1"+path), body)
	Must(t, err)
	return status, reply
}

func (g *Gitea) create(t T, path string, body object.Object) object.Object {
	t.Helper()
	status, reply := g.call(t, http.MethodPost, path, body)
	if status != http.StatusCreated {
		t.Fatalf("POST %s: %d %s", path, status, reply)
	}
	return parse(t, reply)
}

// Token returns a new token with a scope such as "read:repository" or "write:repository".
func (g *Gitea) Token(t T, scope string) string {
	t.Helper()
	request := object.Object{"name": uniqueName("token"), "scopes": []string{scope}}
	return g.create(t, "/users/"+GiteaUser+"/tokens", request).GetString("sha1")
}

// UserKey returns a new private SSH key that may do all that GiteaUser may.
func (g *Gitea) UserKey(t T) string {
	t.Helper()
	private, public := NewSSHKey(t)
	g.create(t, "/user/keys", object.Object{"title": uniqueName("key"), "key": public})
	return private
}

// Has reports whether GiteaUser has a repository of that name.
func (g *Gitea) Has(t T, name string) bool {
	t.Helper()
	status, _ := g.call(t, http.MethodGet, "/repos/"+GiteaUser+"/"+name, nil)
	return status != http.StatusNotFound
}

// Trust gives Argo CD's namespace the ConfigMaps that hold this Gitea's certificate and host key.
func (g *Gitea) Trust(t T, n Namespace) {
	t.Helper()
	for name, data := range map[string]map[string]string{
		"argocd-tls-certs-cm":       {"127.0.0.1": g.Certificate.PEM},
		"argocd-ssh-known-hosts-cm": {"ssh_known_hosts": g.KnownHosts},
	} {
		if n.Find(t, "ConfigMap", name) == nil {
			n.Create(t, "kind: ConfigMap\nmetadata: {name: "+name+", labels: {app.kubernetes.io/part-of: argocd}}")
		}
		n.Update(t, "ConfigMap", name, func(configMap object.Object) { configMap.SetStringMap("data", data) })
	}
}

// A GiteaRepository is a private repository of GiteaUser, whose default branch is main.
type GiteaRepository struct {
	Name string
	// URL is its address over HTTPS.
	URL, SSHURL string
	// Clone is a local clone, from which Push publishes.
	Clone *Repository

	gitea *Gitea
}

// NewRepository makes a repository with one commit.
func (g *Gitea) NewRepository(t T, files ...Files) *GiteaRepository {
	t.Helper()
	name := uniqueName("deploy")
	path := "/" + GiteaUser + "/" + name + ".git"
	r := &GiteaRepository{
		Name: name, URL: "https://" + g.Address + path, SSHURL: "ssh://git@" + g.SSHAddress + path,
		Clone: NewRepository(t, files...), gitea: g,
	}
	g.create(t, "/user/repos", object.Object{"name": name, "private": true, "default_branch": "main"})
	r.Clone.Git(t, "config", "http.sslCAInfo", g.Certificate.File)
	r.Clone.Git(t, "remote", "add", "origin", g.urlWithLogin(path))
	r.Push(t, "main")
	return r
}

// Push publishes references of the clone, such as "main" or "main:refs/heads/staging".
func (r *GiteaRepository) Push(t T, refspecs ...string) {
	t.Helper()
	r.Clone.Git(t, append([]string{"push", "origin"}, refspecs...)...)
}

// Commit commits files to main, on top of whatever others have pushed.
func (r *GiteaRepository) Commit(t T, files ...Files) {
	t.Helper()
	r.Clone.Git(t, "pull", "--ff-only", "origin", "main")
	r.Clone.Commit(t, files...)
	r.Push(t, "main")
}

// Refs lists every reference that the forge has, with its hash.
func (r *GiteaRepository) Refs(t T) string {
	t.Helper()
	return r.Clone.Git(t, "ls-remote", "origin")
}

// ExpectUnchanged fails t if, when it ends, any reference is not as it is now.
func (r *GiteaRepository) ExpectUnchanged(t T) {
	t.Helper()
	before := r.Refs(t)
	t.Cleanup(func() {
		if after := r.Refs(t); after != before {
			t.Fatalf("the repository had\n%s\nand now has\n%s", before, after)
		}
	})
}

// DeployKey returns a new private SSH key for this repository alone.
func (r *GiteaRepository) DeployKey(t T, readOnly bool) string {
	t.Helper()
	private, public := NewSSHKey(t)
	request := object.Object{"title": uniqueName("key"), "key": public, "read_only": readOnly}
	r.gitea.create(t, "/repos/"+GiteaUser+"/"+r.Name+"/keys", request)
	return private
}

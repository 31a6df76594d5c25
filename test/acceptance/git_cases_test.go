package acceptance

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

// A gitCase is an Application with a directory of its own in a Gitea repository. In its texts, DIR stands for that directory.
type gitCase struct {
	// code is the one finding that it gets, or "" if it is sound.
	code string
	// chart makes the directory a Helm chart. Otherwise it is a kustomization.
	chart bool
	files testenv.Files
	// login names a Secret of gitForge, or is "repocreds". By default it is the Secret with a token that may write.
	login string
	// writeBack and source add arguments to those blocks, and image replaces the image's helm or kustomize block.
	writeBack, source, image string
	// location replaces the repo_url and path of the source.
	location string
	// valuesSource adds a second source with the ref "values".
	valuesSource bool
	// inSpec uses argocd write-back.
	inSpec bool
}

const (
	toHelmValues    = "target = \"helmvalues\"\n"
	toKustomization = "target = \"kustomization\"\n"
	overSSH         = "repository = local.ssh_url\n"
	withProdValues  = `helm { value_files = ["prod.yaml"] }`
	oldOverride     = "helm:\n  parameters:\n  - {name: image.tag, value: 1.0.0, forcestring: true}\n"
)

var gitCases = map[string]gitCase{
	"override-file":     {chart: true},
	"kustomize-file":    {},
	"helm-values":       {chart: true, writeBack: toHelmValues},
	"kustomization":     {writeBack: toKustomization},
	"push-branch":       {writeBack: toKustomization + `push_branch = "review"`},
	"short-branch-name": {writeBack: toKustomization + `branch = "main"`, source: `target_revision = "refs/heads/main"`},
	"path-with-slash":   {chart: true, writeBack: toHelmValues, location: "repo_url = local.url\npath = \"./DIR/\""},
	"ssh-key":           {login: "deploy-key", writeBack: toKustomization + overSSH},
	"repocreds":         {login: "repocreds", writeBack: toKustomization},
	"new-values-file": {chart: true, writeBack: toHelmValues + `path = "prod.yaml"`,
		source: "helm {\nvalue_files = [\"prod.yaml\"]\nignore_missing_value_files = true\n}"},
	"values-source": {chart: true, valuesSource: true, writeBack: toHelmValues + `path = "/values/DIR.yaml"`,
		source: `helm { value_files = ["$values/values/DIR.yaml"] }`, files: testenv.Files{"values/DIR.yaml": "greeting: hi\n"}},
	"anchors-and-crlf": {chart: true, writeBack: toHelmValues + `path = "prod.yaml"`, source: withProdValues,
		files: testenv.Files{"DIR/prod.yaml": "# Production.\r\nshared: &shared\r\n  tag: 1.0.0\r\nimage: *shared\r\n"}},

	"read-only-token": {code: "git-push-denied", login: "read-only-token", writeBack: toKustomization},
	"read-only-key":   {code: "git-push-denied", login: "read-only-key", writeBack: toKustomization + overSSH},
	"expired-token":   {code: "git-login-refused", login: "expired-token", writeBack: toKustomization},
	"unknown-key":     {code: "git-login-refused", login: "unknown-key", writeBack: toKustomization + overSSH},
	"unknown-host": {code: "git-host-key-unknown", login: "repocreds",
		writeBack: toKustomization + `repository = replace(local.ssh_url, "127.0.0.1", "localhost")`},
	"no-branch":        {code: "git-branch-missing", writeBack: toKustomization + `branch = "master"`},
	"no-branch-by-ssh": {code: "git-branch-missing", login: "deploy-key", writeBack: toKustomization + overSSH + `branch = "mian"`},
	"full-branch-name": {code: "git-branch-invalid", writeBack: toKustomization, source: `target_revision = "refs/heads/main"`},
	"other-branch":     {code: "git-branch-not-tracked", writeBack: toKustomization + `branch = "staging"`},
	"no-kustomization": {code: "git-target-missing", login: "deploy-key", writeBack: toKustomization + overSSH + `path = "prod"`},
	"two-documents": {code: "git-target-invalid", writeBack: toKustomization,
		files: testenv.Files{"DIR/kustomization.yaml": "resources: [deployment.yaml]\n---\nnamePrefix: a\n"}},
	"only-comments": {code: "git-target-invalid", chart: true, writeBack: toHelmValues + `path = "prod.yaml"`, source: withProdValues,
		files: testenv.Files{"DIR/prod.yaml": "# The updater writes here.\n"}},
	"later-values": {code: "git-target-not-read", chart: true, writeBack: toHelmValues, source: withProdValues,
		files: testenv.Files{"DIR/prod.yaml": "image: {tag: 1.0.0}\n"}},
	"wrong-key": {code: "helm-parameter-unused", chart: true, writeBack: toHelmValues,
		image: "helm {\nimage_name = \"image.repository\"\nimage_tag = \"image.version\"\n}"},
	"wrong-name": {code: "kustomize-name-mismatch", writeBack: toKustomization, image: `kustomize { image_name = "app" }`},
	"leftover": {code: "override-file-leftover", chart: true, writeBack: toHelmValues,
		files: testenv.Files{"DIR/.argocd-source-DIR.yaml": oldOverride}},
	"leftover-in-spec": {code: "override-file-leftover", chart: true, inSpec: true,
		files: testenv.Files{"DIR/.argocd-source.yaml": oldOverride}},
}

// A gitForge is a Gitea repository with the files of some cases, and Argo CD's namespace with the Secrets that they name.
type gitForge struct {
	*testenv.GiteaRepository
	cases map[string]gitCase
	ns    testenv.Namespace
	image string
}

func newGitForge(t testenv.T, ns testenv.Namespace, image string, cases map[string]gitCase) gitForge {
	t.Helper()
	files := testenv.Files{}
	for name, c := range cases {
		if c.chart {
			maps.Copy(files, testenv.HelmChart(name, image+":1.0.0"))
		} else {
			maps.Copy(files, testenv.KustomizeApp(name, image+":1.0.0"))
		}
		for path, text := range c.files {
			files[strings.ReplaceAll(path, "DIR", name)] = text
		}
	}
	gitea := testenv.SharedGitea(t)
	gitea.Trust(t, ns)
	repo := gitea.NewRepository(t, files)
	repo.Push(t, "main:refs/heads/staging")

	secret := func(name, argoCDType, data string, args ...any) {
		ns.Create(t, fmt.Sprintf("kind: Secret\nmetadata: {name: %s, labels: {argocd.argoproj.io/secret-type: %q}}\nstringData: {%s}",
			name, argoCDType, fmt.Sprintf(data, args...)))
	}
	token, key := gitea.Token(t, "write:repository"), repo.DeployKey(t, false)
	unknownKey, _ := testenv.NewSSHKey(t)
	// A token that was saved from a file ends in a newline.
	secret("token", "", "username: bot, password: %q", token+"\n")
	secret("read-only-token", "", "username: bot, password: %q", gitea.Token(t, "read:repository"))
	secret("expired-token", "", "username: bot, password: expired")
	secret("deploy-key", "", "sshPrivateKey: %q", key)
	secret("read-only-key", "", "sshPrivateKey: %q", repo.DeployKey(t, true))
	secret("unknown-key", "", "sshPrivateKey: %q", unknownKey)
	// Outside a Pod, neither Argo CD nor the updater finds the certificates of the ConfigMap.
	secret("argocd-https", "repository", "url: %q, username: bot, password: %q, insecure: 'true'", repo.URL, token)
	secret("argocd-ssh", "repo-creds", "url: 'ssh://git@localhost', sshPrivateKey: %q", key)
	return gitForge{GiteaRepository: repo, cases: cases, ns: ns, image: image}
}

// config declares an Application for each case.
func (f gitForge) config() string {
	var config strings.Builder
	fmt.Fprintf(&config, "locals {\nurl = %q\nssh_url = %q\n}\n", f.URL, f.SSHURL)
	for _, name := range slices.Sorted(maps.Keys(f.cases)) {
		config.WriteString(strings.ReplaceAll(f.application(f.cases[name]), "DIR", name))
	}
	return config.String()
}

func (f gitForge) application(c gitCase) string {
	location := cmp.Or(c.location, "repo_url = local.url\npath = \"DIR\"")
	var valuesSource, writeBack string
	if c.valuesSource {
		valuesSource = "source {\nrepo_url = local.url\nref = \"values\"\n}"
	}
	if c.login != "repocreds" {
		c.login = "secret:" + f.ns.Name + "/" + cmp.Or(c.login, "token")
	}
	if !c.inSpec {
		writeBack = fmt.Sprintf("write_back {\nmethod = \"git\"\ncredentials = %q\n%s\n}", c.login, c.writeBack)
	}
	if c.chart {
		c.image = cmp.Or(c.image, "helm {\nimage_name = \"image.repository\"\nimage_tag = \"image.tag\"\n}")
	}
	return fmt.Sprintf(`
resource "argoimage_application" "DIR" {
  name    = "DIR"
  project = "default"
  source {
    %s
    %s
  }
  %s
  destination {
    server    = %q
    namespace = %q
  }
  sync_policy {
    automated {}
  }
  image_updater {
    image {
      alias      = "app"
      name       = %q
      constraint = "~1"
      %s
    }
    %s
  }
}
`, location, c.source, valuesSource, testenv.InCluster, f.ns.Name, f.image, c.image, writeBack)
}

// codes returns the code of each case that has one.
func (f gitForge) codes() map[string][]string {
	codes := map[string][]string{}
	for name, c := range f.cases {
		if c.code != "" {
			codes[name] = []string{c.code}
		}
	}
	return codes
}

package check

import "github.com/argoimage/terraform-provider-argoimage/internal/model/finding"

var credentialEntries = []Entry{
	{
		Code: finding.CredentialsRefInvalid, Needs: Config, Severity: Error, Handling: Refused,
		Cause:   "A reference to credentials lacks its keyword, namespace or `#key`.",
		Fix:     "Use the `reference` of an `argoimage_registry_credentials`.",
		Example: `pull_secret = "secret:argocd/login"`,
	},
	{
		Code: finding.SecretUnreadable, Needs: Cluster, Severity: Error,
		Cause: "The Secret or its key does not exist, or the updater may not read it.",
		Fix:   "Create it in the updater's namespace, or correct the reference.",
		Example: `
			# The Secret is called "ghcr".
			pull_secret = "pullsecret:argocd/gchr"`,
	},
	{
		Code: finding.SecretCrossNamespace, Versions: since(1, 3, 0), Needs: Config, Severity: Error,
		Cause: "A pull or git Secret is outside the Application's namespace, and the updater refuses it.",
		Fix:   "Put the Secret beside the Application, or set the credentials on `argoimage_registry`.",
		Example: `
			# The Application is in "argocd".
			pull_secret = "pullsecret:ci/ghcr"`,
	},
	{
		Code: finding.SecretShapeInvalid, Needs: Cluster, Severity: Error,
		Cause: "The Secret does not hold a login in the form that the updater reads. The login lacks a colon or ends " +
			"in a newline, an entry of a Docker config lacks `auth`, or `secret:` names a Docker config.",
		Fix:     "Write the Secret with `argoimage_registry_credentials`. Refer to a Docker config with `pullsecret:`.",
		Example: `pull_secret = "secret:argocd/ghcr#.dockerconfigjson"`,
	},
	{
		Code: finding.PullsecretHostMismatch, Needs: Cluster, Severity: Error,
		Cause: "No key under `auths` in the Secret starts with the address of the registry's API. " +
			"That is usual for Docker Hub, where the updater needs `registry-1.docker.io`.",
		Fix: "Write the Secret with `argoimage_registry_credentials`.",
		Example: `
			# The Secret's key is https://index.docker.io/v1/.
			pull_secret = "pullsecret:argocd/docker-hub"`,
	},
	{
		Code: finding.GitURLUnsupported, Needs: Config, Severity: Error,
		Cause: "Credentials from a Secret work only with an HTTPS URL, or an SSH one that has a user.",
		Fix:   "Set `repository` to such a URL.",
		Example: `
			write_back {
			  method      = "git"
			  credentials = "secret:argocd/git"
			  repository  = "http://git.example.com/acme/deploy.git"
			}`,
	},
	{
		Code: finding.GitCredentialsMissing, Needs: Cluster, Severity: Error,
		Cause: "Argo CD has no Secret with credentials for the repository, or the Secret lacks the keys for its kind " +
			"of URL. Credentials in `argocd-cm`, which Argo CD 3 no longer reads, do not count.",
		Fix: "Write them with `argoimage_git_credentials`.",
		Example: `
			# The repository is public, so Argo CD has no credentials for it.
			write_back { method = "git" }`,
	},
	{
		Code: finding.KnownHostsReverted, Needs: Cluster, Severity: Warning,
		Cause: "Helm or Argo CD owns `argocd-ssh-known-hosts-cm`, " +
			"and may remove what `argoimage_known_host` writes there.",
		Fix: "Give that owner the lines. Argo CD's Helm chart takes them as `configs.ssh.extraHosts`.",
		Example: `
			# Argo CD was installed with its Helm chart.
			resource "argoimage_known_host" "forge" {
			  host = "git.example.com"
			  keys = [var.host_key]
			}`,
	},
	{
		Code: finding.PullRequestNeedsToken, Versions: since(1, 2, 0), Needs: Cluster, Severity: Error,
		Cause: "A pull request cannot be opened with an SSH key.",
		Fix:   "Use an HTTPS `repository`, with a token or a GitHub App.",
		Example: `
			write_back {
			  method       = "git"
			  repository   = "git@github.com:acme/deploy.git"
			  pull_request = "github"
			}`,
	},
}

var registriesEntries = []Entry{
	{
		Code: finding.RegistryCredentialsStale, Needs: Cluster, Severity: Warning,
		Cause: "The updater keeps a registry's credentials after they have expired or were rotated. " +
			"Without `credentials_expire`, it keeps them until it restarts. " +
			"Before 1.2, an expiry as long as the token's life is also too long.",
		Fix: "Set `credentials_expire` well below the life of the token: `30m`, or `3m` for Google's registries.",
		Example: `
			# In an argoimage_registry for ECR, whose tokens last 12 hours.
			credentials = "ext:/scripts/ecr-login.sh"`,
	},
	{
		Code: finding.RegistriesConfNotLoaded, Needs: Cluster, Severity: Warning,
		Cause: "`registries.conf` changed after the updater started, and the updater reads it only at its start.",
		Fix:   "Restart the updater, or set `restart_updater`.",
		Example: `
			resource "argoimage_registry" "ghcr" {
			  restart_updater = false
			}`,
	},
	{
		Code: finding.RegistriesConfReverted, Needs: Cluster, Severity: Warning,
		Cause: "Helm or Argo CD owns the updater's ConfigMap, and may undo what `argoimage_registry` writes there.",
		Fix:   "Give that owner the registries, with the function `registries_conf`.",
		Example: `
			# The updater was installed with its Helm chart.
			resource "argoimage_registry" "ghcr" { … }`,
	},
	{
		Code: finding.RegistriesConfInvalid, Needs: Config, Severity: Error, Handling: Refused,
		Cause: "`registries.conf` has an unknown key or a bad value, so the updater fails at its next start.",
		Fix:   "Write it with `argoimage_registry` or `registries_conf`.",
		Example: `
			# In registries.conf. The key is "credentials".
			- name: GitHub
			  credential: pullsecret:argocd/ghcr`,
	},
	{
		Code: finding.RegistryPrefixMismatch, Needs: Config, Severity: Error,
		Cause: "No image reaches the entry, or the wrong ones do. " +
			"The prefix has a scheme, also matches other hosts, or is hidden by an entry for its host.",
		Fix: "Write the host as the images spell it.",
		Example: `
			# In registries.conf.
			- prefix: https://ghcr.io`,
	},
	{
		Code: finding.RegistryPrefixDuplicate, Needs: Cluster, Severity: Warning,
		Cause: "Two entries of `registries.conf` have the same prefix. " +
			"The last one wins, and the other's credentials are never used.",
		Fix: "Remove one of them. To use another login for some images, set their `pull_secret`.",
		Example: `
			# In registries.conf.
			- {name: Team A, prefix: ghcr.io, credentials: "pullsecret:argocd/a"}
			- {name: Team B, prefix: ghcr.io, credentials: "pullsecret:argocd/b"}`,
	},
	{
		Code: finding.DockerHubEntryIncomplete, Needs: Config, Severity: Warning,
		Cause: "An entry for `docker.io` is not the default, or lacks the namespace `library`. " +
			"An image such as `nginx` then goes without its login, or is not found.",
		Fix: "Set `default = true` and `default_namespace = \"library\"`.",
		Example: `
			resource "argoimage_registry" "hub" {
			  name    = "Docker Hub"
			  prefix  = "docker.io"
			  api_url = "https://registry-1.docker.io"
			}`,
	},
	{
		Code: finding.TagsortmodeDisablesMetadata, Needs: Config, Severity: Error,
		Cause: "A tag sort mode keeps the updater from reading manifests, " +
			"so `digest` gets no digest and `newest-build` no dates.",
		Fix: "Remove `tag_sort_mode`.",
		Example: `
			# In an argoimage_registry.
			tag_sort_mode = "latest-last"`,
	},
}

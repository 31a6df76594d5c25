package check

import "github.com/argoimage/terraform-provider-argoimage/internal/codes"

var credentialEntries = []Entry{
	{
		Code: codes.CredentialsRefInvalid, Needs: Config, Severity: Error, Handling: Refused,
		Cause: "A reference to credentials lacks its keyword, namespace or `#key`.",
		Fix:   "Use the `reference` of an `argoimage_registry_credentials`.",
	},
	{
		Code: codes.SecretUnreadable, Needs: Cluster, Severity: Error, Handling: Reported,
		Cause: "The Secret or its key does not exist, or the updater may not read it.",
		Fix:   "Create it in the updater's namespace, or correct the reference.",
	},
	{
		Code: codes.SecretCrossNamespace, Versions: since(1, 3, 0), Needs: Config, Severity: Error, Handling: Reported,
		Cause: "A pull or git Secret is outside the Application's namespace, and the updater refuses it.",
		Fix:   "Put the Secret beside the Application, or set the credentials on `argoimage_registry`.",
	},
	{
		Code: codes.SecretShapeInvalid, Needs: Cluster, Severity: Error, Handling: Reported,
		Cause: "The login has no colon or ends in a newline, an entry has no `auth`, or `secret:` names a `.dockerconfigjson` key.",
		Fix:   "Write the Secret with `argoimage_registry_credentials`. Refer to a Docker config with `pullsecret:`.",
	},
	{
		Code: codes.PullsecretHostMismatch, Needs: Cluster, Severity: Error, Handling: Reported,
		Cause: "No key of `auths` starts with the registry's API address. That is usual for Docker Hub.",
		Fix:   "Write the Secret with `argoimage_registry_credentials`.",
	},
	{
		Code: codes.GitURLUnsupported, Needs: Config, Severity: Error, Handling: Reported,
		Cause: "Credentials from a Secret work only with an HTTPS URL, or an SSH one that has a user.",
		Fix:   "Set `repository` to such a URL.",
	},
	{
		Code: codes.GitCredentialsMissing, Needs: Cluster, Severity: Error, Handling: Reported,
		Cause: "Argo CD has no Secret with credentials for the repository, or the Secret lacks the keys for its kind of URL. Credentials in `argocd-cm`, which Argo CD 3 no longer reads, do not count.",
		Fix:   "Write them with `argoimage_git_credentials`.",
	},
	{
		Code: codes.KnownHostsReverted, Needs: Cluster, Severity: Warning, Handling: Reported,
		Cause: "Helm or Argo CD owns `argocd-ssh-known-hosts-cm`, and may remove what `argoimage_known_host` writes there.",
		Fix:   "Give that owner the lines. Argo CD's Helm chart takes them as `configs.ssh.extraHosts`.",
		Example: `# Argo CD was installed with its Helm chart.
resource "argoimage_known_host" "forge" {
  host = "git.example.com"
  keys = [var.host_key]
}`,
	},
	{
		Code: codes.PullRequestNeedsToken, Versions: since(1, 2, 0), Needs: Cluster, Severity: Error, Handling: Reported,
		Cause: "A pull request cannot be opened with an SSH key.",
		Fix:   "Use an HTTPS `repository`, with a token or a GitHub App.",
	},
}

var registriesEntries = []Entry{
	{
		Code: codes.RegistryCredentialsStale, Needs: Cluster, Severity: Warning, Handling: Reported,
		Cause: "The updater keeps a registry's credentials until it restarts, and these are short-lived or were rotated.",
		Fix:   "Set `credentials_expire`.",
	},
	{
		Code: codes.RegistriesConfNotLoaded, Needs: Cluster, Severity: Warning, Handling: Reported,
		Cause: "`registries.conf` changed after the updater started, and is read only at start.",
		Fix:   "Restart the updater, or set `restart_updater`.",
	},
	{
		Code: codes.RegistriesConfReverted, Needs: Cluster, Severity: Warning, Handling: Reported,
		Cause: "Helm or Argo CD owns the updater's ConfigMap, and may undo what `argoimage_registry` writes there.",
		Fix:   "Give that owner the registries, with the function `registries_conf`.",
	},
	{
		Code: codes.RegistriesConfInvalid, Needs: Config, Severity: Error, Handling: Refused,
		Cause: "`registries.conf` has an unknown key or a bad value, so the updater dies at its next restart.",
		Fix:   "Write it with `argoimage_registry` or `registries_conf`.",
	},
	{
		Code: codes.RegistryPrefixMismatch, Needs: Config, Severity: Error, Handling: Reported,
		Cause: "A prefix has a scheme, captures other hosts, or is hidden by its host's entry.",
		Fix:   "Write the host as images spell it.",
	},
	{
		Code: codes.RegistryPrefixDuplicate, Needs: Cluster, Severity: Warning, Handling: Reported,
		Cause: "Two entries of `registries.conf` have the same prefix. The last one wins, and the other's credentials are never used.",
		Fix:   "Remove one of them. To use another login for some images, set their `pull_secret`.",
	},
	{
		Code: codes.DockerHubEntryIncomplete, Needs: Config, Severity: Warning, Handling: Reported,
		Cause: "An entry for `docker.io` is not the default, or lacks the namespace `library`.",
		Fix:   "Set `default = true` and `default_namespace = \"library\"`.",
	},
	{
		Code: codes.TagsortmodeDisablesMetadata, Needs: Config, Severity: Error, Handling: Reported,
		Cause: "`tagsortmode` turns off reading manifests, so `digest` gets no digest and `newest-build` no dates.",
		Fix:   "Remove `tag_sort_mode`.",
	},
}

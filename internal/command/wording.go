package command

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/client"
)

// withFlags turns the provider's arguments, as the messages of the lower packages name them, into the command's flags.
// JSON stays as the data sources give it.
func withFlags(text string) string {
	text = registryLoginAdvice.ReplaceAllString(text, "To use your own Docker login, add --use-docker-config.")
	return word.ReplaceAllStringFunc(phrases.Replace(text), func(word string) string { return cmp.Or(arguments[word], word) })
}

// word also takes in a whole image, path or Helm value, so that no part of one is mistaken for an argument.
var word = regexp.MustCompile(`[\w"'/-]+([.:][\w"'/-]+)*`)

var arguments = map[string]string{
	"server_addr":       "--argocd-server",
	"auth_token":        "ARGOCD_AUTH_TOKEN",
	"cert_file":         "--argocd-server-crt",
	"client_cert_file":  "--client-crt in ARGOCD_OPTS",
	"client_cert_key":   "--client-crt-key",
	"updater_namespace": "--updater-namespace",
	"updater_version":   "--updater-version",
	"ignore_checks":     "--ignore",
}

var registryLoginAdvice = regexp.MustCompile(`To let the provider log in by itself, .* use_docker_config = true\.`)

var phrases = strings.NewReplacer(
	strings.TrimPrefix(client.ErrNoKubernetes.Error(), "the "),
	"API of Argo CD serves only Applications and their sets. Add --context or --kubeconfig for the rest",
	"Check the provider's kubernetes block", "Check the kubeconfig",
	"Set cluster_ca_certificate, or tls_server_name", "Give --certificate-authority, or --tls-server-name",
	"Set config_context", "Give --context",
	`Set a new auth_token (or ARGOCD_AUTH_TOKEN), or with use_local_config run`, "Set a new ARGOCD_AUTH_TOKEN, or run",
	"Check username and password", "Check ARGOCD_AUTH_USERNAME and ARGOCD_AUTH_PASSWORD",
	", and grpc_web_root_path if Argo CD is served under a path", ", with the path if Argo CD is served under one",
	"Set plain_text = true", "Start the address with http://",
	"Remove plain_text, and http://", "Remove http://",
	"server_addr and plain_text", "--argocd-server",
	"insecure = true to go without the check", "--argocd-insecure to go without the check",
	"To let the provider see the Pods, give it an argocd block", "To see the Pods, add --argocd-server",
	"To let the provider see the Pods, allow it to list", "To see the Pods, you need permission to list",
	"the provider's updater_namespace", "--updater-namespace",
	"Set alias to", "Set --alias to",
	"set tag.", "set --tag.",
	"leave tag out or set it to null", "leave --tag out",
	"that the provider can read", "that can be read",
	"the provider's account", "your account",
	"The provider's account", "Your account",
	"it does not look for drift in those that it manages, and skips", "the command skips",
	"To have both, give it permission", "For those, it needs permission",
	// The command always reads git and the registries.
	` To plan without git, set check_git = "never".`, "",
	` To do without the sources, set check_git = "never".`, "",
	`set check_registries = "never" or ignore this code`, "run the command from inside the cluster",
	"The provider cannot", "The command cannot",
	"the provider cannot", "the command cannot",
)

package command

import (
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/client"
)

// withFlags turns the provider's arguments, as the messages of the lower packages name them, into the command's flags.
// JSON stays as the data sources give it.
var withFlags = strings.NewReplacer(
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
	"insecure = true", "--argocd-insecure",
	"server_addr", "--argocd-server",
	"auth_token", "ARGOCD_AUTH_TOKEN",
	"client_cert_file", "--client-crt in ARGOCD_OPTS",
	"client_cert_key", "--client-crt-key",
	"cert_file", "--argocd-server-crt",
	"the provider's updater_namespace", "--updater-namespace",
	"updater_namespace", "--updater-namespace",
	"updater_version", "--updater-version",
	"ignore_checks", "--ignore",
	"Set alias to", "Set --alias to",
	"set tag.", "set --tag.",
	"leave tag out or set it to null", "leave --tag out",
	"that the provider can read", "that can be read",
	"the provider's account", "your account",
)

package command

import "testing"

func TestAdviceNamesTheFlagsOfTheCommand(t *testing.T) {
	for text, want := range map[string]string{
		"Check server_addr.": "Check --argocd-server.",
		"Set cert_file, or insecure = true to go without the check":  "Set --argocd-server-crt, or --argocd-insecure to go without the check",
		`It is down. To plan without git, set check_git = "never".`:  "It is down.",
		"To let the provider see the Pods, give it an argocd block.": "To see the Pods, add --argocd-server.",
		`To let the provider log in by itself, give it a registry_login for "ghcr.io", or set use_docker_config = true.`: "To use " +
			"your own Docker login, add --use-docker-config.",
	} {
		if got := withFlags(text); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestOtherTextIsNotTakenForAnArgument(t *testing.T) {
	for _, text := range []string{
		"ghcr.io/acme/auth_token:1.0.0 is not live yet", "auth_token_service", "the value tls.cert_file", `the key "server_addr"`,
		// This is a setting of the updater's registry, and not of the connection to Argo CD.
		"(updater 1.3 and later) or insecure = true.",
	} {
		if got := withFlags(text); got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
}

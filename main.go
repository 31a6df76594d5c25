// Command terraform-provider-argoimage is the provider's plugin when OpenTofu or Terraform starts it,
// and otherwise the argoimage command.
package main

import (
	"log"
	"log/slog"
	"os"
	"slices"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6/tf6server"

	"github.com/argoimage/terraform-provider-argoimage/internal/command"
	"github.com/argoimage/terraform-provider-argoimage/internal/provider"
)

// version is set by the release build.
var version = "dev"

func main() {
	// With -debug, the plugin waits for a CLI to attach, for use with a debugger.
	debug := len(os.Args) == 2 && slices.Contains([]string{"-debug", "--debug"}, os.Args[1])
	if os.Getenv("TF_PLUGIN_MAGIC_COOKIE") != "" || debug {
		servePlugin(debug)
		return
	}
	slog.SetDefault(slog.New(slog.DiscardHandler))
	os.Exit(command.Main(version))
}

func servePlugin(debug bool) {
	disableUnreadLogs()
	slog.SetDefault(slog.New(provider.LogHandler{}))
	// That also redirects package log, whose lines have no context and would be lost.
	log.SetOutput(os.Stderr)
	var options []tf6server.ServeOpt
	if debug {
		options = append(options, tf6server.WithManagedDebug())
	}
	server := func() tfprotov6.ProviderServer { return provider.NewServer(version) }
	if err := tf6server.Serve("registry.terraform.io/argoimage/argoimage", server, options...); err != nil {
		log.Fatal(err)
	}
}

// disableUnreadLogs saves the time that would be spent on logs that nobody reads.
func disableUnreadLogs() {
	if os.Getenv("TF_LOG")+os.Getenv("TF_LOG_PROVIDER") != "" {
		return
	}
	for _, logger := range []string{"TF_LOG_SDK", "TF_LOG_SDK_FRAMEWORK", "TF_LOG_SDK_PROTO", "TF_LOG_PROVIDER_ARGOIMAGE"} {
		if os.Getenv(logger) == "" {
			_ = os.Setenv(logger, "off") // It fails only on a malformed name.
		}
	}
}

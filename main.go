// Command terraform-provider-argoimage is the provider's plugin, which OpenTofu or Terraform starts.
package main

import (
	"flag"
	"log"
	"log/slog"
	"os"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6/tf6server"

	"github.com/argoimage/terraform-provider-argoimage/internal/provider"
)

// version is set by the release build.
var version = "dev"

func main() {
	debugger := flag.Bool("debug", false, "wait for a CLI to attach, for use with a debugger")
	flag.Parse()
	disableUnreadLogs()
	slog.SetDefault(slog.New(provider.LogHandler{}))
	// That also redirects package log, whose lines have no context and would be lost.
	log.SetOutput(os.Stderr)
	var options []tf6server.ServeOpt
	if *debugger {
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

// Command terraform-provider-argoimage is the provider's plugin, which OpenTofu or Terraform starts.
package main

import (
	"context"
	"flag"
	"log"
	"os"
	"runtime/debug"

	framework "github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/providerserver"

	"github.com/argoimage/terraform-provider-argoimage/internal/provider"
)

// version is set by the release build.
var version = "dev"

func main() {
	debugger := flag.Bool("debug", false, "wait for a CLI to attach, for use with a debugger")
	flag.Parse()
	tune()
	options := providerserver.ServeOpts{Address: "registry.terraform.io/argoimage/argoimage", Debug: *debugger}
	if err := providerserver.Serve(context.Background(), func() framework.Provider { return provider.New(version) }, options); err != nil {
		log.Fatal(err)
	}
}

// tune saves the time that the framework would spend on logs that nobody reads and on collecting its garbage.
func tune() {
	if os.Getenv("TF_LOG")+os.Getenv("TF_LOG_PROVIDER") == "" {
		for _, logger := range []string{"TF_LOG_SDK", "TF_LOG_SDK_FRAMEWORK", "TF_LOG_SDK_PROTO"} {
			if os.Getenv(logger) == "" {
				_ = os.Setenv(logger, "off") // It fails only on a malformed name.
			}
		}
	}
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(400)
	}
}

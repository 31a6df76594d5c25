// Pinned runs one of the project's tools at its pinned version, installing it first if need be.
package main

import (
	"os"
	"syscall"

	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

func main() {
	testenv.Main(func(t testenv.T) {
		for _, tool := range []testenv.Program{testenv.GolangciLint, testenv.Actionlint, testenv.GoReleaser} {
			if len(os.Args) > 1 && os.Args[1] == tool.Name {
				testenv.Must(t, syscall.Exec(tool.Path(t), os.Args[1:], os.Environ()))
			}
		}
		t.Fatalf("usage: pinned golangci-lint|actionlint|goreleaser [argument…]")
	})
}

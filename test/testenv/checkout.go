package testenv

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Checkout returns the root of the repository.
var Checkout = Shared(func(t T) string {
	return filepath.Dir(strings.TrimSpace(Output(t, exec.Command("go", "env", "GOMOD"))))
})

// Example returns a file below examples/, such as "audit/main.tf".
func Example(t T, name string) string {
	t.Helper()
	return ReadFile(t, filepath.Join(Checkout(t), "examples", name))
}

// ProviderDir builds the provider, once a run, and returns the directory that holds it.
// The directory is kept after the run, so that an unchanged provider is not linked again.
var ProviderDir = Shared(func(t T) string {
	root := Checkout(t)
	// go test repeats a cached result until a file that the test looked at changes.
	Must(t, filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case path != root && entry.IsDir() && strings.HasPrefix(entry.Name(), "."):
			return filepath.SkipDir
		case filepath.Ext(path) == ".go":
			_, err = os.Stat(path)
		}
		return err
	}))
	dir := filepath.Join(root, ".build", "provider")
	program := filepath.Join(dir, "terraform-provider-argoimage")
	build := exec.Command("go", "build", "-C", root, "-trimpath", fmt.Sprint("-race=", Race), "-ldflags", "-s -w", "-o", program, ".")
	if !Race {
		// A release is built without cgo, whose threads would also count against a cap on memory.
		build.Env = append(os.Environ(), "CGO_ENABLED=0")
	}
	Output(t, build)
	return dir
})

// Schema returns the provider's schema as JSON. It asks Terraform, which knows the most kinds of schema.
func Schema(t T) string {
	t.Helper()
	w := NewWorkspace(t)
	w.CLI = Terraform
	return w.Must(t, "providers", "schema", "-json").Stdout
}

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

// ProviderDir builds the provider, once a run, and returns the directory that holds it.
// The directory outlasts the run, so that an unchanged provider is not linked again.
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
	Output(t, exec.Command("go", "build", "-C", root, fmt.Sprint("-race=", Race), "-ldflags", "-s -w", "-o", filepath.Join(dir, "terraform-provider-argoimage"), "."))
	return dir
})

// Schema returns the provider's schema as JSON. It asks Terraform, which knows the most kinds of schema.
func Schema(t T) string {
	t.Helper()
	w := NewWorkspace(t)
	w.CLI = Terraform
	return w.Must(t, "providers", "schema", "-json").Stdout
}

// externalCRDs returns the directory of other projects' CRDs, which is kept beside the checkout,
// and whether it exists.
func externalCRDs(t T) (string, bool) {
	t.Helper()
	dir := filepath.Join(Checkout(t), "..", "shared", "crds")
	_, err := os.Stat(dir)
	if err != nil && os.Getenv("ARGOIMAGE_REQUIRE_SHARED") != "" {
		t.Fatalf("ARGOIMAGE_REQUIRE_SHARED is set: %v", err)
	}
	return dir, err == nil
}

// HasExternalCRDs reports whether the CRDs of Image Updater and of Argo CD 3.4 and 2.12 are at hand.
func HasExternalCRDs(t T) bool {
	t.Helper()
	_, found := externalCRDs(t)
	return found
}

// NeedExternalCRDs skips t unless HasExternalCRDs, and returns their directory.
func NeedExternalCRDs(t T) string {
	t.Helper()
	dir, found := externalCRDs(t)
	if !found {
		t.Skipf("this needs the upstream CRDs in %s", dir)
	}
	return dir
}

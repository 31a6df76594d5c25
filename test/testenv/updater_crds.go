package testenv

import (
	_ "embed"
	"os"
	"path/filepath"
)

// MinimalUpdaterCRD is an ImageUpdater CRD with the fields, defaults and list keys of 1.3,
// but without its validation rules.
//
//go:embed imageupdater.yaml
var MinimalUpdaterCRD string

// UpdaterCRD returns the YAML of a release's ImageUpdater CRD, such as "1.3.0". It skips t if those CRDs are missing.
func UpdaterCRD(t T, version string) string {
	t.Helper()
	if !hasUpdaterCRDs(t) {
		t.Skipf("this needs Image Updater's CRDs in %s", updaterCRDDir(t))
	}
	return ReadFile(t, filepath.Join(updaterCRDDir(t), version+".yaml"))
}

// NewestUpdaterCRD returns the YAML of the 1.3.0 CRD, or MinimalUpdaterCRD if that is missing.
func NewestUpdaterCRD(t T) string {
	t.Helper()
	if hasUpdaterCRDs(t) {
		return UpdaterCRD(t, "1.3.0")
	}
	return MinimalUpdaterCRD
}

// updaterCRDDir returns the directory beside the checkout that holds Image Updater's CRDs, a file for each release.
func updaterCRDDir(t T) string {
	return filepath.Join(Checkout(t), "..", "shared", "crds", "image-updater")
}

// hasUpdaterCRDs reports whether Image Updater's CRDs are there.
func hasUpdaterCRDs(t T) bool {
	t.Helper()
	_, err := os.Stat(updaterCRDDir(t))
	if err != nil && os.Getenv("ARGOIMAGE_REQUIRE_SHARED") != "" {
		t.Fatalf("ARGOIMAGE_REQUIRE_SHARED is set: %v", err)
	}
	return err == nil
}

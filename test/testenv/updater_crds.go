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

// updaterCRDsVariable names a directory that holds Image Updater's CRDs, a file for each release, such as 1.3.0.yaml.
const updaterCRDsVariable = "ARGOIMAGE_UPDATER_CRDS"

// UpdaterCRD returns the YAML of a release's ImageUpdater CRD, such as "1.3.0". It skips t if there are no such CRDs.
func UpdaterCRD(t T, version string) string {
	t.Helper()
	dir := os.Getenv(updaterCRDsVariable)
	if dir == "" {
		t.Skipf("this needs %s, a directory with Image Updater's CRDs", updaterCRDsVariable)
	}
	return ReadFile(t, filepath.Join(dir, version+".yaml"))
}

// NewestUpdaterCRD returns the YAML of the 1.3.0 CRD, or MinimalUpdaterCRD if there are no such CRDs.
func NewestUpdaterCRD(t T) string {
	t.Helper()
	if os.Getenv(updaterCRDsVariable) == "" {
		return MinimalUpdaterCRD
	}
	return UpdaterCRD(t, "1.3.0")
}

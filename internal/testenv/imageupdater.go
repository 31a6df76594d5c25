package testenv

import _ "embed"

// MinimalUpdaterCRD is an ImageUpdater CRD with the fields, defaults and list keys of 1.3, but not its validation rules.
//
//go:embed imageupdater.yaml
var MinimalUpdaterCRD string

// NewestUpdaterCRD returns the YAML of the 1.3.0 CRD if that is at hand, and else MinimalUpdaterCRD.
func NewestUpdaterCRD(t T) string {
	t.Helper()
	if HasExternalCRDs(t) {
		return UpdaterCRD(t, "1.3.0")
	}
	return MinimalUpdaterCRD
}

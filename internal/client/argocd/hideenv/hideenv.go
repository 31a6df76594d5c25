// Package hideenv hides the ARGOCD_ variables while Argo CD's packages initialise. Some of
// those end the process over a value that they cannot parse, such as ARGOCD_OPTS="-H x".
//
// Go initialises packages in the order of their import paths, each as soon as its imports are
// done. This one is first because it sorts before github.com/argoproj, and only for as long
// as it imports nothing that those packages do not.
package hideenv

import (
	"os"
	"strings"
)

var hidden = map[string]string{}

func init() {
	for _, variable := range os.Environ() {
		if name, value, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "ARGOCD_") && os.Unsetenv(name) == nil {
			hidden[name] = value
		}
	}
}

// Restore brings the variables back. Call it from the init of the package that imports Argo CD.
func Restore() {
	for name, value := range hidden {
		_ = os.Setenv(name, value) // It was in the environment, so it is valid.
	}
}

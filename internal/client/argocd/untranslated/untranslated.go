// Package untranslated keeps kubectl, which Argo CD's packages link, from unpacking the translations of its help texts.
// That is a quarter of the plugin's start-up time, and the CLI starts the plugin three times for a plan.
//
// It is initialised before kubectl's commands for the reason that package hideenv gives.
package untranslated

import "k8s.io/kubectl/pkg/util/i18n"

func init() {
	// It fails only if the translations are loaded already, which costs nothing but time.
	_ = i18n.SetLoadTranslationsFunc(func() error { return nil })
}

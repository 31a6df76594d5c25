//go:build race

package testenv

// Race is set under the race detector, with which the provider is then built too.
const Race = true

// Package application knows who owns what in an Argo CD Application: how to read the part that a configuration
// declares, and how to change that part alone. It does no I/O.
//
// An entry is a Helm parameter, a Kustomize image or a plugin variable. An override is an entry that belongs to the
// updater. Start with [Ownership.Declared] for a refresh, and [Ownership.Apply] for a write.
package application

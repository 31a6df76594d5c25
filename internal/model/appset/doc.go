// Package appset knows what an ApplicationSet generates, and what its controller then does to the entries
// that the updater has written. It writes the rules that keep those entries. It does no I/O.
//
// A rule is an element of a set's ignoreApplicationDifferences. A pattern is an Application with unknown parts, which
// stands for all that a generator gives when only Argo CD can run it.
package appset

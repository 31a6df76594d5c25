// Package applicationset knows what an ApplicationSet generates, and what its controller then does to the entries
// that the updater has written. It writes the rules that keep those entries. It does no I/O.
package applicationset

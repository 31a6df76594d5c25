//go:build !linux

package main

// adoptOrphans does nothing here, so the figures leave out the process that renders.
func adoptOrphans() {}

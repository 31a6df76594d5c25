package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"time"
)

var peakLine = regexp.MustCompile(`VmHWM:\s+(\d+) kB`)

// watchChildren keeps the highest peak of memory among the children of a process, in bytes. It stays zero without /proc.
// A child's own usage cannot serve: Linux counts in it all that its parent held when it was started.
func watchChildren(parent int) *atomic.Int64 {
	peak := new(atomic.Int64)
	go func() {
		for range time.Tick(500 * time.Millisecond) {
			files, _ := filepath.Glob("/proc/[0-9]*/status")
			for _, file := range files {
				status, _ := os.ReadFile(file) // The process may have ended.
				line := peakLine.FindSubmatch(status)
				if line != nil && strings.Contains(string(status), fmt.Sprintf("\nPPid:\t%d\n", parent)) {
					kilobytes, _ := strconv.ParseInt(string(line[1]), 10, 64)
					peak.Store(max(peak.Load(), kilobytes*1024))
				}
			}
		}
	}()
	return peak
}

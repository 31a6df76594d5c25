package tfschema

import (
	"runtime"
	"runtime/debug"
	"sync"
)

var largeWork sync.Mutex

// conserveMemory runs work that needs much memory. Such work runs one at a time, and the heap does not double meanwhile.
// The work should call runtime.GC between steps that each need much.
func conserveMemory(work func()) {
	largeWork.Lock()
	defer largeWork.Unlock()
	runtime.GC()
	usualPercent := debug.SetGCPercent(10)
	defer debug.SetGCPercent(usualPercent)
	work()
}

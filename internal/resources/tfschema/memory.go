package tfschema

import (
	"runtime"
	"runtime/debug"
	"sync"
)

var (
	largeWork sync.Mutex
	// ballast is never touched, so it takes no memory, but the collector counts it and runs less often.
	// A higher GC percentage would do that too, and multiply the memory of a large run.
	// It is made before main starts, since the linked packages allocate much while they initialise.
	ballast = make([]byte, 40<<20) //nolint:unused // It only has to stay reachable.
)

// conserveMemory runs work that needs much memory. Such work runs one at a time, and the heap does not double meanwhile.
// The work should call runtime.GC between steps that each need much.
func conserveMemory(work func()) {
	largeWork.Lock()
	defer largeWork.Unlock()
	// A limit on the data segment counts the ballast too.
	ballast = nil
	runtime.GC()
	usualPercent := debug.SetGCPercent(10)
	defer debug.SetGCPercent(usualPercent)
	work()
}

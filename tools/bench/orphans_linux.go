package main

import "syscall"

// adoptOrphans makes this process the parent of any descendant that outlives its own, as the one that renders does.
func adoptOrphans() {
	const setChildSubreaper = 36
	_, _, _ = syscall.RawSyscall(syscall.SYS_PRCTL, setChildSubreaper, 1, 0) // Every kernel that Go runs on has it.
}

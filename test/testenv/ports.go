package testenv

import (
	"math/rand/v2"
	"net"
	"strconv"
	"sync/atomic"
	"syscall"
)

// Ports lie below the ephemeral range, so that no outgoing connection takes one before its server does.
const lowestPort, portCount = 10000, 16000

var (
	portOffset = rand.IntN(portCount)
	portsTaken atomic.Int64
)

func freePort(t T) string {
	t.Helper()
	// A process that another test starts meanwhile would inherit the listener, and hold the port for a moment.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	for range portCount {
		port := strconv.Itoa(lowestPort + (portOffset+int(portsTaken.Add(1)))%portCount)
		if listener, err := net.Listen("tcp", loopback(port)); err == nil {
			Must(t, listener.Close())
			return port
		}
	}
	t.Fatalf("no loopback port is free")
	return ""
}

// FreeAddress returns a loopback host:port that nothing listens on, and that is not handed out again.
func FreeAddress(t T) string {
	t.Helper()
	return loopback(freePort(t))
}

func loopback(port string) string { return net.JoinHostPort("127.0.0.1", port) }

func listening(address string) func() bool {
	return func() bool {
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil
	}
}

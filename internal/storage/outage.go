package storage

import (
	"errors"
	"fmt"
	"net"
	"sync"
	"time"
)

// An outage is a run of failures. All callers share it, so that a thousand objects wait no longer than one.
type outage struct {
	mu          sync.Mutex
	first, last time.Time
	// timeouts has the errors of the callers that have given up on a silent server.
	timeouts []error
}

// note records an attempt, and returns for how long attempts have been failing.
func (o *outage) note(failed bool) time.Duration {
	o.mu.Lock()
	defer o.mu.Unlock()
	if !failed {
		o.last, o.timeouts = time.Time{}, nil
		return 0
	}
	if time.Since(o.last) > faultPatience {
		o.first = time.Now()
	}
	o.last = time.Now()
	return o.last.Sub(o.first)
}

// gaveUp records a caller's last error.
func (o *outage) gaveUp(err error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if cause, ok := errors.AsType[net.Error](err); ok && cause.Timeout() {
		o.timeouts = append(o.timeouts, err)
	}
}

// silence fails for a while after the server has let callers time out, or each would wait out a timeout in turn.
// One timeout is not enough, as it may be that of a long list.
func (o *outage) silence() error {
	o.mu.Lock()
	defer o.mu.Unlock()
	if time.Since(o.last) > faultPatience {
		o.timeouts = nil
	}
	if len(o.timeouts) < 2 {
		return nil
	}
	return Because(ErrUnreachable, fmt.Errorf("not tried, since other requests have just timed out: %s", o.timeouts[0].Error()))
}

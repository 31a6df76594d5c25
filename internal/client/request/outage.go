package request

import (
	"errors"
	"fmt"
	"net"
	"sync"
	"time"
)

// outageExpiry is how long after its last failure an outage is forgotten.
const outageExpiry = 45 * time.Second

// An outage is a run of transient failures of one server, as all its callers have seen them.
type outage struct {
	mu sync.Mutex
	// answered is set once the server has replied, even with a failure.
	answered                  bool
	firstFailure, lastFailure time.Time
	// Checks give up sooner than other callers, so their timeouts stop only other checks.
	timeouts, failFastTimeouts timeouts
	// failedCheck is the error on which a check last gave up.
	failedCheck error
	// hungCheck is the error of the check that last ran into its deadline, at hungAt. Other answers do not clear it:
	// one list may hang while the rest of the server works, and no cache holds a request that was cut short.
	hungCheck error
	hungAt    time.Time
}

// timeouts counts the callers that have waited in vain for a server.
type timeouts struct {
	count int
	last  error
}

// maxTimeouts is more than one, since a single timeout may be that of a long list.
const maxTimeouts = 2

func (o *outage) hasAnswered() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.answered
}

// end records that the server works.
func (o *outage) end() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.answered = true
	// This makes the outage count as expired.
	o.lastFailure = time.Time{}
	o.forget()
}

// recordFailure returns for how long the server has been failing.
func (o *outage) recordFailure(err error) time.Duration {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.answered = o.answered || !errors.Is(err, ErrUnreachable)
	if o.expired() {
		o.firstFailure = time.Now()
	}
	o.lastFailure = time.Now()
	return o.lastFailure.Sub(o.firstFailure)
}

// recordGivingUp records a caller's last error, and how long its last attempt took.
func (o *outage) recordGivingUp(err error, took time.Duration, failFast bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	seen := &o.timeouts
	if failFast {
		seen, o.failedCheck = &o.failFastTimeouts, err
	}
	netErr, isNetErr := errors.AsType[net.Error](err)
	switch {
	case errors.Is(err, ErrUnreachable) && took >= shortTimeout:
		// Connecting takes as long for one request as for another, so one slow failure is proof enough.
		*seen = timeouts{maxTimeouts, err}
	case isNetErr && netErr.Timeout():
		*seen = timeouts{seen.count + 1, err}
	}
}

// recordHungCheck records the error of a check that has run into its deadline.
func (o *outage) recordHungCheck(err error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.hungCheck, o.hungAt = err, time.Now()
}

// check fails while the server lets requests time out, so that each caller does not wait for the same timeout in turn.
func (o *outage) check(failFast bool) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.expired() {
		o.forget()
	}
	seen := o.timeouts
	if failFast && seen.count < maxTimeouts {
		seen = o.failFastTimeouts
	}
	if seen.count < maxTimeouts {
		return nil
	}
	// The earlier error is not wrapped: it may say that a write could have been made, and this request was never sent.
	return Because(ErrUnreachable, fmt.Errorf("not tried, since other requests have just timed out: %s", seen.last.Error()))
}

// current returns the error of a check that has just hung, or has given up on a server that has not worked since.
func (o *outage) current() error {
	o.mu.Lock()
	defer o.mu.Unlock()
	switch {
	case time.Since(o.hungAt) <= outageExpiry:
		return o.hungCheck
	case o.expired():
		return nil
	}
	return o.failedCheck
}

func (o *outage) forget() {
	o.timeouts, o.failFastTimeouts, o.failedCheck = timeouts{}, timeouts{}, nil
}

func (o *outage) expired() bool { return time.Since(o.lastFailure) > outageExpiry }

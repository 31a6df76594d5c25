package request

import (
	"context"
	"time"
)

// pollInterval is the time between two polls of a long wait.
const pollInterval = 2 * time.Second

// firstDelays come before the first few polls, since many waits end within a second.
var firstDelays = []time.Duration{50 * time.Millisecond, 200 * time.Millisecond, 750 * time.Millisecond}

// Poll calls look until that is done or fails, or ctx ends. After the first few calls, which get the zero time,
// it calls look at each multiple of pollInterval, and passes that time. All waits thus poll at the same moments.
func Poll(ctx context.Context, look func(tick time.Time) (done bool, err error)) error {
	var tick time.Time
	for round := 0; ; round++ {
		done, err := look(tick)
		if done || err != nil {
			return err
		}
		var delay time.Duration
		if round < len(firstDelays) {
			delay = firstDelays[round]
		} else {
			tick = time.Now().Truncate(pollInterval).Add(pollInterval)
			delay = time.Until(tick)
		}
		if err := Sleep(ctx, delay); err != nil {
			return err
		}
	}
}

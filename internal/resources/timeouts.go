package resources

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/argoimage/terraform-provider-argoimage/internal/tfschema"
)

const defaultTimeout = 5 * time.Minute

// timeoutsBlock declares how long the named operations may wait.
func timeoutsBlock(operations ...string) tfschema.Field {
	var fields tfschema.Fields
	for _, operation := range operations {
		doc := fmt.Sprintf("How long to wait on %s, such as `90s` or `10m`. Default: `5m`.", operation)
		fields = append(fields, tfschema.String(operation, doc).Check(func(text string) error {
			_, err := parseTimeout(text)
			return err
		}))
	}
	return tfschema.Block("timeouts", "Limits on waiting.", fields...)
}

func parseTimeout(text string) (time.Duration, error) {
	d, err := time.ParseDuration(strings.TrimSpace(text))
	if err != nil || d <= 0 {
		return 0, fmt.Errorf(`%q is not a length of time. Write one such as "90s", "10m" or "1h30m"`, text)
	}
	return d, nil
}

// parseDuration is parseTimeout for a length of time that may be zero.
func parseDuration(text string) (time.Duration, error) {
	if d, err := time.ParseDuration(strings.TrimSpace(text)); err == nil && d == 0 {
		return 0, nil
	}
	return parseTimeout(text)
}

func checkDuration(text string) error {
	_, err := parseDuration(text)
	return err
}

// timeouts is a timeouts block. A resource offers only some of its arguments.
type timeouts struct {
	Create string `json:"create,omitempty"`
	Update string `json:"update,omitempty"`
	Delete string `json:"delete,omitempty"`
}

type timeoutsArguments struct {
	Timeouts *timeouts `json:"timeouts,omitempty"`
}

// timeoutsFields read the timeouts block of any resource.
var timeoutsFields = tfschema.Fields{timeoutsBlock("create", "update", "delete")}

func timeoutsOf(v tftypes.Value) timeouts {
	return *cmp.Or(argumentsOf[timeoutsArguments](timeoutsFields, v).Timeouts, &timeouts{})
}

// withTimeout limits ctx by one argument of a timeouts block, which is empty if it is not set.
func withTimeout(ctx context.Context, operation, timeout string) (context.Context, context.CancelFunc) {
	limit, err := parseTimeout(timeout)
	if err != nil {
		limit = defaultTimeout
	}
	return context.WithTimeoutCause(ctx, limit, fmt.Errorf("timeouts.%s of %s has passed", operation, limit))
}

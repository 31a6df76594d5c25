package resources

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/argoimage/terraform-provider-argoimage/internal/apply"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
	"github.com/argoimage/terraform-provider-argoimage/internal/resources/tfschema"
)

const defaultTimeout = 5 * time.Minute

// timeoutsBlock declares how long the named operations may wait.
func timeoutsBlock(operations ...string) tfschema.Field {
	var fields tfschema.Fields
	for _, operation := range operations {
		doc := fmt.Sprintf("How long to wait on %s, such as `90s` or `10m`. Default: `5m`.", operation)
		fields = append(fields, tfschema.String(operation, doc).Check(checkTimeout))
	}
	return tfschema.Block("timeouts", timeoutsDoc, fields...)
}

const timeoutsDoc = "How long the provider waits before it gives up."

func checkTimeout(text string) error {
	_, err := parseTimeout(text)
	return err
}

func parseTimeout(text string) (time.Duration, error) {
	d, err := time.ParseDuration(strings.TrimSpace(text))
	if err != nil || d <= 0 {
		return 0, fmt.Errorf(`%q is not a length of time. Write one such as "90s", "10m" or "1h30m"; a day is "24h"`, text)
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

// waitFields read wait and the timeouts block of any resource that has them.
var waitFields = tfschema.Fields{tfschema.Bool("wait", ""), timeoutsBlock("create", "update", "delete")}

// waitArguments are the waitFields.
type waitArguments struct {
	Wait     bool      `json:"wait"`
	Timeouts *timeouts `json:"timeouts,omitempty"`
}

// timeouts is a timeouts block. A resource may offer only some of its arguments.
type timeouts struct {
	Create string `json:"create,omitempty"`
	Update string `json:"update,omitempty"`
	Delete string `json:"delete,omitempty"`
}

func waitOf(v tftypes.Value) waitArguments { return argumentsOf[waitArguments](waitFields, v) }

// withTimeout limits ctx by the timeout that a plan or a state has for an operation.
func withTimeout(ctx context.Context, v tftypes.Value, operation string) (context.Context, context.CancelFunc) {
	block := updater.Deref(waitOf(v).Timeouts)
	text := map[string]string{"create": block.Create, "update": block.Update, "delete": block.Delete}[operation]
	limit, err := parseTimeout(text)
	if err != nil {
		limit = defaultTimeout
	}
	return context.WithTimeoutCause(ctx, limit, fmt.Errorf("timeouts.%s of %s has passed", operation, limit))
}

// verifyAndWait confirms that an Application was stored whole and, if the plan has wait = true, waits for Argo CD.
// The operation is "create" or "update".
func verifyAndWait(ctx context.Context, write *apply.ApplicationWrite, plan tftypes.Value, operation string) error {
	if err := write.Verify(); err != nil || !waitOf(plan).Wait {
		return err
	}
	ctx, cancel := withTimeout(ctx, plan, operation)
	defer cancel()
	return write.Wait(ctx)
}

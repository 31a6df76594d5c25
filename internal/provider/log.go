package provider

import (
	"context"
	"log/slog"
	"slices"

	"github.com/hashicorp/terraform-plugin-log/tflog"
)

// LogHandler passes the lines that the lower packages log on to the CLI, which filters them by TF_LOG_PROVIDER.
// A line reaches the CLI only if it is logged with the context of one of the CLI's calls.
type LogHandler struct{ attrs []slog.Attr }

// Enabled leaves the choice of a level to the CLI.
func (LogHandler) Enabled(context.Context, slog.Level) bool { return true }

// Handle logs one line.
func (h LogHandler) Handle(ctx context.Context, record slog.Record) error {
	record.AddAttrs(h.attrs...)
	fields := make(map[string]any, record.NumAttrs())
	for attr := range record.Attrs {
		fields[attr.Key] = attr.Value.Any()
	}
	if record.Level >= slog.LevelInfo {
		tflog.Info(ctx, record.Message, fields)
	} else {
		tflog.Debug(ctx, record.Message, fields)
	}
	return nil
}

// WithAttrs returns a handler that adds the attributes to each line.
func (h LogHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return LogHandler{slices.Concat(h.attrs, attrs)}
}

// WithGroup returns the same handler, since the CLI's log has no groups.
func (h LogHandler) WithGroup(string) slog.Handler { return h }

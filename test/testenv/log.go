package testenv

import (
	"context"
	"io"
	"log/slog"
	"sync"
)

// WithLog returns a context under which every line that the product logs is written to out, as JSON.
func WithLog(ctx context.Context, out io.Writer) context.Context {
	useContextLog()
	handler := slog.NewJSONHandler(out, &slog.HandlerOptions{Level: slog.LevelDebug})
	return context.WithValue(ctx, logKey{}, handler)
}

type logKey struct{}

var useContextLog = sync.OnceFunc(func() { slog.SetDefault(slog.New(contextLog{slog.DiscardHandler})) })

// contextLog sends each line to the handler in its context, so that parallel tests keep their logs apart.
type contextLog struct{ slog.Handler }

func (contextLog) Enabled(ctx context.Context, _ slog.Level) bool { return ctx.Value(logKey{}) != nil }

func (contextLog) Handle(ctx context.Context, record slog.Record) error {
	return ctx.Value(logKey{}).(slog.Handler).Handle(ctx, record)
}

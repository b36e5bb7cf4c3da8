package https

import (
	"context"
	"log/slog"

	"go.uber.org/zap/zapcore"
)

// logCore passes certmagic's log on to hop's, without visitors' addresses.
type logCore struct{ zapcore.Level }

func (c logCore) With([]zapcore.Field) zapcore.Core { return c }
func (logCore) Sync() error                         { return nil }

func (c logCore) Check(entry zapcore.Entry, checked *zapcore.CheckedEntry) *zapcore.CheckedEntry {
	if c.Enabled(entry.Level) {
		return checked.AddCore(entry, c)
	}
	return checked
}

func (logCore) Write(entry zapcore.Entry, fields []zapcore.Field) error {
	level, attrs := slog.LevelWarn, []slog.Attr{slog.String("event", entry.Message)}
	for _, f := range fields {
		if err, ok := f.Interface.(error); ok {
			attrs = append(attrs, slog.String("error", err.Error()))
		} else if f.Key == "identifier" {
			attrs = append(attrs, slog.String("host", f.String))
		} else if f.Key == "remote_addr" {
			level = slog.LevelDebug // anybody can cause these
		}
	}
	slog.LogAttrs(context.Background(), level, "certificates", attrs...)
	return nil
}

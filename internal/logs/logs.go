// Package logs builds the program's logger.
package logs

import (
	"context"
	"io"
	"log/slog"
	"sync"
	"time"
)

// repeatInterval is the minimum time between two log lines for the same warning or error.
const repeatInterval = 30 * time.Second

// New returns a logger that writes text or JSON. The logger writes the same warning or error at most once in 30
// seconds, and suppresses the repeats. When the message is next written, the line includes the number of suppressed
// repeats. So an outage produces a few log lines, instead of one line for each request.
func New(w io.Writer, level slog.Level, asJSON bool) *slog.Logger {
	options := &slog.HandlerOptions{Level: level}
	var next slog.Handler = slog.NewTextHandler(w, options)
	if asJSON {
		next = slog.NewJSONHandler(w, options)
	}
	return slog.New(repeatFilter{Handler: next, problems: &problems{seen: map[string]*problem{}}})
}

// repeatFilter is a slog.Handler that drops repeated warnings and errors, and forwards all other records.
type repeatFilter struct {
	slog.Handler
	problems *problems
}

func (f repeatFilter) WithAttrs(attrs []slog.Attr) slog.Handler {
	return repeatFilter{Handler: f.Handler.WithAttrs(attrs), problems: f.problems}
}

func (f repeatFilter) WithGroup(name string) slog.Handler {
	return repeatFilter{Handler: f.Handler.WithGroup(name), problems: f.problems}
}

func (f repeatFilter) Handle(ctx context.Context, r slog.Record) error {
	if r.Level < slog.LevelWarn {
		return f.Handler.Handle(ctx, r)
	}
	repeats, report := f.problems.count(problemKey(r), r.Time)
	if !report {
		return nil
	}
	if repeats > 0 {
		r = r.Clone()
		r.AddAttrs(slog.Int("repeats", repeats))
	}
	return f.Handler.Handle(ctx, r)
}

// problemKey returns the key that is used to detect repeated log records. For a warning, the key is the message. For an
// error, the key also includes the attribute "sale", because an operator must fix each sale separately.
func problemKey(r slog.Record) string {
	key := r.Message
	if r.Level < slog.LevelError {
		return key
	}
	r.Attrs(func(a slog.Attr) bool {
		if a.Key == "sale" {
			key += a.Value.String()
		}
		return true
	})
	return key
}

type problems struct {
	mu   sync.Mutex
	seen map[string]*problem
}

type problem struct {
	reported time.Time
	repeats  int
}

// The count method registers one occurrence of a warning or error. The return value "report" is true if this occurrence
// must be logged. In that case, "repeats" is the number of occurrences that were suppressed since the last logged
// occurrence.
func (p *problems) count(key string, now time.Time) (repeats int, report bool) {
	const maxRemembered = 1000
	p.mu.Lock()
	defer p.mu.Unlock()
	if last := p.seen[key]; last != nil {
		if now.Sub(last.reported) < repeatInterval {
			last.repeats++
			return 0, false
		}
		repeats = last.repeats
	}
	if len(p.seen) >= maxRemembered {
		clear(p.seen)
	}
	p.seen[key] = &problem{reported: now}
	return repeats, true
}

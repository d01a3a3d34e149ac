// Package logs builds the program's logger.
package logs

import (
	"context"
	"io"
	"log/slog"
	"sync"
	"time"
)

// repeatInterval is how long a problem stays out of the log after it was reported.
const repeatInterval = 30 * time.Second

// New returns a logger that writes text or JSON. It reports a problem once and
// then counts its repeats, so that an outage costs a few lines and not one for
// each request.
func New(w io.Writer, level slog.Level, asJSON bool) *slog.Logger {
	options := &slog.HandlerOptions{Level: level}
	var next slog.Handler = slog.NewTextHandler(w, options)
	if asJSON {
		next = slog.NewJSONHandler(w, options)
	}
	return slog.New(repeatFilter{Handler: next, problems: &problems{seen: map[string]*problem{}}})
}

// repeatFilter passes on all records but the repeats of a warning or an error.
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

// problemKey is the same for records that count as repeats of each other. An
// error is kept apart for each sale, since each needs its own remedy.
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

// count counts one occurrence. It returns whether to report it and, if so, how many
// were left out since the last report.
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

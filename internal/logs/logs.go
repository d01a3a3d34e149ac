// Package logs builds the program's logger.
package logs

import (
	"context"
	"io"
	"log/slog"
	"sync"
	"time"
)

// quiet is how long a problem stays out of the log after it was reported.
const quiet = 30 * time.Second

// New returns a logger that writes text or JSON. It reports a problem once and
// then counts its repeats, so that an outage costs a few lines and not one for
// each request.
func New(w io.Writer, level slog.Level, asJSON bool) *slog.Logger {
	options := &slog.HandlerOptions{Level: level}
	var next slog.Handler = slog.NewTextHandler(w, options)
	if asJSON {
		next = slog.NewJSONHandler(w, options)
	}
	return slog.New(thinner{next, &problems{seen: map[string]*problem{}}})
}

type thinner struct {
	slog.Handler
	problems *problems
}

func (t thinner) WithAttrs(attrs []slog.Attr) slog.Handler {
	return thinner{t.Handler.WithAttrs(attrs), t.problems}
}

func (t thinner) WithGroup(name string) slog.Handler {
	return thinner{t.Handler.WithGroup(name), t.problems}
}

func (t thinner) Handle(ctx context.Context, r slog.Record) error {
	if r.Level < slog.LevelWarn {
		return t.Handler.Handle(ctx, r)
	}
	key := r.Message
	if r.Level >= slog.LevelError { // each sale's error needs its own remedy
		r.Attrs(func(a slog.Attr) bool {
			if a.Key == "sale" {
				key += a.Value.String()
			}
			return true
		})
	}
	repeats, report := t.problems.note(key, r.Time)
	if !report {
		return nil
	}
	if repeats > 0 {
		r = r.Clone()
		r.AddAttrs(slog.Int("repeats", repeats))
	}
	return t.Handler.Handle(ctx, r)
}

type problems struct {
	mu   sync.Mutex
	seen map[string]*problem
}

type problem struct {
	reported time.Time
	repeats  int
}

func (p *problems) note(key string, now time.Time) (repeats int, report bool) {
	const most = 1000
	p.mu.Lock()
	defer p.mu.Unlock()
	if last := p.seen[key]; last != nil {
		if now.Sub(last.reported) < quiet {
			last.repeats++
			return 0, false
		}
		repeats = last.repeats
	}
	if len(p.seen) >= most {
		clear(p.seen)
	}
	p.seen[key] = &problem{reported: now}
	return repeats, true
}

package jobs

import (
	"context"
	"time"

	"github.com/redis/go-redis/v9"
)

// Pace limits the rate of an action over all processes. Callers get their turns in the order in which they ask.
type Pace struct {
	redis    redis.UniversalClient
	key      string
	interval time.Duration
	script   *redis.Script
}

// The script reserves the next free turn. Its key contains the time of that turn, in microseconds. The arguments are
// the interval and the longest wait. The script returns the wait, and reserves nothing if the wait is too long.
const paceScript = `
local time = redis.call('TIME')
local now = time[1] * 1000000 + time[2]
local wait = math.max(0, (tonumber(redis.call('GET', KEYS[1]) or '0')) - now)
if wait <= tonumber(ARGV[2]) then
  local busy = wait + ARGV[1]
  redis.call('SET', KEYS[1], string.format('%.0f', now + busy), 'PX', math.floor(busy / 1000) + 1000)
end
return wait`

// NewPace returns a pace that all processes share under the given name.
func (r *Runner) NewPace(name string, perSecond float64) *Pace {
	return &Pace{
		redis:    r.Redis,
		key:      "doorbuster:" + r.Installation + ":shop:pace:" + name,
		interval: time.Duration(float64(time.Second) / perSecond),
		script:   redis.NewScript(paceScript),
	}
}

// Wait blocks until it is the caller's turn. It returns [ErrBusy] at once if that would take longer than maxWait.
// While Redis is unreachable, each caller waits for one interval, and then goes on.
func (p *Pace) Wait(ctx context.Context, maxWait time.Duration) error {
	callCtx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	micros, err := p.script.Run(callCtx, p.redis, []string{p.key}, p.interval.Microseconds(), maxWait.Microseconds()).
		Int64()
	wait := time.Duration(micros) * time.Microsecond
	switch {
	case err != nil:
		wait = p.interval
	case wait > maxWait:
		return ErrBusy
	}
	select {
	case <-time.After(wait):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

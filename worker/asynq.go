package worker

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"
)

// brake slows asynq's dequeueing down in two cases. After an error asynq tries
// again at once, and would spin for as long as Redis is away. And its quick
// polling of an empty queue is wasted while there is no sale.
type brake struct {
	resting *atomic.Bool
	full    *atomic.Bool // set when Redis turns out to be out of memory
}

func (brake) DialHook(next redis.DialHook) redis.DialHook { return next }

func (brake) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return next
}

func (b brake) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, cmd redis.Cmder) error {
		err := next(ctx, cmd)
		if err != nil && strings.Contains(err.Error(), "OOM command not allowed") { // a script wraps it
			b.full.Store(true)
		}
		if b.shouldWait(cmd, err) {
			time.Sleep(250 * time.Millisecond)
		}
		return err
	}
}

func (b brake) shouldWait(cmd redis.Cmder, err error) bool {
	isScript := cmd.Name() == "evalsha" || cmd.Name() == "eval"
	switch {
	case !isScript || err == nil || redis.HasErrorPrefix(err, "NOSCRIPT"):
		return false
	case errors.Is(err, redis.Nil): // the queue is empty
		return b.resting.Load()
	}
	return true
}

// queueLog gives asynq's lines one message, so that repeats are thinned out.
type queueLog struct{ log *slog.Logger }

func (l queueLog) Debug(v ...any) { l.log.Debug("asynq", "detail", fmt.Sprint(v...)) }
func (l queueLog) Info(v ...any)  { l.Debug(v...) }
func (l queueLog) Warn(v ...any)  { l.log.Warn("asynq", "detail", fmt.Sprint(v...)) }
func (l queueLog) Error(v ...any) { l.Warn(v...) }
func (l queueLog) Fatal(v ...any) { l.log.Error("asynq", "detail", fmt.Sprint(v...)) }

package worker

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"
)

const dequeueWait = 250 * time.Millisecond

// dequeueHook paces asynq's dequeueing. It polls an empty queue, which would cost either time or the processor, so it is
// made to wait for a task instead. And after an error it tries again at once, and would spin while Redis is away.
type dequeueHook struct {
	pendingKey string // the key of the queue's list
}

func (dequeueHook) DialHook(next redis.DialHook) redis.DialHook { return next }

func (dequeueHook) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return next
}

func (h dequeueHook) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, cmd redis.Cmder) error {
		err := next(ctx, cmd)
		isScript := cmd.Name() == "evalsha" || cmd.Name() == "eval"
		if isScript && errors.Is(err, redis.Nil) && slices.Contains(cmd.Args(), any(h.pendingKey)) {
			// This puts the next task back where it was, and so only waits for one.
			wait := redis.NewCmd(ctx, "blmove", h.pendingKey, h.pendingKey, "RIGHT", "RIGHT", dequeueWait.Seconds())
			if next(ctx, wait) == nil {
				err = next(ctx, cmd)
			}
		}
		if isScript && err != nil && !errors.Is(err, redis.Nil) && !redis.HasErrorPrefix(err, "NOSCRIPT") {
			time.Sleep(dequeueWait)
		}
		return err
	}
}

// asynqLogger gives asynq's lines one message, so that repeats are thinned out.
type asynqLogger struct{ log *slog.Logger }

func (l asynqLogger) Debug(v ...any) { l.log.Debug("asynq", "detail", fmt.Sprint(v...)) }
func (l asynqLogger) Info(v ...any)  { l.Debug(v...) }
func (l asynqLogger) Warn(v ...any)  { l.log.Warn("asynq", "detail", fmt.Sprint(v...)) }
func (l asynqLogger) Error(v ...any) { l.Warn(v...) }
func (l asynqLogger) Fatal(v ...any) { l.log.Error("asynq", "detail", fmt.Sprint(v...)) }

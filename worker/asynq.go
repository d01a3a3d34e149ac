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

const pause = 250 * time.Millisecond

// dequeueHook paces asynq's dequeueing. It polls an empty queue, which would cost either time or the processor, so it is
// made to wait for a task instead. And after an error it tries again at once, and would spin while Redis is away.
type dequeueHook struct {
	pending string // the key of the queue's list
}

func (dequeueHook) DialHook(next redis.DialHook) redis.DialHook { return next }

func (dequeueHook) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return next
}

func (b dequeueHook) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, cmd redis.Cmder) error {
		err := next(ctx, cmd)
		isScript := cmd.Name() == "evalsha" || cmd.Name() == "eval"
		if isScript && errors.Is(err, redis.Nil) && slices.Contains(cmd.Args(), any(b.pending)) {
			// This puts the next task back where it was, and so only waits for one.
			wait := redis.NewCmd(ctx, "blmove", b.pending, b.pending, "RIGHT", "RIGHT", pause.Seconds())
			if next(ctx, wait) == nil {
				err = next(ctx, cmd)
			}
		}
		if isScript && err != nil && !errors.Is(err, redis.Nil) && !redis.HasErrorPrefix(err, "NOSCRIPT") {
			time.Sleep(pause)
		}
		return err
	}
}

// queueLog gives asynq's lines one message, so that repeats are thinned out.
type queueLog struct{ log *slog.Logger }

func (l queueLog) Debug(v ...any) { l.log.Debug("asynq", "detail", fmt.Sprint(v...)) }
func (l queueLog) Info(v ...any)  { l.Debug(v...) }
func (l queueLog) Warn(v ...any)  { l.log.Warn("asynq", "detail", fmt.Sprint(v...)) }
func (l queueLog) Error(v ...any) { l.Warn(v...) }
func (l queueLog) Fatal(v ...any) { l.log.Error("asynq", "detail", fmt.Sprint(v...)) }

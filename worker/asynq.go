package worker

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/redis/go-redis/v9"
)

// brake pauses after a failed Redis call. asynq dequeues again at once after an
// error, and would spin for as long as Redis is away.
type brake struct{}

func (brake) DialHook(next redis.DialHook) redis.DialHook { return next }

func (brake) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return next
}

func (brake) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, cmd redis.Cmder) error {
		err := next(ctx, cmd)
		script := cmd.Name() == "evalsha" || cmd.Name() == "eval"
		if script && err != nil && !errors.Is(err, redis.Nil) && !redis.HasErrorPrefix(err, "NOSCRIPT") {
			time.Sleep(250 * time.Millisecond)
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

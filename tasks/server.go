package tasks

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/hibiken/asynq"
	"github.com/redis/go-redis/v9"
)

// NewServer returns an asynq server. The Redis client must be used only by such servers, because NewServer adds a hook
// that sleeps after errors. If the server has only one queue, it starts each new task without a delay.
func NewServer(client redis.UniversalClient, config asynq.Config, log *slog.Logger) *asynq.Server {
	var hook dequeueHook
	for queue := range config.Queues {
		if len(config.Queues) == 1 {
			hook.pendingKey = pendingKey(queue)
		}
	}
	client.AddHook(hook)
	config.Logger, config.LogLevel = asynqLogger{log}, asynq.WarnLevel
	return asynq.NewServerFromRedisClient(client, config)
}

const dequeueWait = 250 * time.Millisecond

// dequeueHook is a Redis client hook that changes how asynq fetches tasks. It solves two problems.
//
// First, asynq polls an empty queue. Slow polling adds latency, and fast polling adds CPU load. So when the queue is
// empty, the hook blocks until a task arrives.
//
// Second, asynq retries immediately after an error, which would be a busy loop while Redis is unreachable. So the hook
// sleeps after an error.
type dequeueHook struct {
	pendingKey string // the Redis key of asynq's list of pending tasks; empty if the server has several queues
}

func (dequeueHook) DialHook(next redis.DialHook) redis.DialHook { return next }

func (dequeueHook) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return next
}

func (h dequeueHook) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, cmd redis.Cmder) error {
		err := next(ctx, cmd)
		isScript := cmd.Name() == "evalsha" || cmd.Name() == "eval"
		isEmpty := isScript && errors.Is(err, redis.Nil)
		if isEmpty && h.pendingKey != "" && slices.Contains(cmd.Args(), any(h.pendingKey)) {
			// BLMOVE from the end of a list to the same end changes nothing. It only blocks until the list contains a
			// task.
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

// asynqLogger passes asynq's log output to slog. Our logger has a rate limit for lines with the same message. Every
// line from asynq gets the message "asynq", so that one rate limit covers all these lines. The original text goes into
// the attribute "detail".
type asynqLogger struct{ log *slog.Logger }

func (l asynqLogger) Debug(v ...any) { l.log.Debug("asynq", "detail", fmt.Sprint(v...)) }
func (l asynqLogger) Info(v ...any)  { l.Debug(v...) }
func (l asynqLogger) Warn(v ...any)  { l.log.Warn("asynq", "detail", fmt.Sprint(v...)) }
func (l asynqLogger) Error(v ...any) { l.Warn(v...) }
func (l asynqLogger) Fatal(v ...any) { l.log.Error("asynq", "detail", fmt.Sprint(v...)) }

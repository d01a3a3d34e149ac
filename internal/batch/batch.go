// Package batch merges concurrent calls that have the same key into one batch.
//
// A batch can start before it is full. The first call runs at once, alone. The calls that arrive while one batch is
// running form the next batch. So batches grow automatically with the load.
package batch

import (
	"context"
	"errors"
	"sync"
	"time"
)

// ErrFull is returned when a [Batcher] has no room for a caller's inputs. A Batcher has one queue of batches for each
// key. There is no room if the queue has reached its maximum length ([Limits.Waiting]), and the inputs do not fit into
// the queue's last batch.
var ErrFull = errors.New("too many calls are waiting")

// Limits configures a [Batcher].
type Limits struct {
	// Size is the maximum total weight of a batch's inputs (see [Batcher.Weigh]). A call whose inputs weigh more than
	// Size runs in a separate batch.
	Size int
	// Waiting is the maximum number of queued batches for one key.
	Waiting int
	// Running is the maximum number of concurrent batches for all keys together, or 0 for no limit. At the limit, the
	// next batch waits for a running batch to finish, and more calls can still join the waiting batch. The limit is not
	// strict: after a short wait, the batch starts even if no batch has finished. See [Slots].
	Running int
	// Timeout is the timeout for one batch. The timeout starts when the first call joins the batch, so the time in the
	// queue counts too.
	Timeout time.Duration
}

// Func runs one batch, and returns an output for each input.
type Func[In, Out any] func(ctx context.Context, key string, inputs []In) ([]Out, error)

// Batcher runs one batch at a time for each key, in the order of arrival.
type Batcher[In, Out any] struct {
	// Weigh returns how much one input counts towards the size limit of a batch ([Limits.Size]). If Weigh is nil, each
	// input counts as 1. Set Weigh before using the Batcher.
	Weigh func(In) int
	// Interval returns the minimum time from the start of one batch to the start of the next batch with the same key.
	// The argument contains the inputs of the earlier batch. If the earlier batch was full, or if Interval is nil, the
	// next batch starts without this delay. Set Interval before using the Batcher.
	Interval func([]In) time.Duration

	limits Limits
	run    Func[In, Out]

	slots Slots

	mu      sync.Mutex
	queues  map[string][]*batch[In, Out] // the queued batches by key; one goroutine runs for each key in the map
	running sync.WaitGroup
}

type batch[In, Out any] struct {
	deadline time.Time
	inputs   []In
	weight   int
	done     chan struct{}
	outputs  []Out
	err      error
}

// New returns a Batcher that calls run for each batch.
func New[In, Out any](limits Limits, run Func[In, Out]) *Batcher[In, Out] {
	return &Batcher[In, Out]{
		limits: limits,
		run:    run,
		slots:  make(Slots, limits.Running),
		queues: map[string][]*batch[In, Out]{},
	}
}

// Call represents inputs that have been added to a batch. Use [Call.Wait] to get their outputs.
type Call[In, Out any] struct {
	batch    *batch[In, Out]
	from, to int
	err      error
}

// Start adds all of the inputs to the same batch, and returns without waiting. The inputs never join a batch that is
// already running.
func (b *Batcher[In, Out]) Start(key string, inputs ...In) Call[In, Out] {
	pending, offset, err := b.enqueue(key, inputs)
	return Call[In, Out]{batch: pending, from: offset, to: offset + len(inputs), err: err}
}

// Refusal returns [ErrFull] if there was no room for the call's inputs, and otherwise nil. It does not wait.
func (c Call[In, Out]) Refusal() error { return c.err }

// Wait returns the outputs for the call's inputs. Any number of goroutines may wait for one call. If ctx is cancelled,
// Wait returns early, but the batch still runs for the other callers.
func (c Call[In, Out]) Wait(ctx context.Context) ([]Out, error) {
	if c.err != nil {
		return nil, c.err
	}
	if ctx.Done() == nil {
		<-c.batch.done // a plain receive is much faster than a select
	} else {
		select {
		case <-c.batch.done:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	if c.batch.err != nil {
		return nil, c.batch.err
	}
	return c.batch.outputs[c.from:c.to], nil
}

// Do calls [Batcher.Start] and then [Call.Wait].
func (b *Batcher[In, Out]) Do(ctx context.Context, key string, inputs ...In) ([]Out, error) {
	return b.Start(key, inputs...).Wait(ctx)
}

// One calls [Batcher.Do] with a single input, and returns the single output.
func (b *Batcher[In, Out]) One(ctx context.Context, key string, input In) (Out, error) {
	outputs, err := b.Do(ctx, key, input)
	if err != nil {
		var none Out
		return none, err
	}
	return outputs[0], nil
}

// Wait blocks until all batches have finished. Call it after the last call to Do.
func (b *Batcher[In, Out]) Wait() { b.running.Wait() }

func (b *Batcher[In, Out]) enqueue(key string, inputs []In) (*batch[In, Out], int, error) {
	weight := b.weightOf(inputs)
	b.mu.Lock()
	defer b.mu.Unlock()
	queue, active := b.queues[key]
	if len(queue) == 0 || queue[len(queue)-1].weight+weight > b.limits.Size {
		if len(queue) >= b.limits.Waiting {
			return nil, 0, ErrFull
		}
		deadline := time.Now().Add(b.limits.Timeout)
		queue = append(queue, &batch[In, Out]{deadline: deadline, done: make(chan struct{})})
		b.queues[key] = queue
	}
	pending := queue[len(queue)-1]
	offset := len(pending.inputs)
	pending.inputs = append(pending.inputs, inputs...)
	pending.weight += weight
	if !active {
		b.running.Go(func() { b.runQueue(key) })
	}
	return pending, offset, nil
}

func (b *Batcher[In, Out]) weightOf(inputs []In) int {
	if b.Weigh == nil {
		return len(inputs)
	}
	weight := 0
	for _, input := range inputs {
		weight += b.Weigh(input)
	}
	return weight
}

func (b *Batcher[In, Out]) runQueue(key string) {
	for b.keepQueueIfNotEmpty(key) {
		release := b.slots.Take()
		start := time.Now()
		pending, last := b.dequeue(key)
		ctx, cancel := context.WithDeadline(context.Background(), pending.deadline)
		pending.outputs, pending.err = b.run(ctx, key, pending.inputs)
		cancel()
		close(pending.done)
		release()
		if b.Interval != nil && last && pending.weight < b.limits.Size {
			time.Sleep(b.Interval(pending.inputs) - time.Since(start))
		}
	}
}

// keepQueueIfNotEmpty reports whether the key has a queued batch. If not, the key's empty queue is removed from
// b.queues.
func (b *Batcher[In, Out]) keepQueueIfNotEmpty(key string) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.queues[key]) == 0 {
		delete(b.queues, key)
	}
	return len(b.queues[key]) > 0
}

// dequeue removes the key's oldest batch from the queue. The result "last" is false if another batch is queued, which
// means that the oldest batch had no room for a call.
func (b *Batcher[In, Out]) dequeue(key string) (pending *batch[In, Out], last bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	queue := b.queues[key]
	pending = queue[0]
	queue[0] = nil
	b.queues[key] = queue[1:]
	return pending, len(queue) == 1
}

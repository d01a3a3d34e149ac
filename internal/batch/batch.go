// Package batch merges concurrent calls that share a key into one.
//
// No batch waits to fill. A lone call runs at once, and whatever arrives while it
// runs forms the next batch, so batches grow with the load by themselves.
package batch

import (
	"context"
	"errors"
	"sync"
	"time"
)

// ErrFull says that too many batches of the key are waiting.
var ErrFull = errors.New("too many calls are waiting")

// Limits bounds a [Batcher].
type Limits struct {
	Size    int           // the weight of a batch's inputs; a heavier single call runs alone
	Waiting int           // batches in line for one key
	Running int           // batches at once over all keys, if not 0; the others wait a moment, and grow
	Timeout time.Duration // from a batch's first call to its end
}

// Func runs one batch, and returns an output for each input.
type Func[In, Out any] func(ctx context.Context, key string, inputs []In) ([]Out, error)

// Batcher runs one batch at a time for each key, in the order of arrival.
type Batcher[In, Out any] struct {
	// Weigh returns an input's weight, which is otherwise 1. Set it before the first call.
	Weigh func(In) int
	// Interval returns, for a batch that was not full, the least time from its start to the start of the key's next
	// batch. Without it, the next batch starts at once. Set it before the first call.
	Interval func([]In) time.Duration

	limits Limits
	run    Func[In, Out]

	slots Slots

	mu      sync.Mutex
	queues  map[string][]*batch[In, Out] // a key is present while its goroutine runs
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

// New returns a batcher that calls run.
func New[In, Out any](limits Limits, run Func[In, Out]) *Batcher[In, Out] {
	return &Batcher[In, Out]{
		limits: limits,
		run:    run,
		slots:  make(Slots, limits.Running),
		queues: map[string][]*batch[In, Out]{},
	}
}

// Call is inputs that have joined a batch.
type Call[In, Out any] struct {
	batch    *batch[In, Out]
	from, to int
	err      error
}

// Start puts the inputs together into one batch that starts after the call. It does not wait for that batch.
func (b *Batcher[In, Out]) Start(key string, inputs ...In) Call[In, Out] {
	pending, offset, err := b.enqueue(key, inputs)
	return Call[In, Out]{batch: pending, from: offset, to: offset + len(inputs), err: err}
}

// Wait returns the outputs for the call's inputs. Any number of goroutines may wait for one call. If ctx ends first,
// the batch still runs: one caller that gives up costs the others nothing.
func (c Call[In, Out]) Wait(ctx context.Context) ([]Out, error) {
	if c.err != nil {
		return nil, c.err
	}
	if ctx.Done() == nil {
		<-c.batch.done // much cheaper than a select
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

// Do is [Batcher.Start] and [Call.Wait].
func (b *Batcher[In, Out]) Do(ctx context.Context, key string, inputs ...In) ([]Out, error) {
	return b.Start(key, inputs...).Wait(ctx)
}

// One is [Batcher.Do] for a single input.
func (b *Batcher[In, Out]) One(ctx context.Context, key string, input In) (Out, error) {
	outputs, err := b.Do(ctx, key, input)
	if err != nil {
		var none Out
		return none, err
	}
	return outputs[0], nil
}

// Wait returns when no batch is running. Call it after the last Do.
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
		pending := b.dequeue(key)
		ctx, cancel := context.WithDeadline(context.Background(), pending.deadline)
		pending.outputs, pending.err = b.run(ctx, key, pending.inputs)
		cancel()
		close(pending.done)
		release()
		if b.Interval != nil && pending.weight < b.limits.Size {
			time.Sleep(b.Interval(pending.inputs) - time.Since(start))
		}
	}
}

// keepQueueIfNotEmpty reports whether the key has a batch in line, and forgets it if not.
func (b *Batcher[In, Out]) keepQueueIfNotEmpty(key string) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.queues[key]) == 0 {
		delete(b.queues, key)
	}
	return len(b.queues[key]) > 0
}

func (b *Batcher[In, Out]) dequeue(key string) *batch[In, Out] {
	b.mu.Lock()
	defer b.mu.Unlock()
	queue := b.queues[key]
	pending := queue[0]
	queue[0] = nil
	b.queues[key] = queue[1:]
	return pending
}

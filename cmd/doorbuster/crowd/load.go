// Package crowd is a load generator that sends requests from many simulated buyers to a door. The benchmark and the
// commands "demo" and "rehearse" use this package. The generator often runs on the same machine as the service under
// test. So the generator uses fasthttp to save CPU time.
package crowd

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// Load describes a load test, which consists of visits. A visit is the sequence of requests from one simulated buyer.
// Each connection runs one visit at a time.
type Load struct {
	Doors       []string // the doors' URLs; the connections are spread evenly over them
	Connections int
	Visits      int
	Duration    time.Duration // if not 0, no new visit starts after this much time
	Origin      string        // if set, every request has this Origin header, as if a browser had sent it
}

// Run calls the function `visit` once for each simulated buyer, with n counting from 0. Run stops at the first error,
// and returns that error.
func (l Load) Run(ctx context.Context, visit func(v *Visitor, n int) error) (Report, error) {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	visitors := make([]*Visitor, l.Connections)
	for i := range visitors {
		v, err := newVisitor(l.Doors[i%len(l.Doors)])
		if err != nil {
			return Report{}, err
		}
		v.origin = l.Origin
		visitors[i] = v
	}

	var next atomic.Int64
	var running sync.WaitGroup
	start := time.Now()
	timeIsUp := func() bool { return l.Duration != 0 && time.Since(start) >= l.Duration }
	for _, v := range visitors {
		running.Go(func() {
			defer v.client.CloseIdleConnections()
			for ctx.Err() == nil && !timeIsUp() {
				n := int(next.Add(1)) - 1
				if n >= l.Visits {
					return
				}
				v.report.Visits++
				if err := visit(v, n); err != nil {
					fail(err)
				}
			}
		})
	}
	running.Wait()

	total := newReport()
	total.Elapsed = time.Since(start)
	for _, v := range visitors {
		total.add(v.report)
	}
	for _, times := range total.latencies {
		slices.Sort(times)
	}
	return total, context.Cause(ctx)
}

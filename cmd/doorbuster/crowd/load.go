// Package crowd sends many buyers to a door at once. The demo, the rehearsal
// and the benchmark all use it. It speaks through fasthttp, so that the load
// takes little of a machine that it shares with what it measures.
package crowd

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// Load is a number of connections that each make one visit after another.
type Load struct {
	Doors       []string // URLs, over which the connections are spread
	Connections int
	Visits      int
	Duration    time.Duration // if set, no visit starts after it
	Origin      string        // if set, the visitors are browsers on a page from there
}

// Run makes the visits, numbered from 0. The first to fail ends the load.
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

// Package crowd sends many buyers to a door at once. The demo, the rehearsal
// and the benchmark all use it. It speaks through fasthttp, so that the load
// takes little of a machine that it shares with what it measures.
package crowd

import (
	"context"
	"errors"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/valyala/fasthttp"
)

// Load is a number of connections that each make one visit after another.
type Load struct {
	Doors       []string // URLs, over which the connections are spread
	Connections int
	Visits      int
	Duration    time.Duration // if set, no visit starts after it
}

// Report is what the visits of a load came to.
type Report struct {
	Visits  int
	Elapsed time.Duration
	// Outcomes counts each kind of request by its answer, as in
	// "order accepted" or "order sold_out".
	Outcomes  map[Outcome]int
	latencies map[Kind][]time.Duration
}

// Kind is what a request asks for.
type Kind string

// The kinds of request.
const (
	Ordering Kind = "order"
	Polling  Kind = "poll"
	Paying   Kind = "payment"
	Browsing Kind = "page"
)

// Outcome is a kind of request with one of its answers: a problem's code, or
// one of the constants below.
type Outcome struct {
	Kind   Kind
	Answer string
}

// The answers that are no problem document.
const (
	Accepted = "accepted" // 202
	OK       = "ok"       // 200
	NoAnswer = "no_answer"
)

// Count returns how many requests of the kind got the answer.
func (r Report) Count(kind Kind, answer string) int { return r.Outcomes[Outcome{kind, answer}] }

// Requests returns how many requests of the kind were sent.
func (r Report) Requests(kind Kind) int { return len(r.latencies[kind]) }

// Latency returns the time within which that share of the kind was answered.
func (r Report) Latency(kind Kind, share float64) time.Duration {
	sorted := r.latencies[kind]
	if len(sorted) == 0 {
		return 0
	}
	return sorted[min(int(share*float64(len(sorted))), len(sorted)-1)]
}

func newReport() Report {
	return Report{Outcomes: map[Outcome]int{}, latencies: map[Kind][]time.Duration{}}
}

func (r *Report) add(other Report) {
	r.Visits += other.Visits
	for outcome, n := range other.Outcomes {
		r.Outcomes[outcome] += n
	}
	for kind, times := range other.latencies {
		r.latencies[kind] = append(r.latencies[kind], times...)
	}
}

// Run makes the visits, numbered from 0. The first to fail ends the load.
func (l Load) Run(ctx context.Context, visit func(v *Visitor, n int) error) (Report, error) {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	visitors := make([]*Visitor, l.Connections)
	for i := range visitors {
		door, err := url.Parse(l.Doors[i%len(l.Doors)])
		if err != nil || door.Host == "" {
			return Report{}, errors.New("the door's address must be a URL, such as http://127.0.0.1:8080")
		}
		secure := door.Scheme == "https"
		visitors[i] = &Visitor{base: strings.TrimRight(door.String(), "/"), report: newReport(), client: &fasthttp.HostClient{
			Addr: fasthttp.AddMissingPort(door.Host, secure), IsTLS: secure, MaxConns: 1, MaxIdemponentCallAttempts: 1,
			ReadTimeout: 30 * time.Second, NoDefaultUserAgentHeader: true, DisablePathNormalizing: true,
		}}
	}

	var next atomic.Int64
	var running sync.WaitGroup
	start := time.Now()
	for _, v := range visitors {
		running.Go(func() {
			defer v.client.CloseIdleConnections()
			for ctx.Err() == nil && (l.Duration == 0 || time.Since(start) < l.Duration) {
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

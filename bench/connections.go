package main

import (
	"errors"
	"fmt"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"doorbuster/cmd/doorbuster/crowd"
	"doorbuster/sale"
	"doorbuster/test/servers"
)

const manyConnections = 15_000

// longestPoll is the longest time for which the door delays the response to a long poll.
const longestPoll = 12 * time.Second

// measureMemoryPerConnection reads the door's current memory use. The returned function computes how much the memory
// use has grown since then, in KB per connection.
func (s *scenarioRun) measureMemoryPerConnection() func() float64 {
	before := servers.Memory(s.door.Pid(), "VmRSS")
	return func() float64 { return 1000 * (servers.Memory(s.door.Pid(), "VmRSS") - before) / manyConnections }
}

// The scenario "silent" measures the latency of orders and payments while many other connections are open but idle.
// Each buyer uses a new connection.
func silent(s *scenarioRun) (figures, error) {
	if err := s.open(hotSale()); err != nil {
		return nil, err
	}
	grown := s.measureMemoryPerConnection()
	start := time.Now()
	for range manyConnections {
		connection, err := new(net.Dialer).DialContext(s.ctx, "tcp", strings.TrimPrefix(s.door.DoorURL, "http://"))
		if err != nil {
			return nil, err
		}
		defer connection.Close()
	}
	var slowest time.Duration
	for n := range 20 {
		r, err := countedLoad(s.door.DoorURL, 1).Run(s.ctx, func(v *crowd.Visitor, _ int) error {
			ordered := want(v.Order(hotOrder(n)), crowd.Accepted)
			return errors.Join(ordered, want(v.Pay(orderID(n), servers.APIKey, "a"), crowd.OK))
		})
		if err != nil {
			return nil, err
		}
		slowest = max(slowest, r.Latency(crowd.Ordering, 1), r.Latency(crowd.Paying, 1))
	}
	if time.Since(start) > 10*time.Second {
		return nil, errors.New("the run took over 10 s, so the door has already closed the first silent connections")
	}
	return figures{"slowest": millis(slowest), "kb": grown()}, nil
}

// longPolls puts orders on a waiting list, opens a long poll for each order, and measures the CPU and memory cost of
// the polls. It then adds stock, so that some orders get units. It measures how soon the polls for those orders return.
func longPolls(s *scenarioRun) (figures, error) {
	const served = 1000
	waitlistSale := definition(0, items(1, 0))
	waitlistSale.WaitingList = true
	if err := s.open(waitlistSale); err != nil {
		return nil, err
	}
	if _, err := s.commitOrders(countedLoad(s.door.DoorURL, manyConnections), hotOrder); err != nil {
		return nil, err
	}
	grown := s.measureMemoryPerConnection()
	p := &pollers{window: time.Duration(waitlistSale.PaymentWindow) * time.Second}
	load := crowd.Load{Doors: []string{s.door.DoorURL}, Connections: manyConnections, Visits: manyConnections}
	var polling errgroup.Group
	polling.Go(func() error {
		_, err := load.Run(s.ctx, p.wait)
		return err
	})
	time.Sleep(5 * time.Second)

	// During this measurement, each long poll times out once and is sent again.
	busy := func() time.Duration { return servers.CPU(s.door.Pid()) + servers.CPU(s.redis.Pid()) }
	before := busy()
	time.Sleep(longestPoll)
	result := figures{"percent": 100 * (busy() - before).Seconds() / longestPoll.Seconds(), "kb": grown()}

	restocked := s.restock(served)
	time.Sleep(3 * time.Second)
	p.stopped.Store(true)
	s.door.Kill()
	if err := errors.Join(restocked, polling.Wait()); err != nil {
		return nil, err
	}
	if p.notified != served {
		return nil, fmt.Errorf("the long polls of %d of the %d served orders have returned", p.notified, served)
	}
	result["heard"] = millis(p.slowest)
	return result, nil
}

// pollers simulates buyers on a waiting list. Each buyer sends long polls until the buyer's order gets its units.
type pollers struct {
	window  time.Duration // the sale's payment window
	stopped atomic.Bool

	mu       sync.Mutex
	notified int
	slowest  time.Duration // the longest time from when an order gets units until its long poll returns
}

func (p *pollers) wait(v *crowd.Visitor, n int) error {
	for {
		start := time.Now()
		answer := v.Poll(orderID(n)+"?after=2", servers.APIKey, 20)
		switch {
		case p.stopped.Load():
			return nil
		case answer != crowd.OK:
			return want(answer, crowd.OK)
		case v.Field("status") == string(sale.Unpaid):
			return p.noteServed(v.Field("pay_by"))
		case time.Since(start) < longestPoll:
			return errors.New("a long poll returned early, although its order was not served")
		}
	}
}

func (p *pollers) noteServed(payBy string) error {
	deadline, err := time.Parse(time.RFC3339, payBy)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.notified++
	p.slowest = max(p.slowest, time.Since(deadline.Add(-p.window)))
	return err
}

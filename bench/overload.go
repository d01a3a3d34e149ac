package main

import (
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"doorbuster/cmd/doorbuster/crowd"
	"doorbuster/internal/client"
	"doorbuster/test/servers"
)

// The scenario "overload" measures the door's memory for ten minutes. 2,000 connections send orders without a pause,
// even after a refusal. Each order has a new buyer token. The worker is suspended for nine of every ten seconds, and
// cannot record the orders fast enough. So the number of unrecorded orders stays at the maximum that the door allows.
func overload(s *scenarioRun) (figures, error) {
	if err := s.open(hotSale()); err != nil {
		return nil, err
	}
	var samples []float64
	var over atomic.Bool
	var watching sync.WaitGroup
	watching.Go(func() {
		for second := 0; !over.Load(); second++ {
			s.worker.Signal(syscall.SIGSTOP)
			if second%10 == 0 {
				s.worker.Signal(syscall.SIGCONT)
			}
			time.Sleep(time.Second)
			samples = append(samples, servers.Memory(s.door.Pid(), "VmRSS"))
		}
		s.worker.Signal(syscall.SIGCONT)
	})
	signer := client.Signer{Secret: servers.JWTSecret, Lifetime: time.Hour}
	load := crowd.Load{
		Doors:       []string{s.door.DoorURL},
		Connections: 2000,
		Visits:      30_000_000,
		Duration:    150 * s.duration,
	}
	r, err := load.Run(s.ctx, func(v *crowd.Visitor, n int) error {
		o := hotOrder(n)
		v.Order(o.WithToken(signer.Token(o.Buyer)))
		return nil
	})
	over.Store(true)
	watching.Wait()
	if err != nil {
		return nil, err
	}
	fifth := len(samples) / 5
	result := figures{
		"peak":     slices.Max(samples),
		"requests": rate(r.Visits, r.Elapsed),
		"busy":     float64(r.Count(crowd.Ordering, "busy")),
		"growth":   median(samples[4*fifth:]) / median(samples[fifth:2*fifth]),
	}
	won := r.Count(crowd.Ordering, crowd.Accepted) + r.Count(crowd.Ordering, crowd.OK)
	return result, s.await(created, won)
}

package worker

import (
	"context"
	"sync"
	"time"

	"doorbuster/sale"
	"doorbuster/store"
)

// lookAgain is after how long a line is looked at although its sale has not changed. That tries refused orders again.
const lookAgain = 10 * time.Second

// Server serves those who wait, and sends them away when their sale has ended.
type Server struct {
	Store *store.Store

	settled sync.Map // by slug, the position at which nobody fitted; each for lookAgain
}

// Loop returns the server's loop.
func (s *Server) Loop() Loop {
	return Loop{Name: "serve", Interval: 400 * time.Millisecond, Timeout: 5 * time.Minute, Find: s.find}
}

func (s *Server) find(ctx context.Context) (jobs []Job, err error) {
	live, err := s.Store.LiveNow(ctx)
	var over []string
	for _, current := range live {
		settledAt, _ := s.settled.Load(current.Slug)
		switch {
		case current.Totals.Waiting > 0 && current.LineIsOver(current.Now):
			over = append(over, current.Slug)
		case current.Serves(current.Now) && settledAt != current.Head:
			serve := func(ctx context.Context) error { return s.serve(ctx, current.Sale) }
			jobs = append(jobs, Job{Sale: current.Slug, Run: serve})
		}
	}
	return append(jobs, jobsFor(over, s.Store.DismissLine)...), err
}

func (s *Server) serve(ctx context.Context, current sale.Sale) error {
	settled, err := s.Store.Serve(ctx, current)
	if settled {
		s.settled.Store(current.Slug, current.Head)
		time.AfterFunc(lookAgain, func() { s.settled.CompareAndDelete(current.Slug, current.Head) })
	}
	return err
}

package main

import (
	"errors"
	"time"

	"doorbuster/cmd/doorbuster/crowd"
	"doorbuster/test/release"
	"doorbuster/test/servers"
)

// useRelease switches this run to the binary of the previous release. Only processes that start after the call are
// affected.
func (s *scenarioRun) useRelease() (err error) {
	if s.released == "" {
		s.released, err = release.Build(s.ctx, s.dir)
	}
	s.installation.Binary = s.released
	return err
}

// onRelease wraps a scenario so that it runs on the previous release.
func onRelease(run func(*scenarioRun) (figures, error)) func(*scenarioRun) (figures, error) {
	return func(s *scenarioRun) (figures, error) {
		if err := s.useRelease(); err != nil {
			return nil, err
		}
		return run(s)
	}
}

const otherPrefix = "other-"

// alsoOnOther adds a copy after each scenario. The copy runs on the binary given with the flag -other.
func alsoOnOther(list []scenario) (both []scenario) {
	for _, own := range list {
		other := scenario{name: otherPrefix + own.name, once: own.once}
		other.run = func(s *scenarioRun) (figures, error) {
			s.installation.Binary = s.other
			result, err := own.run(s)
			if s.door == nil || s.installation.Binary != s.other {
				return nil, err // the scenario has measured a reference server or a release, not the other binary
			}
			return result, err
		}
		both = append(both, own, other)
	}
	return both
}

// The scenario "upgrade" measures how long an upgrade takes. First, the previous release records 1,000,000 orders. The
// current release then starts, while the previous release is still running.
func upgrade(s *scenarioRun) (figures, error) {
	const orders = 1_000_000
	if err := s.useRelease(); err != nil {
		return nil, err
	}
	if err := s.fill(hotSale(), orders); err != nil {
		return nil, err
	}
	s.installation.Binary = s.binary
	start := time.Now()
	worker, err := s.launch("worker")
	if err != nil {
		return nil, err
	}
	result := figures{"seconds": time.Since(start).Seconds()}
	door, err := s.launch("api")
	if err != nil {
		return nil, err
	}
	_, err = countedLoad(door.DoorURL, 1).Run(s.ctx, func(v *crowd.Visitor, _ int) error {
		for v.Order(hotOrder(orders)) != crowd.Accepted {
			if time.Since(start) > waitTimeout {
				return errors.New("the sale did not accept orders again after the upgrade")
			}
			time.Sleep(50 * time.Millisecond)
		}
		return nil
	})
	result["open"] = time.Since(start).Seconds()
	result["mb"] = servers.Memory(worker.Pid(), "VmHWM")
	return result, errors.Join(err, s.await(`SELECT COUNT(*) FROM orders`, orders+1))
}

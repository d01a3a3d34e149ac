package chaos_test

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"time"

	"doorbuster/test/rig"
	"doorbuster/test/servers"
)

// fault breaks something, calls hold, and mends it.
type fault func(r *rand.Rand, hold func())

// injectFaults runs two lanes of faults at once. The only pair that no promise
// covers, a door's death together with that of Redis's data, shares a lane.
func (s *stack) injectFaults() string {
	var mu sync.Mutex
	counts, total, start := map[string]int{}, 0, time.Now()
	next := func(name string) bool {
		mu.Lock()
		defer mu.Unlock()
		if s.t.Failed() || total >= *faults && time.Since(start) > *least {
			return false
		}
		counts[name]++
		total++
		s.t.Logf("%5.1fs fault %d: %s", time.Since(start).Seconds(), total, name)
		return true
	}
	var lanes sync.WaitGroup
	for i, lane := range []map[string]fault{s.frontFaults(), s.backFaults()} {
		lanes.Go(func() {
			r, names := rand.New(rand.NewPCG(*seed, uint64(i))), slices.Sorted(maps.Keys(lane))
			pause := func(least, most time.Duration) { time.Sleep(least + time.Duration(r.Int64N(int64(most-least)))) }
			for {
				r.Shuffle(len(names), func(a, b int) { names[a], names[b] = names[b], names[a] })
				for _, name := range names {
					if pause(500*time.Millisecond, 1500*time.Millisecond); !next(name) {
						return
					}
					lane[name](r, func() {
						if r.IntN(12) == 0 {
							pause(6*time.Second, 7*time.Second) // past the sweeper's age and MySQL's patience
						} else {
							pause(100*time.Millisecond, time.Second)
						}
					})
				}
			}
		})
	}
	lanes.Wait()
	return fmt.Sprintf("%d faults in %v: %v", total, time.Since(start).Round(time.Second), counts)
}

func (s *stack) frontFaults() map[string]fault {
	t, client := s.t, s.redis.Client
	snapshot := filepath.Join(s.redis.Dir, "dump.rdb")
	killRedis := func(hold func()) {
		s.redis.Kill()
		hold()
		rig.Check(t, errors.Join(s.redis.Restart(), s.redis.Ready(t.Context())))
	}
	// A door's death and the loss of Redis's data each leave orders to the other,
	// so those are seen recorded before the lane goes on.
	alone := func(f fault) fault {
		return func(r *rand.Rand, hold func()) {
			f(r, hold)
			s.awaitRecorded(s.told.accepted())
		}
	}
	return map[string]fault{
		"kill a door":   alone(s.kill(s.doors)),
		"freeze a door": s.freeze(s.doors),
		"stop a door": func(r *rand.Rand, hold func()) {
			door := s.doors[r.IntN(len(s.doors))]
			rig.Check(t, door.Doorbuster.Stop())
			rig.Check(t, errors.Join(door.Restart(), door.Ready(t.Context())))
			s.awaitRecorded(s.told.accepted()) // with MySQL away, it may have left some to Redis
		},
		"kill Redis": alone(func(_ *rand.Rand, hold func()) {
			if err := os.Remove(snapshot); !errors.Is(err, fs.ErrNotExist) {
				rig.Check(t, err)
			}
			killRedis(hold)
		}),
		"an old snapshot": alone(func(_ *rand.Rand, hold func()) {
			rig.Check(t, client.Save(t.Context()).Err())
			hold()
			killRedis(func() {})
		}),
		"FLUSHALL":     alone(func(*rand.Rand, func()) { rig.Check(t, client.FlushAll(t.Context()).Err()) }),
		"freeze Redis": func(_ *rand.Rand, hold func()) { freeze(s.redis.Process, hold) },
		"Redis out of memory": func(_ *rand.Rand, hold func()) {
			rig.Check(t, client.ConfigSet(t.Context(), "maxmemory", "1").Err())
			hold()
			rig.Check(t, client.ConfigSet(t.Context(), "maxmemory", "0").Err())
		},
		"cut Redis off":              s.cut(s.redisLink),
		"slow Redis down":            s.slow(s.redisLink),
		"lose a script's reply":      s.loseReplies(s.redisLink, servers.Script),
		"lose a reservation's reply": s.loseReplies(s.redisLink, servers.Reserve),
	}
}

func (s *stack) backFaults() map[string]fault {
	t := s.t
	return map[string]fault{
		"kill a worker":   s.kill(s.workers),
		"freeze a worker": s.freeze(s.workers),
		"kill MySQL": func(*rand.Rand, func()) {
			s.mysql.Kill()
			rig.Check(t, errors.Join(s.mysql.Restart(), s.mysql.Ready(t.Context())))
		},
		"freeze MySQL": func(_ *rand.Rand, hold func()) { freeze(s.mysql.Process, hold) },
		"MySQL read-only": func(_ *rand.Rand, hold func()) {
			s.stores.Exec(`SET GLOBAL read_only = 1`)
			hold()
			s.stores.Exec(`SET GLOBAL read_only = 0`)
		},
		"cut MySQL off":         s.cut(s.mysqlLink),
		"slow MySQL down":       s.slow(s.mysqlLink),
		"lose a COMMIT's reply": s.loseReplies(s.mysqlLink, servers.Commit),
		"the receiver fails": func(_ *rand.Rand, hold func()) {
			s.receiver.Status.Store(http.StatusInternalServerError)
			hold()
			s.receiver.Status.Store(http.StatusOK)
		},
	}
}

func (s *stack) kill(processes []rig.Process) fault {
	return func(r *rand.Rand, hold func()) {
		p := processes[r.IntN(len(processes))]
		p.Kill()
		hold()
		rig.Check(s.t, errors.Join(p.Restart(), p.Ready(s.t.Context())))
	}
}

func (s *stack) freeze(processes []rig.Process) fault {
	return func(r *rand.Rand, hold func()) { freeze(processes[r.IntN(len(processes))].Process, hold) }
}

func freeze(p *servers.Process, hold func()) {
	p.Signal(syscall.SIGSTOP)
	hold()
	p.Signal(syscall.SIGCONT)
}

func (s *stack) cut(link *servers.Link) fault {
	return func(_ *rand.Rand, hold func()) {
		link.Cut()
		hold()
		rig.Check(s.t, link.Mend())
	}
}

func (s *stack) slow(link *servers.Link) fault {
	return func(r *rand.Rand, hold func()) {
		undo := rig.Must(link.Delay(s.t.Context(), time.Duration(20+r.IntN(400))*time.Millisecond))(s.t)
		hold()
		rig.Check(s.t, undo())
	}
}

func (s *stack) loseReplies(link *servers.Link, after string) fault {
	return func(r *rand.Rand, _ func()) {
		for range 1 + r.IntN(4) {
			rig.Sprung(s.t, link.LoseReply(after))
		}
	}
}

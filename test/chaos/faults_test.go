package chaos_test

import (
	"errors"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/hibiken/asynq"

	"doorbuster/test/rig"
	"doorbuster/test/servers"
)

// fault breaks something, calls hold, and mends it.
type fault func(r *rand.Rand, hold func())

// frontFaults hit the doors and Redis.
func (s *stack) frontFaults() map[string]fault {
	t := s.t
	client := s.redis.Client
	snapshot := filepath.Join(s.redis.Dir, "dump.rdb")
	startRedis := func() {
		rig.Check(t, s.redis.Restart())
		rig.Check(t, s.redis.Ready(t.Context()))
	}
	killRedisWithItsData := func() {
		s.redis.Kill()
		if err := os.Remove(snapshot); !errors.Is(err, fs.ErrNotExist) {
			rig.Check(t, err)
		}
	}
	// An order that was accepted while MySQL was away lives only in its door and in Redis. After a fault
	// that takes one of the two copies, the lane waits until such orders are recorded.
	thenAwaitRecorded := func(f fault) fault {
		return func(r *rand.Rand, hold func()) {
			f(r, hold)
			s.awaitRecorded(s.told.acceptedLately())
		}
	}
	return map[string]fault{
		"kill a door":   thenAwaitRecorded(s.kill(s.doors)),
		"freeze a door": s.freeze(s.doors),
		"stop a door": func(r *rand.Rand, hold func()) {
			door := pick(r, s.doors)
			rig.Check(t, door.Doorbuster.Stop())
			rig.Check(t, door.Restart())
			rig.Check(t, door.Ready(t.Context()))
			s.awaitRecorded(s.told.acceptedLately()) // with MySQL away, it may have left some to Redis
		},
		"kill Redis": thenAwaitRecorded(func(_ *rand.Rand, hold func()) {
			killRedisWithItsData()
			hold()
			startRedis()
		}),
		"kill every door and Redis": func(_ *rand.Rand, hold func()) {
			s.whileDoorsWriteReceipts(func() {
				// With the queue paused there is a backlog to lose. The pause goes with Redis's data.
				rig.Check(t, asynq.NewInspectorFromRedisClient(client).PauseQueue(s.queue))
				hold()
				for _, door := range s.doors {
					door.Kill()
				}
				killRedisWithItsData()
			})
			startRedis()
			for _, door := range s.doors {
				rig.Check(t, door.Restart())
				rig.Check(t, door.Ready(t.Context()))
			}
		},
		"an old snapshot": thenAwaitRecorded(func(_ *rand.Rand, hold func()) {
			rig.Check(t, client.Save(t.Context()).Err())
			hold()
			s.redis.Kill()
			startRedis()
		}),
		"FLUSHALL": thenAwaitRecorded(func(*rand.Rand, func()) {
			rig.Check(t, client.FlushAll(t.Context()).Err())
		}),
		"freeze Redis":           func(_ *rand.Rand, hold func()) { freeze(s.redis.Process, hold) },
		"a long outage of Redis": func(*rand.Rand, func()) { freeze(s.redis.Process, outlastAWindow) },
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

// backFaults hit the workers, MySQL and the webhook's receiver.
func (s *stack) backFaults() map[string]fault {
	t := s.t
	return map[string]fault{
		"kill a worker":   s.kill(s.workers),
		"freeze a worker": s.freeze(s.workers),
		"kill MySQL": s.ofMySQL(func(*rand.Rand, func()) {
			s.mysql.Kill()
			rig.Check(t, s.mysql.Restart())
			rig.Check(t, s.mysql.Ready(t.Context()))
		}),
		"freeze MySQL":           s.ofMySQL(func(_ *rand.Rand, hold func()) { freeze(s.mysql.Process, hold) }),
		"MySQL read-only":        s.ofMySQL(func(_ *rand.Rand, hold func()) { s.whileReadOnly(hold) }),
		"a long outage of MySQL": s.ofMySQL(func(*rand.Rand, func()) { s.whileReadOnly(outlastAWindow) }),
		"cut MySQL off":          s.ofMySQL(s.cut(s.mysqlLink)),
		"slow MySQL down":        s.ofMySQL(s.slow(s.mysqlLink)),
		"lose a receipt's reply": s.ofMySQL(s.loseReceiptsReply),
		"lose a COMMIT's reply":  s.loseReplies(s.mysqlLink, servers.Commit),
		"the receiver fails": func(_ *rand.Rand, hold func()) {
			s.receiver.Status.Store(http.StatusInternalServerError)
			hold()
			s.receiver.Status.Store(http.StatusOK)
		},
	}
}

// outlastAWindow waits for longer than any sale's payment window and grace.
func outlastAWindow() { time.Sleep(7 * time.Second) }

func (s *stack) whileReadOnly(hold func()) {
	s.stores.Exec(`SET GLOBAL read_only = 1`)
	hold()
	s.stores.Exec(`SET GLOBAL read_only = 0`)
}

// ofMySQL marks a fault during which doors may accept orders without receipts.
func (s *stack) ofMySQL(f fault) fault {
	return func(r *rand.Rand, hold func()) {
		s.mysqlFault.Lock()
		defer s.mysqlFault.Unlock()
		f(r, hold)
	}
}

// whileDoorsWriteReceipts runs a step while MySQL is up, and has every order that was accepted.
func (s *stack) whileDoorsWriteReceipts(step func()) {
	s.mysqlFault.Lock()
	defer s.mysqlFault.Unlock()
	for _, door := range s.doors {
		rig.Eventually(s.t, "a door has written its receipts", func() bool {
			return door.Metric("doorbuster_orders_without_receipt") == 0
		})
	}
	step()
}

func (s *stack) loseReceiptsReply(*rand.Rand, func()) {
	rig.Sprung(s.t, s.mysqlLink.LoseReply(servers.Receipt))
}

func (s *stack) kill(processes []rig.Process) fault {
	return func(r *rand.Rand, hold func()) {
		p := pick(r, processes)
		p.Kill()
		hold()
		rig.Check(s.t, p.Restart())
		rig.Check(s.t, p.Ready(s.t.Context()))
	}
}

func (s *stack) freeze(processes []rig.Process) fault {
	return func(r *rand.Rand, hold func()) { freeze(pick(r, processes).Process, hold) }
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
		delay := time.Duration(20+r.IntN(400)) * time.Millisecond
		undo := rig.Must(link.Delay(s.t.Context(), delay))(s.t)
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

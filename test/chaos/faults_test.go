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

	"doorbuster/test/rig"
	"doorbuster/test/servers"
)

// fault breaks one part of the system, calls wait, and then repairs that part.
type fault func(r *rand.Rand, wait func())

// doorFaults returns the faults that affect the doors and the task queue, but not the Redis server.
func (s *stack) doorFaults() map[string]fault {
	t := s.t
	return map[string]fault{
		"kill a door":   s.kill(s.doors),
		"freeze a door": s.freeze(s.doors),
		"stop a door": func(r *rand.Rand, _ func()) {
			door := pick(r, s.doors)
			// A door exits with an error if MySQL is unreachable and the door still has unwritten receipts in memory.
			if err := door.Doorbuster.Stop(); err != nil {
				rig.Contains(t, door.Output(), "accepted orders have no receipt")
			}
			rig.Check(t, door.Restart())
			rig.Check(t, door.Ready(t.Context()))
		},
		"pause the queue": s.pauseQueue,
	}
}

// pauseQueue pauses the task queue for 3 s, so that new orders stay queued. Other goroutines of the test keep running
// during the pause. They pay for expired orders, modify orders and reduce stocks.
func (s *stack) pauseQueue(*rand.Rand, func()) {
	resume := s.doors[0].PauseQueue()
	time.Sleep(3 * time.Second)
	resume()
	time.Sleep(time.Second)
}

// redisFaults returns the faults that affect Redis. During these faults, Redis's append-only file is turned off. So if
// MySQL becomes unreachable too, a door has no safe place for a new order, and must not accept the order.
func (s *stack) redisFaults() map[string]fault {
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
	return map[string]fault{
		"kill Redis": func(_ *rand.Rand, wait func()) {
			killRedisWithItsData()
			wait()
			startRedis()
		},
		"kill every door and Redis": func(_ *rand.Rand, wait func()) {
			s.doors[0].PauseQueue() // keep orders queued; killing Redis below also ends the pause
			wait()
			for _, door := range s.doors {
				door.Kill()
			}
			killRedisWithItsData()
			startRedis()
			for _, door := range s.doors {
				rig.Check(t, door.Restart())
				rig.Check(t, door.Ready(t.Context()))
			}
		},
		"an old snapshot": func(_ *rand.Rand, wait func()) {
			rig.Check(t, client.Save(t.Context()).Err())
			wait()
			s.redis.Kill()
			startRedis()
		},
		"FLUSHALL":               func(*rand.Rand, func()) { rig.Check(t, client.FlushAll(t.Context()).Err()) },
		"freeze Redis":           func(_ *rand.Rand, wait func()) { freeze(s.redis.Process, wait) },
		"a long outage of Redis": func(*rand.Rand, func()) { freeze(s.redis.Process, outlastAWindow) },
		"Redis out of memory": func(_ *rand.Rand, wait func()) {
			rig.Check(t, client.ConfigSet(t.Context(), "maxmemory", "1").Err())
			wait()
			rig.Check(t, client.ConfigSet(t.Context(), "maxmemory", "0").Err())
		},
		"cut Redis off":              s.cut(s.redisLink),
		"slow Redis down":            s.slow(s.redisLink),
		"lose a script's reply":      s.loseReplies(s.redisLink, servers.Script),
		"lose a reservation's reply": s.loseReplies(s.redisLink, servers.Reserve),
	}
}

// workerAndMySQLFaults returns the faults that affect the workers, MySQL and the webhook receiver.
func (s *stack) workerAndMySQLFaults() map[string]fault {
	t := s.t
	return map[string]fault{
		"kill a worker":   s.kill(s.workers),
		"freeze a worker": s.freeze(s.workers),
		"kill MySQL": func(*rand.Rand, func()) {
			s.mysql.Kill()
			rig.Check(t, s.mysql.Restart())
			rig.Check(t, s.mysql.Ready(t.Context()))
		},
		"freeze MySQL":           func(_ *rand.Rand, wait func()) { freeze(s.mysql.Process, wait) },
		"MySQL read-only":        func(_ *rand.Rand, wait func()) { s.whileReadOnly(wait) },
		"a long outage of MySQL": func(*rand.Rand, func()) { s.whileReadOnly(outlastAWindow) },
		"cut MySQL off":          s.cut(s.mysqlLink),
		"slow MySQL down":        s.slow(s.mysqlLink),
		"lose a receipt's reply": s.loseReceiptReply,
		"lose a COMMIT's reply":  s.loseReplies(s.mysqlLink, servers.Commit),
		"the receiver fails": func(_ *rand.Rand, wait func()) {
			s.receiver.Status.Store(http.StatusInternalServerError)
			wait()
			s.receiver.Status.Store(http.StatusOK)
		},
	}
}

// outlastAWindow sleeps for longer than any sale's payment window plus its grace period.
func outlastAWindow() { time.Sleep(7 * time.Second) }

func (s *stack) whileReadOnly(wait func()) {
	s.stores.Exec(`SET GLOBAL read_only = 1`)
	wait()
	s.stores.Exec(`SET GLOBAL read_only = 0`)
}

func (s *stack) loseReceiptReply(*rand.Rand, func()) {
	rig.AwaitFault(s.t, s.mysqlLink.LoseReply(servers.Receipt))
}

func (s *stack) kill(processes []rig.Process) fault {
	return func(r *rand.Rand, wait func()) {
		p := pick(r, processes)
		p.Kill()
		wait()
		rig.Check(s.t, p.Restart())
		rig.Check(s.t, p.Ready(s.t.Context()))
	}
}

func (s *stack) freeze(processes []rig.Process) fault {
	return func(r *rand.Rand, wait func()) { freeze(pick(r, processes).Process, wait) }
}

func freeze(p *servers.Process, wait func()) {
	p.Signal(syscall.SIGSTOP)
	wait()
	p.Signal(syscall.SIGCONT)
}

func (s *stack) cut(link *servers.Link) fault {
	return func(_ *rand.Rand, wait func()) {
		link.Cut()
		wait()
		rig.Check(s.t, link.Restore())
	}
}

func (s *stack) slow(link *servers.Link) fault {
	return func(r *rand.Rand, wait func()) {
		delay := time.Duration(20+r.IntN(400)) * time.Millisecond
		undo := rig.Must(link.Delay(s.t.Context(), delay))(s.t)
		wait()
		rig.Check(s.t, undo())
	}
}

func (s *stack) loseReplies(link *servers.Link, after string) fault {
	return func(r *rand.Rand, _ func()) {
		for range 1 + r.IntN(4) {
			rig.AwaitFault(s.t, link.LoseReply(after))
		}
	}
}

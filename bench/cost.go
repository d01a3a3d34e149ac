package main

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"doorbuster/cmd/doorbuster/client"
	"doorbuster/test/servers"
)

// meter starts to measure processor time. The function that it returns adds the
// microseconds that each process has spent on one of n requests.
func (s *stage) meter() func(found figures, n int) error {
	pids := map[string]int{"door": s.door.Pid(), "worker": s.worker.Pid(), "redis": s.redis.Pid(), "mysql": s.mysql.Pid(), "load": os.Getpid()}
	before := map[string]time.Duration{}
	for name, pid := range pids {
		before[name] = servers.CPU(pid)
	}
	var profiling errgroup.Group
	if s.profiles != "" {
		profiling.Go(func() error { return s.profile("door", s.door) })
		profiling.Go(func() error { return s.profile("worker", s.worker) })
	}
	return func(found figures, n int) error {
		for name, pid := range pids {
			found["cpu_"+name] = float64((servers.CPU(pid) - before[name]).Microseconds()) / float64(n)
		}
		return profiling.Wait()
	}
}

func (s *stage) profile(name string, d *servers.Doorbuster) error {
	profile, err := s.read(d, fmt.Sprintf("/debug/pprof/profile?seconds=%.0f", s.duration.Seconds()))
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(s.profiles, s.name+"-"+name+".pprof"), profile, 0o600)
}

// read gets a path of a process's admin listener.
func (s *stage) read(d *servers.Doorbuster, path string) ([]byte, error) {
	response, err := client.Client{URL: d.AdminURL, Key: servers.AdminKey}.Open(s.ctx, client.Request{Method: http.MethodGet, Path: path})
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	return io.ReadAll(response.Body)
}

// mean returns the mean of one of a process's histograms.
func (s *stage) mean(d *servers.Doorbuster, histogram, labels string) (float64, error) {
	scrape, err := s.read(d, "/metrics")
	var values [2]float64
	for i, part := range []string{"_sum", "_count"} {
		if _, rest, _ := strings.Cut(string(scrape), "\n"+histogram+part+labels+" "); err == nil {
			_, err = fmt.Sscan(rest, &values[i])
		}
	}
	return values[0] / values[1], err
}

// gateBytes returns what the gates take of Redis's memory.
func (s *stage) gateBytes() (total int64, err error) {
	keys, err := s.redis.Client.Keys(s.ctx, "doorbuster:{*").Result()
	for _, key := range keys {
		total += s.redis.Client.MemoryUsage(s.ctx, key, 0).Val()
	}
	return total, err
}

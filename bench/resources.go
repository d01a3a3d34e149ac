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

	"doorbuster/internal/client"
	"doorbuster/test/servers"
)

// measureCPU starts measuring the CPU time of each process. The returned function ends the measurement. That function
// stores each process's CPU time per request in `result`, in microseconds. n is the number of requests.
func (s *scenarioRun) measureCPU() func(result figures, n int) error {
	pids := map[string]int{
		"door":   s.door.Pid(),
		"worker": s.worker.Pid(),
		"redis":  s.redis.Pid(),
		"mysql":  s.mysql.Pid(),
		"load":   os.Getpid(),
	}
	before := map[string]time.Duration{}
	for name, pid := range pids {
		before[name] = servers.CPU(pid)
	}
	var profiling errgroup.Group
	if s.profiles != "" {
		profiling.Go(func() error { return s.profile("door", s.door) })
		profiling.Go(func() error { return s.profile("worker", s.worker) })
	}
	return func(result figures, n int) error {
		for name, pid := range pids {
			spent := servers.CPU(pid) - before[name]
			result["cpu_"+name] = float64(spent.Microseconds()) / float64(n)
		}
		return profiling.Wait()
	}
}

func (s *scenarioRun) profile(name string, d *servers.Doorbuster) error {
	profile, err := s.read(d, fmt.Sprintf("/debug/pprof/profile?seconds=%.0f", s.duration.Seconds()))
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(s.profiles, s.name+"-"+name+".pprof"), profile, 0o600)
}

// The get method sends a GET request to a process's admin listener. The caller must read and close the response body.
func (s *scenarioRun) get(d *servers.Doorbuster, path string) (*http.Response, error) {
	admin := client.Client{URL: d.AdminURL, Key: servers.AdminKey}
	return admin.Open(s.ctx, client.Request{Method: http.MethodGet, Path: path})
}

// The read method sends a GET request to a process's admin listener, and returns the response body.
func (s *scenarioRun) read(d *servers.Doorbuster, path string) ([]byte, error) {
	response, err := s.get(d, path)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	return io.ReadAll(response.Body)
}

// The mean method reads a Prometheus histogram from the process d, and returns the average of the observed values.
func (s *scenarioRun) mean(d *servers.Doorbuster, histogram, labels string) (float64, error) {
	scrape, err := s.read(d, "/metrics")
	if err != nil {
		return 0, err
	}
	sum, err := seriesValue(string(scrape), histogram+"_sum"+labels)
	if err != nil {
		return 0, err
	}
	count, err := seriesValue(string(scrape), histogram+"_count"+labels)
	if err != nil {
		return 0, err
	}
	return sum / count, nil
}

// seriesValue returns the value of one series. The argument `scrape` contains the metrics in Prometheus's text format.
func seriesValue(scrape, series string) (value float64, err error) {
	_, rest, _ := strings.Cut(scrape, "\n"+series+" ")
	_, err = fmt.Sscan(rest, &value)
	return value, err
}

// bytesPerOrder returns the Redis memory that all gates use, divided by the number of orders.
func (s *scenarioRun) bytesPerOrder() (float64, error) {
	keys, err := s.redis.Client.Keys(s.ctx, "doorbuster:{*").Result()
	if err != nil {
		return 0, err
	}
	var total int64
	for _, key := range keys {
		total += s.redis.Client.MemoryUsage(s.ctx, key, 0).Val()
	}
	orders, err := s.count(recorded)
	return float64(total) / float64(orders), err
}

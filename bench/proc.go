package main

import (
	"fmt"
	"math"
	"os"
	"strings"
)

// memory returns a line of Linux's account of a process, in MB. VmRSS is what it
// has now, and VmHWM the most that it has had.
func memory(pid int, line string) float64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, rest, _ := strings.Cut(string(status), line+":")
	var kilobytes float64
	if _, err := fmt.Sscan(rest, &kilobytes); err != nil {
		return math.NaN()
	}
	return kilobytes / 1000
}

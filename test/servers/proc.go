package servers

import (
	"fmt"
	"math"
	"os"
	"strconv"
	"strings"
	"time"
)

// CPU returns the processor time that a process has used. It needs Linux, and
// is 0 elsewhere.
func CPU(pid int) (used time.Duration) {
	const user, system, tick = 11, 12, 10 * time.Millisecond // counted from after the name
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	_, rest, _ := strings.Cut(string(stat), ") ")
	if fields := strings.Fields(rest); len(fields) > system {
		for _, field := range fields[user : system+1] {
			ticks, _ := strconv.ParseInt(field, 10, 64)
			used += time.Duration(ticks) * tick
		}
	}
	return used
}

// Memory returns a line of Linux's account of a process, in MB. VmRSS is what it
// has now, and VmHWM the most that it has had.
func Memory(pid int, line string) float64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, rest, _ := strings.Cut(string(status), line+":")
	var kilobytes float64
	if _, err := fmt.Sscan(rest, &kilobytes); err != nil {
		return math.NaN()
	}
	return kilobytes / 1000
}

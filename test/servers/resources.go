package servers

import (
	"fmt"
	"math"
	"os"
	"strconv"
	"strings"
	"time"
)

// CPU returns the CPU time that a process has used. It returns 0 on systems other than Linux.
func CPU(pid int) time.Duration {
	// These are the indexes of utime and stime in /proc/PID/stat, counted from the field after the program's name.
	const userField, systemField = 11, 12
	const tick = 10 * time.Millisecond

	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	_, afterName, _ := strings.Cut(string(stat), ") ")
	fields := strings.Fields(afterName)
	if len(fields) <= systemField {
		return 0
	}
	user, _ := strconv.ParseInt(fields[userField], 10, 64)
	system, _ := strconv.ParseInt(fields[systemField], 10, 64)
	return time.Duration(user+system) * tick
}

// Memory returns one memory figure from /proc/PID/status, in MB. "VmRSS" is the current resident memory, and "VmHWM" is
// the peak.
func Memory(pid int, line string) float64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, rest, _ := strings.Cut(string(status), line+":")
	var kilobytes float64
	if _, err := fmt.Sscan(rest, &kilobytes); err != nil {
		return math.NaN()
	}
	return kilobytes / 1000
}

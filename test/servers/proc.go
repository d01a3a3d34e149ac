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
func CPU(pid int) time.Duration {
	// The places of utime and stime among the fields that follow the program's name.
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

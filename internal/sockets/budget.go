package sockets

import (
	"fmt"
	"math"
	"syscall"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

// memoryPerConnection is the number of bytes of memory that a process reserves for each connection to the door. A
// connection that waits in a long poll uses less than half of this amount. The remainder is for the kernel's socket
// buffers and the door's other work.
const memoryPerConnection = 50_000

// Budget contains the maximum numbers of connections for one process. The door and the admin API each have a separate
// maximum.
type Budget struct {
	Door, Admin int
	// LongPolls is how many of the door's connections may be used for long polls. The other connections stay available
	// for orders and payments.
	LongPolls int
}

// ProcessBudget computes the connection limits from this process's limit on open files, and from the memory of the
// container or machine. ProcessBudget does not need to raise the soft limit on open files, because the Go runtime
// raises it to the hard limit at startup.
func ProcessBudget() (Budget, error) {
	var files syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &files); err != nil {
		return Budget{}, fmt.Errorf("reading the limit on open files: %w", err)
	}
	memory, err := memlimit.ApplyFallback(memlimit.FromCgroup, memlimit.FromSystem)()
	if err != nil {
		return Budget{}, fmt.Errorf("reading the memory limit: %w", err)
	}
	return BudgetFor(int(min(files.Cur, math.MaxInt32)), memory), nil
}

// BudgetFor computes the connection limits for a process, from its maximum number of open files and its memory in
// bytes.
func BudgetFor(files int, memory uint64) Budget {
	// Keep some file descriptors for uses other than the door's connections. Half of these descriptors are for the
	// admin API. The other half are for MySQL, Redis and webhook connections.
	reserved := min(files/2, 1000)
	door := min(files-reserved, int(min(memory/memoryPerConnection, math.MaxInt32)))
	return Budget{Door: door, Admin: reserved / 2, LongPolls: door - door/6}
}

// TakeFromDoor moves connections from the door to another listener of the process, and returns their number.
func (b *Budget) TakeFromDoor(connections int) int {
	b.LongPolls -= b.LongPolls * connections / b.Door
	b.Door -= connections
	return connections
}

package sockets

import (
	"fmt"
	"math"
	"syscall"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

// memoryPerConnection is a connection's share of the memory. A held poll takes under half of it, which leaves the rest for
// the kernel's buffers and the door's other work.
const memoryPerConnection = 50_000

// Budget is how many connections a process takes.
type Budget struct {
	Door, Admin int
	LongPolls   int // of the door's, so that the rest are left for orders and payments
}

// OwnBudget goes by this process's limit on open files, which Go has raised to the hard one, and by the memory of
// its container or machine.
func OwnBudget() (Budget, error) {
	var files syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &files); err != nil {
		return Budget{}, fmt.Errorf("reading the limit on open files: %w", err)
	}
	memory, err := memlimit.ApplyFallback(memlimit.FromCgroup, memlimit.FromSystem)()
	if err != nil {
		return Budget{}, fmt.Errorf("reading the limit on memory: %w", err)
	}
	return BudgetFor(int(min(files.Cur, math.MaxInt32)), memory), nil
}

// BudgetFor divides a number of open files, within so many bytes of memory.
func BudgetFor(files int, memory uint64) Budget {
	reserved := min(files/2, 1000) // half for the admin listener, and half for the stores and the webhook
	door := min(files-reserved, int(min(memory/memoryPerConnection, math.MaxInt32)))
	return Budget{Door: door, Admin: reserved / 2, LongPolls: door - door/6}
}

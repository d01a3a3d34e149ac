package sockets

import (
	"fmt"
	"math"
	"syscall"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

// memoryEach is a connection's share of the memory. A held poll takes under half of it, which leaves the rest for
// the kernel's buffers and the door's other work.
const memoryEach = 50_000

// Shares is how many connections a process takes.
type Shares struct {
	Door, Admin int
	HeldPolls   int // of the door's, so that the rest are left for orders and payments
}

// OwnShares goes by this process's limit on open files, which Go has raised to the hard one, and by the memory of
// its container or machine.
func OwnShares() (Shares, error) {
	var files syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &files); err != nil {
		return Shares{}, fmt.Errorf("reading the limit on open files: %w", err)
	}
	memory, err := memlimit.ApplyFallback(memlimit.FromCgroup, memlimit.FromSystem)()
	if err != nil {
		return Shares{}, fmt.Errorf("reading the limit on memory: %w", err)
	}
	return SharesOf(int(min(files.Cur, math.MaxInt32)), memory), nil
}

// SharesOf divides a number of open files, within so many bytes of memory.
func SharesOf(files int, memory uint64) Shares {
	kept := min(files/2, 1000) // half for the admin listener, and half for the stores and the webhook
	door := min(files-kept, int(min(memory/memoryEach, math.MaxInt32)))
	return Shares{Door: door, Admin: kept / 2, HeldPolls: door - door/6}
}

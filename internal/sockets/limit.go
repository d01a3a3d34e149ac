package sockets

import (
	"fmt"
	"math"
	"syscall"
)

// Shares is how a process spends its limit on open files.
type Shares struct {
	Door, Admin int // connections
	HeldPolls   int // of the door's, so that the rest are left for orders and payments
}

// OwnShares divides this process's limit, which Go has raised to the hard one.
func OwnShares() (Shares, error) {
	var limit syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit); err != nil {
		return Shares{}, fmt.Errorf("reading the limit on open files: %w", err)
	}
	files := int(min(limit.Cur, math.MaxInt32))
	kept := min(files/2, 1000) // half for the admin listener, and half for the stores and the webhook
	door := files - kept
	return Shares{Door: door, Admin: kept / 2, HeldPolls: door - door/6}, nil
}

// Package timing has the durations that depend on each other, each with its reason.
package timing

import "time"

// A request gets an answer within five seconds, whatever has become of the stores.
const (
	maxResponseTime = 5 * time.Second

	// Request is how long a request may wait for the stores. The rest is for reading it and answering.
	Request = maxResponseTime - 500*time.Millisecond

	// RedisIO bounds one read from Redis, or one write.
	RedisIO = 2 * time.Second

	// GateCall bounds a batch of calls to a gate: a moment in line, and the round trip.
	GateCall = RedisIO + 500*time.Millisecond

	// BestEffortCall is how long a command waits for a gate that it can do without.
	BestEffortCall = 500 * time.Millisecond

	// MySQLAfterGate is what is left of a request's time for MySQL, once the gate has taken all of its own.
	MySQLAfterGate = Request - GateCall
)

// A door has a receipt in MySQL before it accepts an order, unless MySQL is away.
const (
	// ReceiptWrite is how long a door waits for that.
	ReceiptWrite = MySQLAfterGate

	// ReceiptRetry is how often a door that holds receipts tries to write them.
	ReceiptRetry = 500 * time.Millisecond

	// GateWarmUp is how long a rebuilt gate stays shut. A receipt that was on its way when Redis lost the gate
	// has arrived by then, even if it took a second attempt.
	GateWarmUp = ReceiptWrite + 2*ReceiptRetry

	// DrawDelay is how long after its time a draw waits for the receipts of the last who entered.
	DrawDelay = 200 * time.Millisecond

	// Fsync is how long a door waits for Redis's append-only file while MySQL is away. With appendfsync everysec,
	// Redis syncs that file once a second.
	Fsync = RedisIO - 400*time.Millisecond
)

// Workers record the receipts that tasks name. The recovery loop records what no task has come for.
const (
	// Linger bounds how long a task waits before it is recorded, so that later receipts can share its transaction.
	Linger = 200 * time.Millisecond

	// OverdueReceipt is the age at which the recovery loop records a receipt.
	OverdueReceipt = time.Second

	// OrphanedReservation is the age at which the recovery loop records a reservation from the gate. Its receipt would have arrived
	// by then, even if the gate's reply was slow. sale.CloseDelay must be at least as long.
	OrphanedReservation = RedisIO + GateWarmUp

	// RetryStuckReceipt is after how long a receipt is tried again if it could not be read or recorded.
	RetryStuckReceipt = 5 * time.Second
)

// A frozen or cut-off process can hold a sale's lock until MySQL drops its connection.
const (
	// SessionIdleTimeout is after how long MySQL does that. It counts in whole seconds.
	SessionIdleTimeout = 5 * time.Second

	// ReadSessionIdleTimeout is the same for a connection that only reads, and so holds no sale's lock. An audit on a busy
	// machine may work on one page of its snapshot for longer than [SessionIdleTimeout].
	ReadSessionIdleTimeout = 30 * time.Second

	// IdleConnection is after how long we close a connection that we do not use, before MySQL would.
	IdleConnection = SessionIdleTimeout - 3*time.Second

	// LockWait outlasts such a hold on the lock.
	LockWait = SessionIdleTimeout + 3*time.Second

	// Commit bounds a transaction, and any one statement: the wait for the lock, and the work.
	Commit = LockWait + 2*time.Second

	// SharedLockWait is the lock wait of a transaction that records several sales. It is the least that MySQL allows.
	SharedLockWait = time.Second

	// ConnectionLifetime is after how long we replace a connection. After a switchover, a connection that only reads
	// would otherwise stay with the old server for good.
	ConnectionLifetime = 20 * time.Second
)

// SlowTransaction is how long a transaction may run before the tasks that wait for it go on to other sales. It is
// several times what a full one takes, and leaves those sales half of the second that they are promised.
const SlowTransaction = 400 * time.Millisecond

// TimeSlice is how long a loop works on one sale before it looks again at how things stand.
const TimeSlice = time.Second

// GateCheck is the timeout for checking many gates at once. It is short, so that one slow node of a Redis cluster does
// not delay the sales on the other nodes.
const GateCheck = 700 * time.Millisecond

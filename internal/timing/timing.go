// Package timing defines the timeouts and intervals that depend on each other, and explains each value.
package timing

import "time"

// Every request gets a response within five seconds, even if Redis or MySQL is unreachable.
const (
	maxResponseTime = 5 * time.Second

	// Request is how long a request may wait for Redis and MySQL in total. The remaining 500 ms of maxResponseTime are
	// for reading the request and writing the response.
	Request = maxResponseTime - 500*time.Millisecond

	// RedisIO is the timeout for one read from Redis or one write to Redis.
	RedisIO = 2 * time.Second

	// GateCall is the timeout for a batch of calls to a gate. It covers a short wait in the batcher's queue, and the
	// round trip to Redis.
	GateCall = RedisIO + 500*time.Millisecond

	// BestEffortCall is the timeout for an optional call to a gate, where the caller can continue without the result.
	BestEffortCall = 500 * time.Millisecond

	// MySQLAfterGate is the time that a request has left for MySQL if the call to the gate used its whole timeout.
	MySQLAfterGate = Request - GateCall
)

// A door writes a receipt to MySQL before it accepts an order, unless MySQL is unreachable.
const (
	// ReceiptWrite is the timeout for writing a receipt.
	ReceiptWrite = MySQLAfterGate

	// ReceiptRetry is how often a door retries writing the receipts that it has buffered in memory.
	ReceiptRetry = 500 * time.Millisecond

	// GateWarmUp is how long a gate waits after it has been rebuilt, before it accepts orders. When Redis loses a
	// gate's data, doors may still be writing receipts for orders that the old gate accepted. The wait is long enough
	// for those receipts to reach MySQL, even if a write needs one retry.
	GateWarmUp = ReceiptWrite + 2*ReceiptRetry

	// DrawDelay is how long a draw waits after its scheduled time (the setting "draw_at"). The delay gives the receipts
	// of the last orders that entered the draw time to reach MySQL.
	DrawDelay = 200 * time.Millisecond

	// Fsync is how long a door waits for Redis to sync its append-only file to disk while MySQL is unreachable. With
	// the setting "appendfsync everysec", Redis syncs that file once a second.
	Fsync = RedisIO - 400*time.Millisecond
)

// A worker normally records a receipt when it gets the receipt's task. A periodic recovery job records the receipts
// whose tasks were lost or delayed.
const (
	// Linger is the longest time that a worker delays a task, so that later receipts can be recorded in the same
	// transaction.
	Linger = 200 * time.Millisecond

	// OverdueReceipt is the age at which the recovery job records a receipt without waiting for its task.
	OverdueReceipt = time.Second

	// OrphanedReservation applies to an order that the gate has accepted, but that has no receipt in MySQL. It is how
	// long the recovery job waits for the receipt. The wait is long enough even if the gate replied slowly to the door.
	// After the wait, the job assumes that no receipt will arrive, and records the order from the gate's data.
	// sale.CloseDelay must be at least this long.
	OrphanedReservation = RedisIO + GateWarmUp

	// RetryStuckReceipt is the delay before a worker retries a receipt that could not be read or recorded.
	RetryStuckReceipt = 5 * time.Second
)

// A process may freeze or lose its network while it has a sale's lock in MySQL. The sale then stays locked until MySQL
// closes that process's connection.
const (
	// SessionIdleTimeout is the idle time after which MySQL closes a connection and releases its locks. MySQL accepts
	// only whole seconds.
	SessionIdleTimeout = 5 * time.Second

	// ReadSessionIdleTimeout is the idle timeout for read-only connections, which never lock a sale. An audit leaves
	// such a connection idle while it checks one page of rows. On a busy machine, that check can take longer than
	// [SessionIdleTimeout], so read-only connections need this longer timeout.
	ReadSessionIdleTimeout = 30 * time.Second

	// IdleConnection is the idle time after which the connection pool closes a connection. It is short enough that the
	// pool closes the connection before MySQL does.
	IdleConnection = SessionIdleTimeout - 3*time.Second

	// LockWait is the timeout for getting a sale's lock. It is longer than [SessionIdleTimeout], so that MySQL has time
	// to release the lock of a frozen process.
	LockWait = SessionIdleTimeout + 3*time.Second

	// Commit is the timeout for a whole transaction, and also for any single statement. It covers the wait for the lock
	// and the work itself.
	Commit = LockWait + 2*time.Second

	// SharedLockWait is how long a transaction may wait for a lock if that transaction records orders for several
	// sales. One second is the lowest lock timeout that MySQL allows.
	SharedLockWait = time.Second

	// ConnectionLifetime is the age at which a MySQL connection is replaced. Without this limit, a read-only connection
	// would stay connected to the old primary server forever after another server has become the primary.
	ConnectionLifetime = 20 * time.Second
)

// SlowTransaction is how long a sale's transaction may run before it counts as blocked. A worker's tasks then stop
// waiting for that transaction, and continue with other sales. A normal transaction is several times faster, even with
// a full batch of orders. The value must also be well below one second, because one sale must never delay other sales
// by more than one second.
const SlowTransaction = 400 * time.Millisecond

// TimeSlice is how long a periodic job works on one sale before it stops and checks again which work is due.
const TimeSlice = time.Second

// GateCheck is the timeout for checking many gates at once. It is short, so that one slow node of a Redis cluster does
// not delay the sales on the other nodes.
const GateCheck = 700 * time.Millisecond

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

	// GateWarmUp is how long a rebuilt gate waits before it accepts orders. When Redis loses a gate, doors may still be
	// writing receipts for orders that the old gate accepted. This wait is long enough for those receipts to reach
	// MySQL, even if a write needs one retry.
	GateWarmUp = ReceiptWrite + 2*ReceiptRetry

	// DrawDelay is how long a draw waits after draw_at, so that the receipts of the last draw entries can reach MySQL.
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

	// OrphanedReservation is how long the recovery job waits for a reservation's receipt. This time is long enough for
	// a receipt to reach MySQL, even if the gate replied slowly. After this time, the job assumes that there is no
	// receipt, and records the order from the gate's data. sale.CloseDelay must be at least this long.
	OrphanedReservation = RedisIO + GateWarmUp

	// RetryStuckReceipt is the delay before a worker retries a receipt that could not be read or recorded.
	RetryStuckReceipt = 5 * time.Second
)

// A process that is frozen or has lost its network keeps a sale's lock until MySQL closes the process's connection.
const (
	// SessionIdleTimeout is the idle time after which MySQL closes a connection and releases its locks. MySQL accepts
	// only whole seconds.
	SessionIdleTimeout = 5 * time.Second

	// ReadSessionIdleTimeout is the idle timeout for read-only connections, which never lock a sale. It is longer
	// because an audit leaves its connection idle while it checks one page of rows. On a busy machine, that can take
	// more than [SessionIdleTimeout].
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

	// SharedLockWait is the lock timeout of a transaction that records orders for several sales. One second is the
	// lowest value that MySQL allows.
	SharedLockWait = time.Second

	// ConnectionLifetime is the age at which a MySQL connection is replaced. Without this limit, a read-only connection
	// would stay connected to the old primary server forever after another server has become the primary.
	ConnectionLifetime = 20 * time.Second
)

// SlowTransaction is the duration after which a sale's transaction counts as blocked. Tasks then stop waiting for the
// transaction, and continue with other sales. The value is several times the normal duration of a transaction with a
// full batch. One sale must never delay other sales by more than one second, and the value is less than half of that
// limit.
const SlowTransaction = 400 * time.Millisecond

// TimeSlice is how long a periodic job works on one sale before it stops and checks again which work is due.
const TimeSlice = time.Second

// GateCheck is the timeout for checking many gates at once. It is short, so that one slow node of a Redis cluster does
// not delay the sales on the other nodes.
const GateCheck = 700 * time.Millisecond

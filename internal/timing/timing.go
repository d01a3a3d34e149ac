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

	// GateCall is the timeout for a batch of calls to a gate. The timeout covers a short wait for earlier batches, and
	// the round trip to Redis.
	GateCall = RedisIO + 500*time.Millisecond

	// BestEffortCall is the timeout for an optional call to a gate. A call is optional if the caller can continue
	// without the result.
	BestEffortCall = 500 * time.Millisecond

	// MySQLAfterGate is the time that remains for a request's MySQL work after the slowest possible call to the gate.
	MySQLAfterGate = Request - GateCall
)

// After the gate has accepted an order, the door writes a receipt to MySQL, and only then answers the buyer. If MySQL
// is unreachable, the door instead waits until Redis has the order on disk, and buffers the receipt in memory.
const (
	// ReceiptWrite is the timeout for writing a receipt.
	ReceiptWrite = MySQLAfterGate

	// ReceiptRetry is how often a door retries writing the receipts that it has buffered in memory.
	ReceiptRetry = 500 * time.Millisecond

	// GateWarmUp is how long a newly rebuilt gate waits before accepting orders. A gate must be rebuilt when Redis
	// loses the gate's data. During the rebuild, doors may still be writing the receipts of orders that the old gate
	// accepted. The wait is long enough for those receipts to reach MySQL, even if a write needs one retry.
	GateWarmUp = ReceiptWrite + 2*ReceiptRetry

	// DrawDelay is how long a draw waits after its scheduled time (the setting "draw_at"). An order may be accepted
	// just before that time. The delay lets the order's receipt reach MySQL before the draw runs.
	DrawDelay = 200 * time.Millisecond

	// Fsync is how long a door waits for Redis to sync the append-only file to disk. A door waits for this sync only
	// while MySQL is unreachable. Fsync must be longer than one second, because Redis syncs only once a second with the
	// setting "appendfsync everysec".
	Fsync = RedisIO - 400*time.Millisecond
)

// Normally, a task in the queue tells a worker to record a receipt. If the task is lost or delayed, a periodic recovery
// job records the receipt instead.
const (
	// Linger is the longest time that a worker waits before recording a receipt. If more receipts arrive during the
	// wait, the worker can record them all in one transaction.
	Linger = 200 * time.Millisecond

	// OverdueReceipt is the age at which a receipt counts as overdue if no worker has recorded it. The periodic
	// recovery job records overdue receipts.
	OverdueReceipt = time.Second

	// OrphanedReservation applies when the gate has accepted an order, but MySQL has no receipt for the order. The
	// periodic recovery job waits this long for the receipt, and then records the order from the gate's data. The wait
	// includes time for a slow reply from the gate, because the door writes the receipt only after that reply.
	// sale.CloseDelay must be at least this long, so that a sale does not close during the wait.
	OrphanedReservation = RedisIO + GateWarmUp

	// RetryStuckReceipt is the delay before a worker retries a receipt that could not be read or recorded.
	RetryStuckReceipt = 5 * time.Second
)

// A process may freeze or lose its network connection after locking a sale in MySQL. The sale then stays locked until
// MySQL closes that process's connection.
const (
	// SessionIdleTimeout is the idle time after which MySQL closes a connection and releases the connection's locks.
	// The value must be a whole number of seconds.
	SessionIdleTimeout = 5 * time.Second

	// ReadSessionIdleTimeout is the idle timeout for read-only connections, which never lock a sale. An audit reads a
	// page of rows, and leaves the connection idle while checking the rows. On a busy machine, that check can take
	// longer than [SessionIdleTimeout], so read-only connections need this longer timeout.
	ReadSessionIdleTimeout = 30 * time.Second

	// IdleConnection is the idle time after which the connection pool closes a connection. This time is short enough
	// that the pool closes the connection before MySQL does.
	IdleConnection = SessionIdleTimeout - 3*time.Second

	// LockWait is the timeout for getting a sale's lock. If the process that has the lock freezes, MySQL closes its
	// idle connection after [SessionIdleTimeout], which releases the lock. LockWait is longer, so that a waiting
	// process can still get the lock.
	LockWait = SessionIdleTimeout + 3*time.Second

	// Commit is the timeout for a whole transaction, and also for any single statement. The timeout includes the wait
	// for a sale's lock.
	Commit = LockWait + 2*time.Second

	// SharedLockWait is the lock timeout for a transaction that records the orders of several sales. One second is the
	// lowest lock timeout that MySQL allows.
	SharedLockWait = time.Second

	// ConnectionLifetime is the age at which a MySQL connection is replaced. The limit matters after a failover. Reads
	// may still succeed on the old primary server, so without this limit a read-only connection could use that server
	// forever.
	ConnectionLifetime = 20 * time.Second
)

// SlowTransaction is how long a sale's transaction may run before it counts as blocked. A worker then stops waiting for
// that transaction, and continues with other sales. A normal transaction is several times faster than this limit, even
// with a full batch of orders. The value must stay far below one second, because one sale must never delay other sales
// by more than one second.
const SlowTransaction = 400 * time.Millisecond

// TimeSlice is how long a periodic job works on one sale without interruption. The job then checks again which work is
// due.
const TimeSlice = time.Second

// GateCheck is the timeout for checking many gates at once. The timeout is short, so that one slow node of a Redis
// cluster does not delay the sales on the other nodes.
const GateCheck = 700 * time.Millisecond

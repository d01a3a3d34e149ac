package ledger

import (
	"errors"
	"slices"

	"github.com/go-sql-driver/mysql"

	"doorbuster/sale"
)

// sqliteError is an interface that matches the SQLite driver's error type. We avoid importing the driver, because the
// import would add the driver to every program that uses the ledger.
type sqliteError interface {
	error
	Code() int
}

// These are MySQL error numbers.
const (
	unknownColumn   = 1054
	unknownTable    = 1146
	lockWaitTimeout = 1205
	deadlock        = 1213
	shuttingDown    = 1053
	packetTooLarge  = 1153
	readOnly        = 1290
	interrupted     = 1317
	idleTimedOut    = 4031
	signalled       = 1644
	checkViolated   = 3819
)

// isRowRefusal reports whether the database has permanently refused a row, for example because of a constraint or a
// trigger. Any other error may be temporary, and does not prove that the transaction was rolled back.
func isRowRefusal(err error) bool {
	if sqliteErr, ok := errors.AsType[sqliteError](err); ok {
		const constraint = 19 // SQLITE_CONSTRAINT; SQLite also returns this code when a trigger calls RAISE
		return sqliteErr.Code()&0xff == constraint
	}
	if mysqlErr, ok := errors.AsType[*mysql.MySQLError](err); ok {
		// The SQLSTATE classes are 22 for invalid data, 23 for a violated constraint, and 45 for a SIGNAL in a trigger.
		// We check the class because a trigger can choose any error number.
		if slices.Contains([]string{"22", "23", "45"}, string(mysqlErr.SQLState[:2])) {
			return true
		}
	}
	return hasErrorNumber(err, signalled, checkViolated, packetTooLarge) || errors.Is(err, mysql.ErrPktTooLarge)
}

// writeError wraps an error from writing a batch's rows. Such an error occurs before COMMIT, so nothing was committed.
type writeError struct {
	error
	// The field "results" contains the uncommitted result of each command. If the transaction covers several sales,
	// only the first sale's results are kept. That is enough, because the field is read only for a transaction that
	// contains exactly one command.
	results []sale.Result
}

func (e writeError) Unwrap() error { return e.error }

// mayBeRowRefusal reports whether a write failed with a MySQL error that we do not recognise. We recognise permanent
// refusals of a row, and temporary failures. Any other error might also be caused by just one row. For example, a shop
// can add its own SQL trigger to a table, and that trigger can fail for one row.
func mayBeRowRefusal(err error) bool {
	_, inWrite := errors.AsType[writeError](err)
	_, fromServer := errors.AsType[*mysql.MySQLError](err)
	transient := isLockConflict(err) || hasErrorNumber(err, shuttingDown, interrupted, readOnly, idleTimedOut)
	return inWrite && fromServer && !transient && !isRowRefusal(err)
}

// isLockConflict reports whether the transaction failed with a deadlock or a lock wait timeout. Such a transaction was
// not committed.
func isLockConflict(err error) bool { return hasErrorNumber(err, lockWaitTimeout, deadlock) }

func hasErrorNumber(err error, numbers ...uint16) bool {
	mysqlErr, ok := errors.AsType[*mysql.MySQLError](err)
	return ok && slices.Contains(numbers, mysqlErr.Number)
}

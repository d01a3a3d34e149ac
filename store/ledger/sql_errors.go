package ledger

import (
	"errors"
	"slices"

	"github.com/go-sql-driver/mysql"

	"doorbuster/sale"
)

// sqliteError is the part of the SQLite driver's error that we need. Naming
// the type would link the driver into every program that uses the ledger.
type sqliteError interface {
	error
	Code() int
}

// The numbers of MySQL's errors.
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

// isRowRefusal reports whether the database will never take one of the rows that a
// statement wrote. Every other error may pass, and may hide a commit.
func isRowRefusal(err error) bool {
	if sqliteErr, ok := errors.AsType[sqliteError](err); ok {
		const constraint = 19 // a trigger's RAISE too
		return sqliteErr.Code()&0xff == constraint
	}
	if mysqlErr, ok := errors.AsType[*mysql.MySQLError](err); ok {
		// Data, integrity, and a trigger's SIGNAL, whatever number it chose.
		if slices.Contains([]string{"22", "23", "45"}, string(mysqlErr.SQLState[:2])) {
			return true
		}
	}
	return hasErrorNumber(err, signalled, checkViolated, packetTooLarge) || errors.Is(err, mysql.ErrPktTooLarge)
}

// writeError is one from writing a batch's rows, and so from before its COMMIT.
type writeError struct {
	error
	results []sale.Result // of the first sale's batch, as they would have been
}

func (e writeError) Unwrap() error { return e.error }

// mayBeRowRefusal reports whether the server answered a write with an error that a row may have caused, such as any
// in a shop's trigger, although it is not known as a refusal.
func mayBeRowRefusal(err error) bool {
	_, inWrite := errors.AsType[writeError](err)
	_, fromServer := errors.AsType[*mysql.MySQLError](err)
	transient := isLockConflict(err) || hasErrorNumber(err, shuttingDown, interrupted, readOnly, idleTimedOut)
	return inWrite && fromServer && !transient && !isRowRefusal(err)
}

// isLockConflict reports whether the transaction lost to another, and was not committed.
func isLockConflict(err error) bool { return hasErrorNumber(err, lockWaitTimeout, deadlock) }

func hasErrorNumber(err error, numbers ...uint16) bool {
	mysqlErr, ok := errors.AsType[*mysql.MySQLError](err)
	return ok && slices.Contains(numbers, mysqlErr.Number)
}

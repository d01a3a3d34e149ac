package ledger

import (
	"errors"
	"slices"

	"github.com/go-sql-driver/mysql"
)

// sqliteError is the part of the SQLite driver's error that we need. Naming
// the type would link the driver into every program that uses the ledger.
type sqliteError interface {
	error
	Code() int
}

// refused reports whether the database will never take one of the rows that a
// statement wrote. Every other error may pass, and may hide a commit.
func refused(err error) bool {
	if lite, ok := errors.AsType[sqliteError](err); ok {
		const constraint = 19 // a trigger's RAISE too
		return lite.Code()&0xff == constraint
	}
	if my, ok := errors.AsType[*mysql.MySQLError](err); ok {
		// Data, integrity, and a trigger's SIGNAL, whatever number it chose.
		if slices.Contains([]string{"22", "23", "45"}, string(my.SQLState[:2])) {
			return true
		}
	}
	return isMySQL(err, 1644, 3819) // a SIGNAL with a state of its own; a CHECK
}

// contended reports whether the transaction lost to another, and was not committed.
func contended(err error) bool { return isMySQL(err, 1205, 1213) }

// Misconfigured reports whether waiting will not mend the error: a wrong
// user, password or database, a missing privilege, or a later release's schema.
func Misconfigured(err error) bool {
	return errors.Is(err, ErrNewerSchema) || isMySQL(err, 1044, 1045, 1049, 1142, 1698)
}

func isMySQL(err error, numbers ...uint16) bool {
	my, ok := errors.AsType[*mysql.MySQLError](err)
	return ok && slices.Contains(numbers, my.Number)
}

package ledger

import (
	"errors"
	"slices"

	"github.com/go-sql-driver/mysql"
)

// The numbers of MySQL's errors that only an operator can mend.
const (
	// The user may not log in.
	accessDenied       = 1045
	hostDenied         = 1130
	loginMethodRefused = 1251
	loginPluginMissing = 1524
	noPassword         = 1698
	mustChangePassword = 1820
	passwordExpired    = 1862
	accountLocked      = 3118
	tlsRequired        = 3159
	accountBlocked     = 3955
	mariaAccountLocked = 4151

	// The user lacks the database, or a privilege.
	databaseDenied  = 1044
	unknownDatabase = 1049
	commandDenied   = 1142
	columnDenied    = 1143
	privilegeNeeded = 1227

	// The DSN has a parameter that neither the driver nor the server takes.
	unknownVariable    = 1193
	wrongVariableValue = 1231
	wrongVariableType  = 1232
)

// errLogsStatements is for a server that would refuse every write, since the ledger's transactions are
// READ COMMITTED.
var errLogsStatements = errors.New("the server's binlog_format is STATEMENT, under which no order can be written; " +
	"set it to ROW")

// Misconfigured reports whether waiting will not mend the error: a login that is refused, a missing database or
// privilege, or a DSN or server that is set up in a way that cannot work.
func Misconfigured(err error) bool {
	permanent := []error{
		errLogsStatements,
		mysql.ErrNoTLS,
		mysql.ErrCleartextPassword,
		mysql.ErrNativePassword,
		mysql.ErrOldPassword,
		mysql.ErrUnknownPlugin,
	}
	if slices.ContainsFunc(permanent, func(target error) bool { return errors.Is(err, target) }) {
		return true
	}
	return hasErrorNumber(err,
		accessDenied, hostDenied, loginMethodRefused, loginPluginMissing, noPassword, mustChangePassword,
		passwordExpired, accountLocked, tlsRequired, accountBlocked, mariaAccountLocked,
		databaseDenied, unknownDatabase, commandDenied, columnDenied, privilegeNeeded,
		unknownVariable, wrongVariableValue, wrongVariableType,
	)
}

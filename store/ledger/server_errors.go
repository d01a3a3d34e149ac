package ledger

import (
	"errors"
	"slices"

	"github.com/go-sql-driver/mysql"
)

// These are the numbers of the MySQL errors that only an operator can fix.
const (
	// The server refuses the MySQL user's login.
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

	// The database does not exist, or the MySQL user lacks a privilege.
	databaseDenied  = 1044
	unknownDatabase = 1049
	commandDenied   = 1142
	columnDenied    = 1143
	privilegeNeeded = 1227

	// The DSN contains a parameter that neither the driver nor the server accepts.
	unknownVariable    = 1193
	wrongVariableValue = 1231
	wrongVariableType  = 1232
)

// errLogsStatements means that the server's binary log stores statements instead of rows. MySQL cannot log a write in
// that format at the isolation level READ COMMITTED. The ledger's transactions use that level, so their writes would
// fail.
var errLogsStatements = errors.New("the server's binlog_format is STATEMENT, so MySQL would refuse to write orders; " +
	"set binlog_format to ROW")

// Misconfigured reports whether err is a configuration error, which retrying cannot fix. Examples are a refused login,
// a missing database or privilege, and an unusable setting in the DSN or on the server.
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

package ledger

// The numbers of MySQL's errors that only an operator can mend.
const (
	databaseDenied  = 1044
	accessDenied    = 1045
	unknownDatabase = 1049
	commandDenied   = 1142
	noPassword      = 1698
)

// Misconfigured reports whether waiting will not mend the error: a wrong user, password or database, or a
// missing privilege.
func Misconfigured(err error) bool {
	return isMySQL(err, databaseDenied, accessDenied, unknownDatabase, commandDenied, noPassword)
}

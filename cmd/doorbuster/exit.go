package main

import (
	"errors"
	"net/http"

	"doorbuster/internal/client"
	"doorbuster/internal/wire"
)

const (
	exitFailed      = 1 // the server refused the request, or a check found a problem
	exitUsage       = 2 // the command line or an input file has an error
	exitKey         = 3 // the key is wrong, or does not have permission for this action
	exitUnreachable = 4 // the server did not respond, so it may or may not have executed the request
)

// badInput is an error in the command line or in an input file. The command finds this error before changing any data,
// and exits with the code exitUsage.
type badInput struct{ error }

// badKey means that the door has refused the API key or a buyer token. The command then exits with the code exitKey.
type badKey struct{ error }

// unknownOutcome reports whether the server may have executed a request, although the client got an error.
func unknownOutcome(err error) bool {
	if errors.Is(err, client.ErrUnreachable) {
		return true
	}
	problem, refused := errors.AsType[*wire.Problem](err)
	return refused && problem.Status == http.StatusServiceUnavailable
}

const wrongAdminKey = "the server does not accept the key; " +
	"check that DOORBUSTER_ADMIN_KEY is correct and that DOORBUSTER_ADMIN_URL is the URL of the admin listener"

// messageAndExitCode returns the message to print for a command's error, and the exit code of the process.
func messageAndExitCode(err error) (string, int) {
	problem, refused := errors.AsType[*wire.Problem](err)
	switch {
	case errors.As(err, new(badInput)):
		return err.Error(), exitUsage
	case errors.As(err, new(badKey)):
		return printable(err.Error()), exitKey
	case unknownOutcome(err):
		return printable(err.Error()), exitUnreachable
	case refused && problem.Status == http.StatusUnauthorized:
		return wrongAdminKey, exitKey
	case refused && problem.Status == http.StatusForbidden:
		return printable(err.Error()), exitKey
	case refused:
		return printable(err.Error()) + " (" + string(problem.Code) + ")", exitFailed
	}
	return err.Error(), exitFailed
}

package main

import (
	"errors"
	"net/http"

	"doorbuster/cmd/doorbuster/client"
	"doorbuster/internal/wire"
)

// The exit codes.
const (
	exitFailed      = 1 // the server refused, or a check found a problem
	exitUsage       = 2 // the command line or a file is wrong
	exitKey         = 3 // the key is wrong, or may not do this
	exitUnreachable = 4 // no answer, so the outcome is unknown
)

// badInput is a fault in what the user gave, found before anything was changed.
type badInput struct{ error }

// badKey is the refusal of a key other than the admin key.
type badKey struct{ error }

// unknownOutcome reports whether a call that has failed may still have had its effect.
func unknownOutcome(err error) bool {
	if errors.Is(err, client.ErrUnreachable) {
		return true
	}
	problem, refused := errors.AsType[*wire.Problem](err)
	return refused && problem.Status == http.StatusServiceUnavailable
}

const wrongAdminKey = "the server does not accept the key; " +
	"check DOORBUSTER_ADMIN_KEY, and that DOORBUSTER_ADMIN_URL is the admin listener"

// messageAndExitCode returns an error's message and its exit code.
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

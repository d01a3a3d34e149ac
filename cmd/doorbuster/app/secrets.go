package app

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"doorbuster/sale"
)

// secrets has each role's secrets by their names. A secret from a single variable has no name.
type secrets struct{ admin, viewer, api, jwt map[string]string }

func (c Config) readSecrets() (secrets, error) {
	r := secretReader{sourceBySecret: map[string]string{}}
	s := secrets{
		admin:  r.read("DOORBUSTER_ADMIN_KEY", c.AdminKey, c.AdminKeys),
		viewer: r.read("DOORBUSTER_VIEWER_KEY", c.ViewerKey, c.ViewerKeys),
	}
	if c.Door != nil {
		s.api = r.read("DOORBUSTER_API_KEY", c.Door.APIKey, c.Door.APIKeys)
		s.jwt = r.read("DOORBUSTER_JWT_SECRET", c.Door.JWTSecret, c.Door.JWTSecrets)
	}
	return s, errors.Join(r.errs...)
}

// secretReader quotes nothing of what it reads, since a mistyped name may be a secret.
type secretReader struct {
	sourceBySecret map[string]string // where each secret has been seen
	errs           []error
}

// read takes the values of a single variable, and of the list whose name has an S more.
func (r *secretReader) read(variable, single, list string) map[string]string {
	byName := map[string]string{}
	if single != "" {
		r.check(variable, single)
		byName[""] = single
	}
	for i, entry := range strings.Split(list, ",") {
		if strings.TrimSpace(entry) == "" {
			continue
		}
		where := fmt.Sprintf("entry %d of %sS", i+1, variable)
		name, secret, _ := strings.Cut(entry, "=")
		name = strings.TrimSpace(name)
		secret = strings.TrimSpace(secret)
		switch {
		case strings.Trim(secret, "=") == "" || sale.CheckName("", name) != nil || len(name) > sale.MaxActorName:
			r.addError("%s must be name=secret, with a name of up to %d bytes", where, sale.MaxActorName)
		case byName[name] != "":
			r.addError("%s has the name of an earlier one", where)
		default:
			r.check(where, secret)
			byName[name] = secret
		}
	}
	return byName
}

// check also refuses one secret in two roles, which would give the holder of either the rights of both.
func (r *secretReader) check(where, secret string) {
	switch {
	case utf8.RuneCountInString(secret) < minSecretLength:
		r.addError("%s must have at least %d characters; %s", where, minSecretLength, secretHint)
	case r.sourceBySecret[secret] != "":
		r.addError("%s must differ from %s", where, r.sourceBySecret[secret])
	}
	r.sourceBySecret[secret] = where
}

func (r *secretReader) addError(format string, args ...any) {
	r.errs = append(r.errs, fmt.Errorf(format, args...))
}

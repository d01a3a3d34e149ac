package app

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"doorbuster/sale"
)

// The secrets type has one map for each kind of secret. A map's keys are the names of the secrets. The name is "" if
// the secret comes from a variable with a single value, such as DOORBUSTER_ADMIN_KEY.
type secrets struct{ admin, viewer, api, jwt map[string]string }

func (c Config) readSecrets() (secrets, error) {
	r := secretReader{sourceBySecret: map[string]string{}}
	s := secrets{
		admin:  r.read("DOORBUSTER_ADMIN_KEY", c.AdminKey, c.AdminKeys),
		viewer: r.read("DOORBUSTER_VIEWER_KEY", c.ViewerKey, c.ViewerKeys),
	}
	r.read("DOORBUSTER_IDENTITY_SECRET", c.IdentitySecret, "")
	if c.Shop != nil {
		r.read("DOORBUSTER_SHOP_SECRET", c.Shop.ShopSecret, "")
	}
	if c.Door != nil {
		s.api = r.read("DOORBUSTER_API_KEY", c.Door.APIKey, c.Door.APIKeys)
		s.jwt = r.read("DOORBUSTER_JWT_SECRET", c.Door.JWTSecret, c.Door.JWTSecrets)
	}
	return s, errors.Join(r.errs...)
}

// secretReader parses and validates the secrets in the settings. A setting can be a list of name=secret pairs. To keep
// secrets out of logs, the error messages never quote any part of a setting. Even the part before "=" could be a secret
// that the user typed there by mistake.
type secretReader struct {
	sourceBySecret map[string]string // the variable or list item in which each secret was found
	errs           []error
}

// read returns the secrets of one kind, as a map from name to secret. The argument `single` is the value of a variable
// such as DOORBUSTER_API_KEY. The argument `list` is the value of the matching list variable, such as
// DOORBUSTER_API_KEYS.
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
			r.addError("%s must have the form name=secret, with a name of up to %d bytes", where, sale.MaxActorName)
		case byName[name] != "":
			r.addError("%s has the same name as an earlier entry", where)
		default:
			r.check(where, secret)
			byName[name] = secret
		}
	}
	return byName
}

// The check method refuses a secret that is too short. It also refuses a secret that appears twice in the settings. For
// example, a viewer key that equals the admin key would give every viewer admin permissions.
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

func (i Identities) identityKey() sale.IdentityKey { return sale.NewIdentityKey(i.IdentitySecret) }

// checkIdentitySecret stops a door that could not compare new identities with the identities in a live sale.
func (a *App) checkIdentitySecret(ctx context.Context) error {
	if a.config.Door == nil {
		return nil
	}
	var slug string
	err := a.stores.waitFor(ctx, "MySQL", func() (err error) {
		slug, err = a.stores.Store.BackOffice.SaleWithOtherSecret(ctx, a.config.identityKey())
		return err
	})
	if slug != "" {
		return fmt.Errorf("DOORBUSTER_IDENTITY_SECRET must be the secret with which the sale %s was created; "+
			"you can change the secret after all sales with limits by identity have closed", slug)
	}
	return err
}

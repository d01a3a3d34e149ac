package signin

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strconv"
	"time"

	"doorbuster/internal/wire"
	"doorbuster/shop/storage"
)

// SessionLifetime is how long a buyer stays signed in.
const SessionLifetime = 30 * 24 * time.Hour

// Session says who is signed in. It is stored in an encrypted cookie.
type Session struct {
	Address string // empty if nobody is signed in
	id      string
	expires storage.Millis
}

// NewSession returns the cookie's value for a buyer who has just signed in.
func (d *Desk) NewSession(address string) string {
	return seal(d.keys.sessions, address, rand.Text(), fmt.Sprint(storage.FromNow(SessionLifetime)))
}

// Decode reads a cookie's value, without checking whether the buyer has signed out. Use the result only to choose
// between public texts.
func (d *Desk) Decode(cookie string) Session {
	parts := unseal(d.keys.sessions, cookie)
	if len(parts) != 3 {
		return Session{}
	}
	expires, _ := strconv.ParseInt(parts[2], 10, 64) // the shop itself has written this number
	if storage.Millis(expires).Age() > 0 {
		return Session{}
	}
	return Session{Address: parts[0], id: parts[1], expires: storage.Millis(expires)}
}

// Session returns the session in a cookie's value, or the zero Session if the cookie is not valid. Concurrent calls
// share one query, which checks that the buyers have not signed out.
func (d *Desk) Session(ctx context.Context, cookie string) (Session, error) {
	s := d.Decode(cookie)
	if s.Address == "" {
		return s, nil
	}
	if signedOut, err := d.signOuts.One(ctx, "", s.id); signedOut || err != nil {
		return Session{}, err
	}
	return s, nil
}

func (d *Desk) findSignOuts(ctx context.Context, _ string, ids []string) ([]bool, error) {
	signedOut, err := d.tables.SignedOutAmong(ctx, ids)
	return wire.Each(ids, func(id string) bool { return slices.Contains(signedOut, id) }), err
}

// SignOut revokes the session in a cookie's value, so that no copy of the cookie works any more.
func (d *Desk) SignOut(ctx context.Context, cookie string) error {
	s := d.Decode(cookie)
	if s.Address == "" {
		return nil
	}
	return d.tables.SignOut(ctx, s.id, s.expires)
}

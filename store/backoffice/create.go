package backoffice

import (
	"cmp"
	"context"

	"doorbuster/sale"
	"doorbuster/store/gate"
)

// Create creates a sale and opens the sale's gate immediately. Create is idempotent. If an identical sale already
// exists, the result "repeat" is true.
func (o *Office) Create(ctx context.Context, create sale.Create) (repeat bool, err error) {
	if err := context.Cause(o.outdated); err != nil {
		return false, err
	}
	if create.Settings.Limits.UseIdentities() && create.Settings.IdentityKey == "" {
		return false, sale.ErrNoIdentityKey
	}
	slug := create.Settings.Slug
	c, err := o.ledger.Create(ctx, create)
	if err != nil {
		return false, err
	}
	result := c.Results[0]
	switch {
	case result.Err != nil:
		return false, result.Err
	case result.Repeat:
		// An earlier request has already created this sale, but may have failed before it opened the gate.
		err = o.gates.SyncStep(ctx, slug)
	default:
		err = o.openNewGate(ctx, slug, c.Entries[0])
	}
	if err != nil {
		return false, err
	}
	return result.Repeat, o.cached.RefreshSale(ctx, slug)
}

func (o *Office) openNewGate(ctx context.Context, slug string, first sale.Entry) error {
	at, err := o.gate.Apply(ctx, slug, first)
	if err != nil {
		return err
	}
	if at.Phase == gate.Closed {
		// An earlier sale had the same slug. MySQL lost that sale when the database was restored from a backup, but
		// Redis still has that sale's closed gate.
		if _, err := o.gate.Reset(ctx, slug, at.Position); err != nil {
			return err
		}
		if _, err := o.gate.Apply(ctx, slug, first); err != nil {
			return err
		}
	}
	return o.gate.OpenNew(ctx, slug, first)
}

// SaleWithOtherSecret returns the slug of a live sale whose identities are hashed with another secret than the given
// key has. It returns "" if there is no such sale.
func (o *Office) SaleWithOtherSecret(ctx context.Context, key sale.IdentityKey) (string, error) {
	sales, err := o.ledger.LiveSales(ctx)
	for _, s := range sales {
		if s.IdentityKey != "" && s.IdentityKey != key.ID() {
			return s.Slug, nil
		}
	}
	return "", err
}

// AdmitIdentityKey returns an error unless a sale with the given limits may hash its identities with the key. All live
// sales must use one key, because a door has only one. All sales of a series must use one key too, because the hashes
// of another key would start new counts.
func (o *Office) AdmitIdentityKey(ctx context.Context, key sale.IdentityKey, limits *sale.Limits) error {
	if other, err := o.SaleWithOtherSecret(ctx, key); err != nil || other != "" {
		const detail = "limits: this process does not have the DOORBUSTER_IDENTITY_SECRET that the sale %s uses"
		return cmp.Or[error](err, sale.Errorf(sale.InvalidRequest, detail, other))
	}
	for _, limit := range limits.List() {
		if limit.Series == "" || limit.By == sale.BuyerIdentity {
			continue
		}
		if claimed, err := o.ledger.ClaimSeries(ctx, limit.Series, key.ID()); err != nil || !claimed {
			const detail = "limits: the series %q was started with another DOORBUSTER_IDENTITY_SECRET; " +
				"go back to that secret, or start a series with a new name"
			return cmp.Or[error](err, sale.Errorf(sale.InvalidRequest, detail, limit.Series))
		}
	}
	return nil
}

package sale

import (
	"strings"
	"time"
	"unicode"
)

// This file validates the settings for a sale's times, waiting list and draw.

func (s Settings) checkWindow() error {
	if !s.EndsAt.After(s.StartsAt) {
		return Errorf(InvalidRequest, "ends_at must be later than starts_at")
	}
	return nil
}

func (s Settings) checkDrawTime() error {
	if s.HasDraw() && (s.DrawAt.Before(s.StartsAt) || !s.DrawAt.Before(s.EndsAt)) {
		return Errorf(InvalidRequest, "draw_at must be at or after starts_at, and before ends_at")
	}
	return nil
}

func (s Settings) checkEarlyTime() error {
	if !s.EarlyStartsAt.IsZero() && !s.EarlyStartsAt.Before(s.StartsAt) {
		return Errorf(InvalidRequest, "early_starts_at must be earlier than starts_at")
	}
	return nil
}

// checkWaitlist checks that the settings for the draw, the waiting list and early access are consistent.
func (s Settings) checkWaitlist() error {
	switch {
	case s.HasDraw() && s.LimitPerBuyer == 0:
		return Errorf(InvalidRequest, "draw_at needs a limit_per_buyer, so that one winner cannot buy all units")
	case s.HasDraw() && !s.WaitingList:
		return Errorf(InvalidRequest, "waiting_list cannot be false in a sale with a draw_at")
	case s.EarlyScope != "" && s.EarlyStartsAt.IsZero():
		return Errorf(InvalidRequest, "early_scope needs an early_starts_at")
	case strings.ContainsFunc(s.EarlyScope, unicode.IsSpace):
		return Errorf(InvalidRequest, "early_scope must be one scope of a buyer's token (JWT), with no spaces")
	}
	return CheckText("early_scope", s.EarlyScope)
}

// CheckChange returns an error if the sale's current state forbids the new draw or waiting-list settings.
func (s Sale) CheckChange(to Settings, now time.Time) error {
	moved := s.HasDraw() && !to.DrawAt.Equal(s.DrawAt)
	void := s.HasDraw() && !s.Draw.Sealed() && !s.AwaitsSealing()
	switch {
	case void && to.DrawAt.Before(to.EndsAt) && s.Totals.Failed > 0:
		const detail = "ends_at cannot be later than draw_at any more; the sale ended without making its draw, " +
			"and orders that were waiting for the draw already have the status 'failed'"
		return Errorf(WrongStatus, detail)
	case moved && (s.Draw.Sealed() || !now.Before(s.DrawAt)):
		return Errorf(WrongStatus, "draw_at has passed, and cannot be changed any more")
	case s.HasDraw() != to.HasDraw() && s.Totals.Orders() > 0:
		return Errorf(WrongStatus, "draw_at can be added or removed only if the sale has never had an order")
	case s.Totals.Orders() > 0 && s.Shop.Enabled != to.Shop.Enabled:
		return Errorf(WrongStatus, "shop can be added or removed only if the sale has never had an order")
	case s.Totals.Orders() > 0 && !s.Limits.differOnlyInUnits(to.Limits):
		return Errorf(WrongStatus, "limits: the sale has had an order, so only the units of its limits can change")
	case s.WaitingList && !to.WaitingList && s.Totals.Waiting > 0:
		return Errorf(WrongStatus, "waiting_list cannot be turned off while %d orders are waiting", s.Totals.Waiting)
	}
	return nil
}

// Early reports whether the sale is in its early-access period. In this period, only buyers with early access may
// order.
func (s Settings) Early(now time.Time) bool {
	started := !s.EarlyStartsAt.IsZero() && !now.Before(s.EarlyStartsAt)
	return started && now.Before(s.StartsAt) && now.Before(s.EndsAt)
}

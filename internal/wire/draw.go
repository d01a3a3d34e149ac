package wire

import "doorbuster/sale"

// Draw is the public information about a sale's draw.
//
//nolint:lll // a struct tag cannot be split over several lines
type Draw struct {
	DrawAt     string `json:"draw_at" format:"date-time"`
	Commitment string `json:"commitment" doc:"The SHA-256 hash of the draw's secret. It is fixed before anyone enters the draw, which proves later that the secret was not changed."`

	Secret   string `json:"secret,omitzero" doc:"The secret from which the result of the draw is calculated. Present only after the draw."`
	ListHash string `json:"list_sha256,omitzero" doc:"The SHA-256 hash of the draw's public list of buyers. Present only after the draw."`
	Lots     *int64 `json:"lots,omitzero" doc:"The number of lots on the draw's list. Each buyer in the draw has one lot. Present only after the draw."`
}

// DrawOf returns the public information about the sale's draw. The secret is included only after the draw.
func DrawOf(s sale.Sale) Draw {
	d := Draw{DrawAt: Time(s.DrawAt), Commitment: s.Draw.Commitment}
	if s.Draw.Sealed() {
		d.Secret = s.Draw.Secret
		d.ListHash = s.Draw.ListHash
		d.Lots = &s.Draw.Lots
	}
	return d
}

// DrawState is a draw as the admin API shows it. Like the public, operators see the secret only after the draw.
//
//nolint:lll // a struct tag cannot be split over several lines
type DrawState struct {
	Draw
	State string `json:"state" enum:"pending,placing,drawn,void" doc:"pending: the draw has not been made yet. placing: the buyers' places are being saved, and the first winners are getting their units. drawn: the draw is complete. void: the sale was ended before the time of the draw."`
}

// DrawStateOf returns the sale's draw with its state, or nil if the sale has no draw.
func DrawStateOf(s sale.Sale) *DrawState {
	d := &DrawState{Draw: DrawOf(s)}
	switch {
	case !s.HasDraw():
		return nil
	case s.AwaitsSealing():
		d.State = "pending"
	case s.AwaitsPlaces():
		d.State = "placing"
	case s.Draw.Sealed():
		d.State = "drawn"
	default:
		d.State = "void"
	}
	return d
}

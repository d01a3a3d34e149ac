package wire

import "doorbuster/sale"

// Draw is the public information about a sale's draw.
//
//nolint:lll // a struct tag cannot be split over several lines
type Draw struct {
	DrawAt     string `json:"draw_at" format:"date-time"`
	Commitment string `json:"commitment" doc:"The SHA-256 hash of the draw's secret. The hash is fixed before anyone enters the draw. After the draw, anyone can use it to check that the secret was not changed."`

	Secret   string `json:"secret,omitzero" doc:"The secret from which the result of the draw is calculated. Present only after the draw."`
	ListHash string `json:"list_sha256,omitzero" doc:"The SHA-256 hash of the draw's public list of buyers. Present only after the draw."`
	Lots     *int64 `json:"lots,omitzero" doc:"The number of lots on the draw's list. A lot is a buyer's anonymous number, and each buyer in the draw has one lot. Present only after the draw."`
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

// DrawState is a draw as the admin API shows it. Even operators see the secret only after the draw.
//
//nolint:lll // a struct tag cannot be split over several lines
type DrawState struct {
	Draw
	State string `json:"state" enum:"pending,placing,drawn,void" doc:"'pending' means that the draw has not happened yet. 'placing' means that the result of the draw is being saved, and the first winners are getting their units. 'drawn' means that the draw is complete. 'void' means that the sale was ended before the time of the draw."`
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

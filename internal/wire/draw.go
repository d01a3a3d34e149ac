package wire

import "doorbuster/sale"

// Draw is what is published of a sale's draw.
type Draw struct {
	DrawAt     string `json:"draw_at" format:"date-time"`
	Commitment string `json:"commitment" doc:"The SHA-256 of the secret, which is fixed before anyone enters"`

	Secret   string `json:"secret,omitzero" doc:"Once it is drawn"`
	ListHash string `json:"list_sha256,omitzero" doc:"Once it is drawn"`
	Lots     *int64 `json:"lots,omitzero" doc:"Once it is drawn: how many are on the list"`
}

// DrawOf returns the draw of a sale that has one.
func DrawOf(s sale.Sale) Draw {
	d := Draw{DrawAt: Time(s.DrawAt), Commitment: s.Draw.Commitment}
	if s.Draw.Sealed() {
		d.Secret = s.Draw.Secret
		d.ListHash = s.Draw.ListHash
		d.Lots = &s.Draw.Lots
	}
	return d
}

// DrawState is a draw as an operator sees it, who learns its secret no sooner than anyone else.
type DrawState struct {
	Draw
	State string `json:"state" enum:"pending,placing,drawn,void" doc:"placing: the first places are being served"`
}

// DrawStateOf returns nil for a sale without a draw.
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

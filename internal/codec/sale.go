package codec

import "doorbuster/sale"

// AppendSettings writes a sale's settings.
func AppendSettings(b []byte, s sale.Settings) []byte {
	b = text(text(append(b, s.Slug...), s.Title), s.Currency)
	b = instant(instant(b, s.StartsAt), s.EndsAt)
	b = number(number(number(b, s.LimitPerBuyer), s.PaymentWindow), s.PaymentGrace)
	return flag(flag(flag(flag(flag(b, s.ShowStock), s.Hidden), s.Paused), s.Restored), s.Rehearsal)
}

// Settings reads what [AppendSettings] wrote.
func Settings(line string) (sale.Settings, error) {
	f := fields{rest: line}
	s := f.settings()
	return s, f.end("settings")
}

func (f *fields) settings() sale.Settings {
	return sale.Settings{
		Slug: f.text(), Title: f.text(), Currency: f.text(), StartsAt: f.instant(), EndsAt: f.instant(),
		LimitPerBuyer: f.number(), PaymentWindow: f.number(), PaymentGrace: f.number(),
		ShowStock: f.flag(), Hidden: f.flag(), Paused: f.flag(), Restored: f.flag(), Rehearsal: f.flag(),
	}
}

func appendItem(b []byte, i sale.Item) []byte {
	b = text(text(b, i.SKU), i.Name)
	return flag(number(number(number(b, i.Price), i.Stock), i.LimitPerBuyer), i.Paused)
}

func (f *fields) item() sale.Item {
	return sale.Item{SKU: f.text(), Name: f.text(), Price: f.number(), Stock: f.number(), LimitPerBuyer: f.number(), Paused: f.flag()}
}

func flag(b []byte, on bool) []byte {
	if on {
		return number(b, 1)
	}
	return number(b, 0)
}

func (f *fields) flag() bool { return f.number() != 0 }

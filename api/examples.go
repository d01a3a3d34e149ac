package api

import (
	_ "embed"
	"time"

	"doorbuster/api/rest"
	"doorbuster/internal/wire"
)

var (
	//go:embed descriptions/introduction.md
	introduction string
	//go:embed descriptions/ordering.md
	orderingDescription string
)

// examples returns the example requests for the /docs page. Users should send the requests in the sequence shown on
// that page.
func examples() rest.Examples {
	parameters := rest.SharedExamples()
	parameters["Prefer"] = "wait=15"
	withinAYear := wire.Time(time.Now().AddDate(0, 11, 0).Truncate(time.Hour))
	return rest.Examples{
		Parameters: parameters,
		Bodies: map[string]string{
			"create-order": `{"buyer": "example-buyer", "sku": "shoe"}`,
			"change-order": `{"lines": [{"sku": "shoe", "quantity": 2}], "version": 2}`,
			"extend-order": `{"pay_by": "` + withinAYear + `"}`,
			"set-metadata": `{"metadata": {"delivery": "pick-up"}}`,
			"cancel-order": `{"even_if_confirmed": true}`,
			"pay-order":    `{"reference": "ch_example"}`,
			"refund-order": `{"reference": "ch_example", "refund_reference": "re_example", "amount_minor": 100}`,
		},
	}
}

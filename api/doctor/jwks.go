package doctor

import (
	"context"
	"fmt"

	"doorbuster/api/auth"
	"doorbuster/internal/wire"
)

// checkJWKS fetches the identity provider's keys as a door does.
func (c *checker) checkJWKS(ctx context.Context, address string) {
	set, err := auth.FetchKeySet(ctx, address)
	if err != nil {
		c.fail("JWKS", err, "Check DOORBUSTER_JWKS_URL. A door that starts now answers the provider's buyers with 503.")
		return
	}
	detail := fmt.Sprintf("%d usable", len(set.Keys))
	if len(set.Unusable) > 0 {
		detail += fmt.Sprintf(", %d left out; %s", len(set.Unusable), set.Unusable[0])
	}
	c.report(check{
		name:   "JWKS",
		passed: len(set.Unusable) == 0,
		detail: detail,
		level:  wire.Warning,
		advice: "Make sure that the provider signs no buyer's token with a key that is left out.",
	})
}

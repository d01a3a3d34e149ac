package doctor

import (
	"context"
	"fmt"

	"doorbuster/api/auth"
	"doorbuster/internal/wire"
)

// checkJWKS fetches the identity provider's public keys in the same way as a door, and reports any unusable keys.
func (c *checker) checkJWKS(ctx context.Context, address string) {
	set, err := auth.FetchKeySet(ctx, address)
	if err != nil {
		c.fail("JWKS", err, "Check DOORBUSTER_JWKS_URL. Without the identity provider's keys, "+
			"a newly started door returns 503 to every buyer who has a token from that provider.")
		return
	}
	detail := fmt.Sprintf("the identity provider's keys: %d usable", len(set.Keys))
	if len(set.Unusable) > 0 {
		detail += fmt.Sprintf(", %d ignored; the first problem is with %s", len(set.Unusable), set.Unusable[0])
	}
	c.report(check{
		name:   "JWKS",
		passed: len(set.Unusable) == 0,
		detail: detail,
		level:  wire.Warning,
		advice: "Doorbuster ignores the keys that it cannot use, and cannot verify tokens signed with those keys. " +
			"In the identity provider's settings, check that buyers' tokens are signed with a usable key.",
	})
}

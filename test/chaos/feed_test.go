package chaos_test

import (
	"slices"

	"doorbuster/internal/wire"
	"doorbuster/test/rig"
)

// feedReader follows the feed of all sales while the faults happen, as a shop's backend would.
type feedReader struct {
	cursor string
	bySale map[string][]string // the IDs of each sale's events, in the sequence in which they arrived
}

// followFeed reads the feed of all sales until it gets an empty page.
func (c *crowd) followFeed(int) {
	for {
		reply, _ := c.retry(func(door *rig.Shop) rig.Reply {
			return door.Backend.Get("/v1/events?types=*&limit=333&after=" + c.feed.cursor)
		})
		page := rig.Decode[wire.Events](reply)
		if c.feed.cursor = page.Next; len(page.Events) == 0 {
			return
		}
		for _, e := range page.Events {
			slug := e.Order.Sale
			if e.Sale != nil {
				slug = e.Sale.Slug
			}
			c.feed.bySale[slug] = append(c.feed.bySale[slug], e.ID)
		}
	}
}

// checkFeed checks that the feed of all sales has given exactly the events of each sale's own feed, in their order.
func (c *crowd) checkFeed() {
	for slug := range c.clients.sales {
		events, _ := c.doors[0].ReadFeed("/v1/sales/"+slug+"/events?types=*&limit=1000", "")
		want := wire.Each(events, func(e wire.Event) string { return e.ID })
		rig.Eventually(c.t, "the feed of all sales has the events of "+slug, func() bool {
			c.followFeed(0)
			return len(c.feed.bySale[slug]) >= len(want)
		})
		if got := c.feed.bySale[slug]; !slices.Equal(got, want) {
			c.t.Errorf("the feed of all sales has %d events of %s, and the sale's own feed has %d; missing: %v",
				len(got), slug, len(want), rig.Missing(want, got))
		}
	}
}

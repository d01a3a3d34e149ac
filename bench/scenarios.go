package main

import "github.com/golang-jwt/jwt/v5"

func scenarios() []scenario {
	textbook := []string{"textbook-door", "textbook-worker"}
	return []scenario{
		{name: "direct", run: committedBy("direct")},
		{name: "textbook", run: committedBy(textbook...)},
		{name: "watched", run: watched},
		{name: "release", run: onRelease(hotOrders)},
		{name: "orders", run: hotOrders},
		{name: "skip-locked", run: skipLocked},
		{name: "release-one", run: onRelease(ordersOn(1))},
		{name: "one", run: ordersOn(1)},
		{name: "release-sixteen", run: onRelease(ordersOn(16))},
		{name: "sixteen", run: ordersOn(16)},
		{name: "baskets", run: baskets},
		{name: "metadata", run: withMetadata},
		{name: "identities", run: withIdentities},
		{name: "joining", run: joining},
		{name: "tokens", run: withTokens},
		{name: "items", run: spread(1, 5000)},
		{name: "sales", run: spread(100, 1)},
		{name: "thousand-sales", run: spread(1000, 1)},
		{name: "twenty-sales", run: spread(20, 1)},
		{name: "scaled-out", run: scaledOut},
		{name: "neighbour", run: quietNeighbour},
		{name: "quiet-sales", run: manyQuietSales},
		{name: "distant", run: withLatency},
		{name: "unsynced", run: unsynced},
		{name: "lone", run: loneOrder},
		{name: "payments", run: payments},
		{name: "refusals", run: soldOut(refusal)},
		{name: "closed", run: closedRefusals},
		{name: "release-refusals", run: onRelease(soldOut(refusal))},
		{name: "empty", run: empty},
		{name: "polls", run: soldOut(poll)},
		{name: "page", run: soldOut(page)},
		{name: "es256", run: byBuyers(jwt.SigningMethodES256, ownOrder)},
		{name: "rs256", run: byBuyers(jwt.SigningMethodRS256, ownOrder)},
		{name: "hs256", run: byBuyers(jwt.SigningMethodHS256, ownOrder)},
		{name: "lists", run: byBuyers(jwt.SigningMethodHS256, ownList)},
		{name: "webhook", run: slowReceiver},
		{name: "shop", run: shopPages},
		{name: "unknown", run: soldOut(unknownPage)},
		{name: "unlisted", run: ordersBesideList(false)},
		{name: "listed", run: ordersBesideList(true)},
		{name: "stalled", run: stalledReaders, once: true},
		{name: "erasure", run: erasure, once: true},
		{name: "preflights", run: preflights},
		{name: "silent", run: silent},
		{name: "held", run: longPolls},
		{name: "expiry", run: expiry},
		{name: "idle", run: idle},
		{name: "draw", run: draw(100_000)},
		{name: "real-drop", run: realDrop},
		{name: "drop", run: drop},
		{name: "browsers", run: browsers},
		{name: "release-browsers", run: onRelease(browsers)},
		{name: "drop-direct", run: dropOn("direct")},
		{name: "drop-textbook", run: dropOn(textbook...)},
	}
}

func longScenarios() []scenario {
	return []scenario{
		{name: "rebuild", run: rebuildSmall},
		{name: "orders", run: hotOrders},
		{name: "million", run: million},
		{name: "draw", run: draw(100_000)},
		{name: "marketplace", run: marketplace, once: true}, // this scenario repeats its measurements by itself
		{name: "draw-check", run: drawCheck},
		{name: "shop-raffle", run: shopRaffle, once: true},
		{name: "shop-checkouts", run: shopCheckouts, once: true},
		{name: "great-draw", run: draw(1_000_000), once: true},
		{name: "release-great-draw", run: onRelease(draw(1_000_000)), once: true},
		{name: "line", run: longWaitlist, once: true},
		{name: "upgrade", run: upgrade, once: true},
		{name: "overload", run: overload, once: true}, // one run is enough, because it lasts ten minutes
	}
}

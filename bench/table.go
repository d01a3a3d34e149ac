package main

func scenarios() []scenario {
	textbook := []string{"textbook-door", "textbook-worker"}
	return []scenario{
		{name: "direct", run: committedBy("direct")},
		{name: "textbook", run: committedBy(textbook...)},
		{name: "watched", run: watched},
		{name: "release", run: onRelease(hotOrders)},
		{name: "orders", run: hotOrders},
		{name: "other", run: onOther(hotOrders)},
		{name: "baskets", run: baskets},
		{name: "metadata", run: withMetadata},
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
		{name: "preflights", run: preflights},
		{name: "silent", run: silent},
		{name: "held", run: longPolls},
		{name: "expiry", run: expiry},
		{name: "idle", run: idle},
		{name: "draw", run: draw(100_000)},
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
		{name: "great-draw", run: draw(1_000_000), once: true},
		{name: "line", run: longWaitlist, once: true},
		{name: "upgrade", run: upgrade, once: true},
		{name: "overload", run: overload, once: true}, // it is ten minutes of samples already
	}
}

// reportRow is one line of the report. If it has a base, its target is for the ratio.
type reportRow struct {
	label, figure, unit string
	base                string
	atLeast, atMost     float64
}

func reportRows() []reportRow {
	const (
		direct   = "direct.rate"
		orders   = "orders.rate"
		empty    = "empty.rate"
		released = "release.rate"
	)
	return []reportRow{
		{label: "Direct: orders committed", figure: direct, unit: "/s"},
		{label: "Textbook: orders committed", figure: "textbook.rate", unit: "/s", base: direct},
		{label: "The release: orders committed", figure: released, unit: "/s", base: direct},
		{label: "Orders committed on one hot item", figure: orders, unit: "/s", base: direct, atLeast: 20},
		{label: "… against the release", figure: orders, unit: "/s", base: released, atLeast: 1},
		{label: "… by the build that -other names", figure: "other.rate", unit: "/s", base: orders, atMost: 1.05},
		{label: "… the door's p99", figure: "orders.p99", unit: " ms", atMost: 50},
		{label: "… with a different buyer token on each", figure: "tokens.rate", unit: "/s", base: orders, atLeast: 0.8},
		{label: "… of three lines over one pool", figure: "baskets.rate", unit: "/s", base: orders, atLeast: 0.6},
		{label: "… with 200 bytes of metadata", figure: "metadata.rate", unit: "/s", base: orders, atLeast: 0.8},
		{label: "… that join a line", figure: "joining.rate", unit: "/s", base: orders, atLeast: 0.7},
		{label: "… with 1,000,000 already in the sale", figure: "million.rate", unit: "/s", base: orders, atLeast: 0.8},
		{label: "… spread over 5,000 items", figure: "items.rate", unit: "/s", base: orders, atLeast: 0.7},
		{label: "… spread over 100 sales", figure: "sales.rate", unit: "/s", base: orders, atLeast: 0.7},
		{label: "… spread over 1,000 sales", figure: "thousand-sales.rate", unit: "/s", base: orders, atLeast: 0.3},
		{label: "… spread over 20 sales", figure: "twenty-sales.rate", unit: "/s", base: orders},
		{
			label:  "… spread over 20 sales, with 3 doors and 4 workers",
			figure: "scaled-out.rate", unit: "/s", base: "twenty-sales.rate", atLeast: 0.85,
		},
		{label: "… with 1 ms added to each round trip", figure: "distant.rate", unit: "/s", base: orders, atLeast: 0.7},
		{label: "… with appendfsync everysec", figure: "unsynced.rate", unit: "/s", base: orders},
		{
			label:  "… with metrics scraped and a console open",
			figure: "watched.rate", unit: "/s", base: orders, atLeast: 0.95,
		},
		{label: "A lone order, until recorded", figure: "lone.median", unit: " ms", atMost: 25},
		{label: "… beside load on 1,000 other sales", figure: "neighbour.seconds", unit: " s", atMost: 0.5},
		{label: "Payments on one sale", figure: "payments.rate", unit: "/s", base: direct, atLeast: 4},
		{label: "Empty handler", figure: empty, unit: "/s"},
		{label: "Refusals on a sold-out item", figure: "refusals.rate", unit: "/s", base: empty, atLeast: 0.75},
		{label: "… against the release", figure: "refusals.rate", unit: "/s", base: "release-refusals.rate", atLeast: 1},
		{label: "Refusals at a closed sale", figure: "closed.rate", unit: "/s", base: "refusals.rate", atLeast: 0.5},
		{label: "Status polls", figure: "polls.rate", unit: "/s", base: empty, atLeast: 0.85},
		{label: "The sale's page", figure: "page.rate", unit: "/s", base: empty, atLeast: 0.9},
		{label: "Preflights", figure: "preflights.rate", unit: "/s", base: empty, atLeast: 0.9},
		{label: "15,000 silent connections: the slowest request", figure: "silent.slowest", unit: " ms", atMost: 1000},
		{label: "… memory for each", figure: "silent.kb", unit: " KB", atMost: 16},
		{label: "15,000 held polls: door and Redis", figure: "held.percent", unit: "% of a core", atMost: 10},
		{label: "… memory for each", figure: "held.kb", unit: " KB", atMost: 40},
		{label: "… the last of 1,000 winners hears after", figure: "held.heard", unit: " ms", atMost: 1000},
		{label: "Redis memory for one order", figure: "orders.bytes", unit: " bytes", atMost: 300},
		{label: "… for one that waits", figure: "draw.bytes", unit: " bytes", atMost: 400},
		{label: "An idle worker with 1,000 closed sales", figure: "idle.percent", unit: "% of a core", atMost: 2},
		{
			label:  "1,000 live sales with no traffic, and 4 workers: all processes",
			figure: "quiet-sales.percent", unit: "% of a core", atMost: 20,
		},
		{label: "100,000 expired orders back on sale", figure: "expiry.seconds", unit: " s", atMost: 15},
		{label: "… new orders meanwhile", figure: "expiry.flow", unit: "/s"},
		{label: "A draw among 100,000: the winners are served", figure: "draw.served", unit: " s", atMost: 5},
		{label: "… all have a place", figure: "draw.placed", unit: " s", atMost: 20},
		{label: "… the slowest poll, payment or other order meanwhile", figure: "draw.slowest", unit: " ms"},
		{
			label:  "A draw among 1,000,000: the winners are served",
			figure: "great-draw.served", unit: " s", base: "draw.served", atMost: 12,
		},
		{label: "… all have a place", figure: "great-draw.placed", unit: " s", base: "draw.placed", atMost: 12},
		{label: "… the slowest poll, payment or other order meanwhile", figure: "great-draw.slowest", unit: " ms"},
		{label: "… the worker's memory, at most", figure: "great-draw.mb", unit: " MB", atMost: 500},
		{label: "Units come back with 1,000,000 waiting: served", figure: "line.back2", unit: " s", atMost: 2},
		{label: "… if only the last of them fits", figure: "line.back1", unit: " s", atMost: 2},
		{label: "A worker beside them, with nothing to serve", figure: "line.worker", unit: "% of a core", atMost: 2},
		{label: "… and MySQL", figure: "line.mysql", unit: "% of a core", atMost: 2},
		{label: "The drop: all 100,000 answered", figure: "drop.answered", unit: " s"},
		{label: "… by direct", figure: "drop-direct.answered", unit: " s", base: "drop.answered"},
		{label: "… by textbook", figure: "drop-textbook.answered", unit: " s", base: "drop.answered"},
		{label: "The drop: the last order in MySQL", figure: "drop.committed", unit: " s"},
		{label: "… by direct", figure: "drop-direct.committed", unit: " s", base: "drop.committed"},
		{label: "… by textbook", figure: "drop-textbook.committed", unit: " s", base: "drop.committed"},
		{label: "The drop with preflights, on 10,000 connections", figure: "browsers.answered", unit: " s"},
		{
			label:  "… by the release",
			figure: "release-browsers.answered", unit: " s", base: "browsers.answered", atLeast: 1.4,
		},
		{label: "Requests in one round trip to the gate", figure: "orders.script"},
		{label: "Orders in one receipt", figure: "orders.receipt"},
		{label: "Orders in one transaction", figure: "orders.batch"},
		{label: "… which holds the sale's lock for", figure: "orders.lock", unit: " ms"},
		{
			label:  "The console's requests, with 1,000,000 orders and 5,000 items",
			figure: "million.console", unit: " ms", atMost: 1000,
		},
		{label: "A search among them", figure: "million.search", unit: " ms", atMost: 1000},
		{label: "Auditing them", figure: "million.audit", unit: " s"},
		{label: "Exporting them", figure: "million.export_seconds", unit: " s"},
		{label: "… extra memory", figure: "million.export_mb", unit: " MB", atMost: 100},
		{label: "Rebuilding a gate of 100,000 orders", figure: "rebuild.seconds", unit: " s", atMost: 5},
		{label: "… of 1,000,000", figure: "million.rebuild", unit: " s", base: "rebuild.seconds", atMost: 12},
		{label: "Upgrading the release's 1,000,000: migrating", figure: "upgrade.seconds", unit: " s", atMost: 60},
		{label: "… until the sale takes orders again", figure: "upgrade.open", unit: " s"},
		{label: "… the worker's memory, at most", figure: "upgrade.mb", unit: " MB", atMost: 300},
		{
			label:  "The door's memory in ten minutes of overload, at most",
			figure: "overload.peak", unit: " MB", atMost: 300,
		},
		{label: "… its last fifth against its second", figure: "overload.growth", atMost: 1.1},
	}
}

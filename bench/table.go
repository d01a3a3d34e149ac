package main

// reportRow is one row of the results table. The field `figure` is the name of the row's measurement, such as
// "orders.rate". The optional field `base` is the name of a second measurement. If `base` is set, the target (atLeast
// or atMost) applies to the first measurement divided by the second.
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
		{
			label:  "For comparison: a simple server with one MySQL row per unit, and `SKIP LOCKED`",
			figure: "skip-locked.rate", unit: "/s",
		},
		{label: "The best number of MySQL connections for that server", figure: "skip-locked.connections"},
		{label: "All orders are for the same item", figure: orders, unit: "/s", base: "skip-locked.rate", atLeast: 8},
		{label: "For comparison: a simple server with one MySQL transaction per order", figure: direct, unit: "/s"},
		{
			label:  "For comparison: a simple server with one Lua call, one task and one transaction per order",
			figure: "textbook.rate", unit: "/s", base: direct,
		},
		{label: "For comparison: the previous release", figure: released, unit: "/s", base: direct},
		{label: "All orders are for the same item", figure: orders, unit: "/s", base: direct, atLeast: 20},
		{
			label:  "All orders are for the same item (the ratio is this release ÷ the previous release)",
			figure: orders, unit: "/s", base: released, atLeast: 1.25,
		},
		{
			label:  "The backend sends orders on 1 connection",
			figure: "one.rate", unit: "/s", base: "release-one.rate", atLeast: 3,
		},
		{
			label:  "The backend sends orders on 16 connections",
			figure: "sixteen.rate", unit: "/s", base: "release-sixteen.rate", atLeast: 3,
		},
		{
			label:  "Each order has a different buyer token",
			figure: "tokens.rate", unit: "/s", base: orders, atLeast: 0.8,
		},
		{
			label:  "Each order has three items, which share one pool of stock",
			figure: "baskets.rate", unit: "/s", base: orders, atLeast: 0.6,
		},
		{
			label:  "Each order has 200 bytes of metadata",
			figure: "metadata.rate", unit: "/s", base: orders, atLeast: 0.8,
		},
		{
			label:  "Each order has a phone and a card, and the sale has a limit for each",
			figure: "identities.rate", unit: "/s", base: orders, atLeast: 0.7,
		},
		{label: "Each order joins a waiting list", figure: "joining.rate", unit: "/s", base: orders, atLeast: 0.7},
		{
			label:  "Orders committed per second in a sale with 1,000,000 orders, just after a gate rebuild has ended",
			figure: "million.rate", unit: "/s", base: orders, atLeast: 0.8,
		},
		{label: "The orders are spread over 5,000 items", figure: "items.rate", unit: "/s", base: orders, atLeast: 0.7},
		{label: "The orders are spread over 100 sales", figure: "sales.rate", unit: "/s", base: orders, atLeast: 0.7},
		{
			label:  "The orders are spread over 1,000 sales",
			figure: "thousand-sales.rate", unit: "/s", base: orders, atLeast: 0.3,
		},
		{label: "The orders are spread over 20 sales", figure: "twenty-sales.rate", unit: "/s", base: orders},
		{
			label:  "The orders are spread over 20 sales, with 3 doors and 4 workers",
			figure: "scaled-out.rate", unit: "/s", base: "twenty-sales.rate", atLeast: 0.85,
		},
		{
			label:  "A proxy adds 1 ms to each round trip to MySQL or Redis",
			figure: "distant.rate", unit: "/s", base: orders, atLeast: 0.7,
		},
		{label: "Redis uses `appendfsync everysec`", figure: "unsynced.rate", unit: "/s", base: orders},
		{
			label:  "Metrics are scraped, and the operators' console is open",
			figure: "watched.rate", unit: "/s", base: orders, atLeast: 0.95,
		},
		{
			label:  "The door's response time under full load, at the 99th percentile",
			figure: "orders.p99", unit: " ms", atMost: 50,
		},
		{
			label:  "The time until a single order is recorded, with no other load",
			figure: "lone.median", unit: " ms", atMost: 25,
		},
		{
			label:  "The time until a single order is recorded, while 1,000 other sales are under load",
			figure: "neighbour.seconds", unit: " s", atMost: 0.5,
		},
		{label: "Payments in one sale", figure: "payments.rate", unit: "/s", base: direct, atLeast: 4},
		{label: "For comparison: requests to an HTTP handler that does nothing", figure: empty, unit: "/s"},
		{
			label:  "Orders that are refused because the item is sold out",
			figure: "refusals.rate", unit: "/s", base: empty, atLeast: 0.85,
		},
		{
			label:  "Orders refused as sold out (the ratio is this release ÷ the previous release)",
			figure: "refusals.rate", unit: "/s", base: "release-refusals.rate", atLeast: 1,
		},
		{
			label:  "Orders that are refused because the sale has closed",
			figure: "closed.rate", unit: "/s", base: "refusals.rate", atLeast: 0.5,
		},
		{label: "Polls of an order's status", figure: "polls.rate", unit: "/s", base: empty, atLeast: 0.9},
		{label: "Requests for the sale's page", figure: "page.rate", unit: "/s", base: empty, atLeast: 0.95},
		{label: "Polls by 5,000 buyers with HS256 tokens", figure: "hs256.rate", unit: "/s", base: "polls.rate"},
		{label: "Polls with ES256 tokens", figure: "es256.rate", unit: "/s", base: "hs256.rate", atLeast: 0.85},
		{label: "Polls with RS256 tokens", figure: "rs256.rate", unit: "/s", base: "hs256.rate", atLeast: 0.85},
		{label: "Buyers' lists of their orders", figure: "lists.rate", unit: "/s", base: "hs256.rate", atLeast: 0.8},
		{label: "Requests to a webhook that takes 50 ms", figure: "webhook.rate", unit: "/s", atLeast: 18},
		{
			label:  "The time until 40,000 visitors of the kit have all seen their recorded orders",
			figure: "real-drop.answered", unit: " s",
		},
		{label: "The time until the webhook has received all their events", figure: "real-drop.delivered", unit: " s"},
		{label: "The shop's page of a sale", figure: "shop.page", unit: "/s", base: empty, atLeast: 0.4},
		{
			label:   "The shop's tokens for buyers who are signed in",
			figure:  "shop.token",
			unit:    "/s",
			base:    empty,
			atLeast: 0.4,
		},
		{
			label:  "The time from a draw among 40,000 until all 600 winners have a mail, at 20 mails a second",
			figure: "shop-raffle.winners", unit: " s", atMost: 45,
		},
		{
			label:  "The longest time until a sign-in code has left meanwhile",
			figure: "shop-raffle.code",
			unit:   " s",
			atMost: 2,
		},
		{
			label:  "The time until 600 winners who press Pay at once have all reached a checkout, none with an error",
			figure: "shop-checkouts.seconds", unit: " s",
		},
		{
			label:  "The requests that Stripe's limit of 25 a second refused meanwhile",
			figure: "shop-checkouts.throttled",
		},
		{label: "CORS preflight requests", figure: "preflights.rate", unit: "/s", base: empty, atLeast: 0.9},
		{
			label:  "The slowest request, while 15,000 other connections are open and send nothing",
			figure: "silent.slowest", unit: " ms", atMost: 1000,
		},
		{
			label:  "The door's memory for each connection that sends nothing",
			figure: "silent.kb", unit: " KB", atMost: 16,
		},
		{
			label:  "The CPU use of the door and Redis together, with 15,000 long polls",
			figure: "held.percent", unit: "% of a core", atMost: 10,
		},
		{
			label:  "The door's peak memory for each of 10,000 clients that do not read a large response",
			figure: "stalled.kb", unit: " KB", atMost: 50,
		},
		{
			label:  "Orders, while a buyer reads a list of 10,000 orders in another sale as often as allowed",
			figure: "listed.rate", unit: "/s", base: "unlisted.rate", atLeast: 0.8,
		},
		{
			label:  "Requests for the page of a sale that does not exist, each with a new slug",
			figure: "unknown.rate", unit: "/s", base: "page.rate", atLeast: 0.5,
		},
		{label: "The time to erase all 100,000 buyers of a sale", figure: "erasure.seconds", unit: " s", atMost: 60},
		{label: "The door's memory for each long poll", figure: "held.kb", unit: " KB", atMost: 40},
		{
			label: "The benchmark gives units to 1,000 orders on a waiting list. " +
				"The result is the longest time until a buyer's long poll reports the change",
			figure: "held.heard", unit: " ms", atMost: 1000,
		},
		{label: "Redis memory for one order", figure: "orders.bytes", unit: " bytes", atMost: 300},
		{label: "Redis memory for one order on a waiting list", figure: "draw.bytes", unit: " bytes", atMost: 400},
		{
			label:  "The CPU use of an idle worker, with 1,000 closed sales in the database",
			figure: "idle.percent", unit: "% of a core", atMost: 2,
		},
		{
			label:  "The CPU use of all processes, with 4 workers and 1,000 open sales that get no requests",
			figure: "quiet-sales.percent", unit: "% of a core", atMost: 20,
		},
		{
			label:  "The time until the units of 100,000 expired orders are back on sale",
			figure: "expiry.seconds", unit: " s", atMost: 15,
		},
		{label: "The rate of new orders while 100,000 unpaid orders expire", figure: "expiry.flow", unit: "/s"},
		{
			label:  "The time until the winners have their units, in a draw with 100,000 entrants",
			figure: "draw.served", unit: " s", atMost: 5,
		},
		{label: "The time until all 100,000 entrants are ranked", figure: "draw.placed", unit: " s", atMost: 20},
		{
			label:  "The time until a browser has checked a draw with 100,000 lots, and shows a lot's place",
			figure: "draw-check.seconds", unit: " s", atMost: 10,
		},
		{label: "The longest time for which that page does not react", figure: "draw-check.pause", unit: " ms"},
		{
			label:  drawDelayLabel,
			figure: "draw.slowest", unit: " ms",
		},
		{
			label:  "The time until the winners have their units, in a draw with 1,000,000 entrants",
			figure: "great-draw.served", unit: " s", base: "draw.served", atMost: 12,
		},
		{
			label:  "The time until all 1,000,000 entrants are ranked",
			figure: "great-draw.placed", unit: " s", base: "draw.placed", atMost: 12,
		},
		{
			label:  "The same time, compared with the previous release",
			figure: "great-draw.placed", unit: " s", base: "release-great-draw.placed", atMost: 0.5,
		},
		{
			label:  drawDelayLabel,
			figure: "great-draw.slowest", unit: " ms",
		},
		{label: "The worker's peak memory", figure: "great-draw.mb", unit: " MB", atMost: 500},
		{
			label: "The time from a stock increase until an order gets the new units, " +
				"with 1,000,000 orders on the waiting list",
			figure: "line.back2", unit: " s", atMost: 2,
		},
		{
			label: "The time from adding one unit until the last of 1,000,000 waiting orders gets that unit. " +
				"All the other orders need two units, so they are skipped",
			figure: "line.back1", unit: " s", atMost: 2,
		},
		{
			label:  "A worker's CPU use while 1,000,000 orders wait and no units are free",
			figure: "line.worker", unit: "% of a core", atMost: 2,
		},
		{
			label:  "MySQL's CPU use while 1,000,000 orders wait and no units are free",
			figure: "line.mysql", unit: "% of a core", atMost: 2,
		},
		{label: "The time until Doorbuster has answered all buyers", figure: "drop.answered", unit: " s"},
		{
			label:  "The time until a simple comparison server that uses only MySQL has answered all buyers",
			figure: "drop-direct.answered", unit: " s", base: "drop.answered",
		},
		{
			label: "The time until a simple comparison server that uses Redis and a task queue " +
				"has answered all buyers",
			figure: "drop-textbook.answered", unit: " s", base: "drop.answered",
		},
		{
			label:  "The time until Doorbuster has written the last successful order to MySQL",
			figure: "drop.committed", unit: " s",
		},
		{
			label: "The time until a simple comparison server that uses only MySQL " +
				"has written the last successful order to MySQL",
			figure: "drop-direct.committed", unit: " s", base: "drop.committed",
		},
		{
			label: "The time until a simple comparison server that uses Redis and a task queue " +
				"has written the last successful order to MySQL",
			figure: "drop-textbook.committed", unit: " s", base: "drop.committed",
		},
		{
			label:  "The time until all buyers are answered, with CORS preflights and 10,000 connections",
			figure: "browsers.answered", unit: " s",
		},
		{
			label:  "The time that the previous release needs for the `browsers` scenario",
			figure: "release-browsers.answered", unit: " s", base: "browsers.answered", atLeast: 1.4,
		},
		{label: "The number of requests in one round trip to the gate", figure: "orders.script"},
		{label: "The number of orders in one receipt", figure: "orders.receipt"},
		{label: "The number of orders in one MySQL transaction", figure: "orders.batch"},
		{
			label:  "The time for one transaction that records orders, including the wait for the sale's lock",
			figure: "orders.lock", unit: " ms",
		},
		{
			label:  "The time to load the console's data for a sale with 1,000,000 orders and 5,000 items",
			figure: "million.console", unit: " ms", atMost: 1000,
		},
		{label: "The time for a search among 1,000,000 orders", figure: "million.search", unit: " ms", atMost: 1000},
		{
			label:  "The slowest page of the order list in a sale with 1,000,000 orders, with and without filters",
			figure: "million.list", unit: " ms", atMost: 200,
		},
		{
			label:  "With 20,000 closed sales and 100 live sales: orders with two limits by identity ÷ plain orders",
			figure: "marketplace.identities", atLeast: 0.7,
		},
		{label: "Orders with a limit across a series ÷ plain orders", figure: "marketplace.series", atLeast: 0.6},
		{label: "The slowest page of a list of sales", figure: "marketplace.list", unit: " ms", atMost: 50},
		{label: "A page of a buyer's orders in all sales", figure: "marketplace.buyer", unit: " ms", atMost: 50},
		{label: "The time to erase a buyer who has one order", figure: "marketplace.erasure", unit: " s", atMost: 1},
		{label: "Requests for the calendar ÷ requests for a sale's page", figure: "marketplace.calendar", atLeast: 0.5},
		{label: "Events read from the feed of all sales", figure: "marketplace.feed", unit: "/s", atLeast: 50_000},
		{label: "The time to audit 1,000,000 orders", figure: "million.audit", unit: " s"},
		{label: "The time to export 1,000,000 orders", figure: "million.export_seconds", unit: " s"},
		{label: "The extra memory that the export uses", figure: "million.export_mb", unit: " MB", atMost: 100},
		{label: "The time to rebuild a gate with 100,000 orders", figure: "rebuild.seconds", unit: " s", atMost: 5},
		{
			label:  "The time to rebuild a gate with 1,000,000 orders",
			figure: "million.rebuild", unit: " s", base: "rebuild.seconds", atMost: 12,
		},
		{
			label:  "The time to migrate a database in which the previous release has recorded 1,000,000 orders",
			figure: "upgrade.seconds", unit: " s", atMost: 60,
		},
		{label: "The time from the upgrade's start until the sale accepts orders", figure: "upgrade.open", unit: " s"},
		{label: "The worker's peak memory during the upgrade", figure: "upgrade.mb", unit: " MB", atMost: 300},
		{
			label:  "The door's peak memory during ten minutes of overload",
			figure: "overload.peak", unit: " MB", atMost: 300,
		},
		{
			label: "Memory growth in a ten-minute run: the door's memory in minutes 9 and 10, " +
				"divided by the door's memory in minutes 3 and 4",
			figure: "overload.growth", atMost: 1.1,
		},
	}
}

const drawDelayLabel = "The longest response time during a draw. " +
	"The test polls and pays for orders in the sale that has the draw. The test also places orders in a second sale"

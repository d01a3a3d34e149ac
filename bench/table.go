package main

func scenarios() []scenario {
	return []scenario{
		{"empty", empty},
		{"direct", committedBy("direct")},
		{"textbook", committedBy("textbook-door", "textbook-worker")},
		{"orders", hotOrders},
		{"lone", loneOrder},
	}
}

func longScenarios() []scenario {
	return []scenario{}
}

// line is one line of the report. If it has a base, its target is for the ratio.
type line struct {
	label, figure, unit string
	base                string
	least, most         float64
}

func lines() []line {
	return []line{
		{label: "Empty handler", figure: "empty.rate", unit: "/s"},
		{label: "Direct: orders committed", figure: "direct.rate", unit: "/s"},
		{label: "Textbook: orders committed", figure: "textbook.rate", unit: "/s", base: "direct.rate"},
		{label: "Orders committed on one hot item", figure: "orders.rate", unit: "/s", base: "direct.rate", least: 8},
		{label: "… the door's p99", figure: "orders.p99", unit: " ms", most: 100},
		{label: "A lone order, until recorded", figure: "lone.median", unit: " ms", most: 50},
	}
}

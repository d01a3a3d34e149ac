package main

func scenarios() []scenario {
	return []scenario{
		{"empty", empty},
		{"direct", committedBy("direct")},
		{"textbook", committedBy("textbook-door", "textbook-worker")},
		{"orders", hotOrders},
		{"lone", loneOrder},
		{"payments", payments},
		{"expiry", expiry},
	}
}

func longScenarios() []scenario {
	return []scenario{
		{"rebuild", rebuildSmall},
		{"million", million},
		{"overload", overload},
	}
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
		{label: "Payments on one sale", figure: "payments.rate", unit: "/s", base: "direct.rate", least: 4},
		{label: "100,000 expired orders back on sale", figure: "expiry.seconds", unit: " s", most: 15},
		{label: "… new orders meanwhile", figure: "expiry.flow", unit: "/s"},
		{label: "Exporting 1,000,000 orders", figure: "million.export_seconds", unit: " s"},
		{label: "… extra memory", figure: "million.export_mb", unit: " MB", most: 100},
		{label: "Rebuilding a gate of 100,000 orders", figure: "rebuild.seconds", unit: " s", most: 5},
		{label: "… of 1,000,000", figure: "million.rebuild", unit: " s", base: "rebuild.seconds", most: 12},
		{label: "The door's memory in ten minutes of overload, at most", figure: "overload.peak", unit: " MB", most: 300},
		{label: "… its last fifth against its second", figure: "overload.growth", most: 1.1},
	}
}

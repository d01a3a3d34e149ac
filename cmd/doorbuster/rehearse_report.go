package main

import (
	"fmt"
	"strings"

	"doorbuster/cmd/doorbuster/crowd"
	"doorbuster/internal/wire"
	"doorbuster/sale"
)

// rehearsalReport is the output of the command "rehearse".
type rehearsalReport struct {
	Buyers      int                `json:"buyers"`
	Ordered     int                `json:"ordered"`
	Refused     int                `json:"refused"`
	Retries     int                `json:"retries"`
	Confirmed   int64              `json:"confirmed"`
	Expired     int64              `json:"expired"`
	Failed      int64              `json:"failed"`
	Rate        float64            `json:"buyers_per_second"`
	Answered    float64            `json:"all_answered_seconds"`
	SoldOut     float64            `json:"sold_out_seconds,omitzero"`
	Recorded    float64            `json:"all_recorded_seconds"`
	LatenciesMS map[string]latency `json:"latency_ms"`
	Draw        *drawReport        `json:"draw,omitzero"`
	Audit       wire.Audit         `json:"audit"`
}

type latency struct {
	P50 float64 `json:"p50"`
	P90 float64 `json:"p90"`
	P99 float64 `json:"p99"`
	Max float64 `json:"max"`
}

// timedKinds returns the kinds of request whose latency is reported.
func timedKinds() []crowd.Kind { return []crowd.Kind{crowd.Ordering, crowd.Polling, crowd.Paying} }

// The summarize function builds the report. If the number of orders in the ledger differs from the number of orders
// that the door accepted, the report shows the audit as failed.
func summarize(result crowd.Result, totals wire.Totals, audit wire.Audit) rehearsalReport {
	accepted := len(result.Winners)
	if totals.Orders() != int64(accepted) {
		problem := fmt.Sprintf("%d orders were accepted, but %d were recorded", accepted, totals.Orders())
		audit.OK = false
		audit.Problems = append(audit.Problems, problem)
	}
	latencies := map[string]latency{}
	for _, kind := range timedKinds() {
		ms := func(share float64) float64 { return result.Latency(kind, share).Seconds() * 1000 }
		latencies[string(kind)] = latency{P50: ms(0.5), P90: ms(0.9), P99: ms(0.99), Max: ms(1)}
	}
	return rehearsalReport{
		Buyers:      result.Visits,
		Ordered:     accepted,
		Refused:     result.Count(crowd.Ordering, string(sale.SoldOut)),
		Retries:     result.Requests(crowd.Ordering) - result.Visits,
		Confirmed:   totals.Confirmed,
		Expired:     totals.Expired,
		Failed:      totals.Failed,
		Rate:        float64(result.Visits) / result.Answered.Seconds(),
		Answered:    result.Answered.Seconds(),
		SoldOut:     result.SoldOut.Seconds(),
		Recorded:    result.Recorded.Seconds(),
		LatenciesMS: latencies,
		Audit:       audit,
	}
}

func printRehearsal(r rehearsalReport) {
	soldOut := "not sold out"
	if r.Draw != nil {
		soldOut = "all buyers entered the draw"
	}
	if r.SoldOut > 0 {
		soldOut = fmt.Sprintf("sold out after %.2f s", r.SoldOut)
	}
	times := fmt.Sprintf("%s; all orders were recorded after %.2f s; all buyers had a response after %.2f s",
		soldOut, r.Recorded, r.Answered)
	rows := [][]string{
		{"Buyers", fmt.Sprintf("Total %d: %d ordered, %d refused by the door. Requests were retried %d times",
			r.Buyers, r.Ordered, r.Refused, r.Retries)},
		{"Orders", fmt.Sprintf("%d confirmed, %d expired, %d failed", r.Confirmed, r.Expired, r.Failed)},
		{"Throughput", fmt.Sprintf("%.0f buyers per second", r.Rate)},
		{"From the start", times},
	}
	if d := r.Draw; d != nil {
		const draw = "the draw had %d lots, and its result was verified; the winners had their units after %.2f s; " +
			"all buyers were ranked after %.2f s"
		rows = append(rows, []string{"Draw", fmt.Sprintf(draw, d.Lots, d.Served, d.Placed)})
	}
	for _, kind := range timedKinds() {
		l := r.LatenciesMS[string(kind)]
		percentiles := fmt.Sprintf("p50 %.0f ms, p90 %.0f ms, p99 %.0f ms, max %.0f ms", l.P50, l.P90, l.P99, l.Max)
		rows = append(rows, []string{"Latency, " + string(kind), percentiles})
	}
	audit := "ok"
	if !r.Audit.OK {
		audit = strings.Join(r.Audit.Problems, "; ")
	}
	rows = append(rows, []string{"Audit", audit})
	printTable(rows...)
}

package crowd

import "time"

// Report is what the visits of a load came to.
type Report struct {
	Visits  int
	Elapsed time.Duration
	// Outcomes counts each kind of request by its answer, as in
	// "order accepted" or "order sold_out".
	Outcomes  map[Outcome]int
	latencies map[Kind][]time.Duration
}

// Kind is what a request asks for.
type Kind string

// The kinds of request.
const (
	Ordering     Kind = "order"
	Polling      Kind = "poll"
	Paying       Kind = "payment"
	Browsing     Kind = "page"
	Preflighting Kind = "preflight"
)

// Outcome is a kind of request with one of its answers: a problem's code, or
// one of the constants below.
type Outcome struct {
	Kind   Kind
	Answer string
}

// The answers that are no problem document.
const (
	Accepted = "accepted" // 202
	OK       = "ok"       // 200 or 204
	NoAnswer = "no_answer"
)

// Count returns how many requests of the kind got the answer.
func (r Report) Count(kind Kind, answer string) int {
	return r.Outcomes[Outcome{Kind: kind, Answer: answer}]
}

// Requests returns how many requests of the kind were sent.
func (r Report) Requests(kind Kind) int { return len(r.latencies[kind]) }

// Latency returns the time within which that share of the kind was answered.
func (r Report) Latency(kind Kind, quantile float64) time.Duration {
	sorted := r.latencies[kind]
	if len(sorted) == 0 {
		return 0
	}
	return sorted[min(int(quantile*float64(len(sorted))), len(sorted)-1)]
}

func newReport() Report {
	return Report{Outcomes: map[Outcome]int{}, latencies: map[Kind][]time.Duration{}}
}

func (r *Report) add(other Report) {
	r.Visits += other.Visits
	for outcome, n := range other.Outcomes {
		r.Outcomes[outcome] += n
	}
	for kind, times := range other.latencies {
		r.latencies[kind] = append(r.latencies[kind], times...)
	}
}

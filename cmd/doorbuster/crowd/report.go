package crowd

import "time"

// Report contains the request counts and latencies of a finished [Load].
type Report struct {
	Visits  int
	Elapsed time.Duration
	// Outcomes counts the requests by their kind (such as "order") and their answer (such as "sold_out").
	Outcomes  map[Outcome]int
	latencies map[Kind][]time.Duration
}

// Kind is the type of a request, such as an order or a poll.
type Kind string

const (
	Ordering     Kind = "order"
	Polling      Kind = "poll"
	Paying       Kind = "payment"
	Browsing     Kind = "page"
	Preflighting Kind = "preflight"
)

// Outcome is a kind of request together with the door's answer. Answer is the error code from the door's response, or
// one of the constants Accepted, OK and NoAnswer.
type Outcome struct {
	Kind   Kind
	Answer string
}

// These are the values of [Outcome.Answer] for requests that got no error code from the door.
const (
	Accepted = "accepted" // HTTP status 202
	OK       = "ok"       // HTTP status 200 or 204
	NoAnswer = "no_answer"
)

// Count returns how many requests of the given kind got the given answer.
func (r Report) Count(kind Kind, answer string) int {
	return r.Outcomes[Outcome{Kind: kind, Answer: answer}]
}

// Requests returns how many requests of the given kind were sent.
func (r Report) Requests(kind Kind) int { return len(r.latencies[kind]) }

// Latency returns a quantile of the response times for one kind of request. For example, 0.99 gives the p99.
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

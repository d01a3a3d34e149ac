package shop

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"doorbuster/internal/wire"
	"doorbuster/shop/mail"
	"doorbuster/shop/payments"
	"doorbuster/shop/storage"
)

// heartbeatInterval is how often a shop notes in MySQL that it has read the door's events.
const heartbeatInterval = 5 * time.Second

// Health reports the state of the shop from its tables. So it works in any process, even while no shop is running.
type Health struct{ Tables storage.Tables }

// Describe sends no descriptors, because a metric that cannot be read is left out of the scrape.
func (Health) Describe(chan<- *prometheus.Desc) {}

// Collect reads the metrics from MySQL.
func (h Health) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	backlogs, err := h.Tables.Backlogs(ctx)
	if err != nil {
		return
	}
	for _, queue := range storage.Queues() {
		send := func(name, help string, value float64) {
			description := prometheus.NewDesc("doorbuster_shop_"+name, help, []string{"queue"}, nil)
			out <- prometheus.MustNewConstMetric(description, prometheus.GaugeValue, value, queue)
		}
		b := backlogs[queue]
		send(
			"waiting_jobs",
			"The shop's jobs, such as mails and refunds, that are waiting or being retried.",
			float64(b.Waiting),
		)
		send("oldest_job_seconds", "How long the oldest of the shop's waiting jobs has waited.", waitOf(b).Seconds())
		send("failed_jobs", "The jobs that the shop has given up in the last 24 hours.", float64(b.Failed))
	}
	if cursor, err := h.Tables.Cursor(ctx, storage.EventsCursor); err == nil && cursor.Started > 0 {
		const help = "The time since a shop process last read the door's events."
		description := prometheus.NewDesc("doorbuster_shop_silent_seconds", help, nil, nil)
		out <- prometheus.MustNewConstMetric(description, prometheus.GaugeValue, cursor.Started.Age().Seconds())
	}
}

func waitOf(b storage.Backlog) time.Duration {
	if b.Waiting == 0 {
		return 0
	}
	return b.Oldest.Age()
}

// Findings checks that a shop is running, and that its jobs succeed.
func (h Health) Findings(ctx context.Context) []wire.Finding {
	cursor, cursorErr := h.Tables.Cursor(ctx, storage.EventsCursor)
	backlogs, err := h.Tables.Backlogs(ctx)
	if err = cmp.Or(cursorErr, err); err == nil && cursor.Started.Age() > 6*heartbeatInterval {
		err = errors.New("no shop process has read the door's events in the last 30 seconds")
	}
	findings := []wire.Finding{finding("shop", "a shop process is running, and reaches the door", err,
		`Start "doorbuster shop", and read its log. Until then, no mails are sent and no payments are recorded.`)}
	for _, queue := range storage.Queues() {
		if b := backlogs[queue]; b.Problem != "" || waitOf(b) > time.Minute {
			findings = append(findings, wire.Finding{
				Check: "shop " + queue,
				Level: wire.Warning,
				Detail: fmt.Sprintf("%d waiting, the oldest for %v; %d given up in the last day; one error: %s",
					b.Waiting, waitOf(b).Round(time.Second), b.Failed, cmp.Or(b.Problem, "none")),
				Advice: "The admin listener's page /queues/ shows each job and its error.",
			})
		}
	}
	return findings
}

// CheckProviders checks the mail server and the Stripe key. It sends no mail, and changes nothing at Stripe.
func CheckProviders(ctx context.Context, server mail.Server, account payments.Account) []wire.Finding {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	var mailErr error
	var checking sync.WaitGroup
	checking.Go(func() { mailErr = server.Check(ctx) })
	stripe := finding("Stripe", "Stripe accepts the key", account.Check(ctx),
		"Check DOORBUSTER_STRIPE_KEY. Until Stripe accepts the key, nobody can pay.")
	if stripe.Level == wire.Fine && account.IsTestMode() {
		stripe.Level, stripe.Detail = wire.Warning, "Stripe accepts the key, which belongs to Stripe's test mode"
		stripe.Advice = "Use your live key for a real sale. With this key, anyone can pay with a test card."
	}
	checking.Wait()
	return []wire.Finding{stripe, finding("mail server", "the mail server accepts the login and the sender", mailErr,
		"Check DOORBUSTER_SMTP_URL and DOORBUSTER_MAIL_FROM. Until mail works, nobody can sign in.")}
}

func finding(check, detail string, err error, advice string) wire.Finding {
	if err != nil {
		return wire.Finding{Check: check, Level: wire.Failure, Detail: err.Error(), Advice: advice}
	}
	return wire.Finding{Check: check, Level: wire.Fine, Detail: detail}
}

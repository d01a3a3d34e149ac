// Package shop is Doorbuster's own shop: the pages, sign-in, mail and payments that a brand needs for a sale. Like any
// other shop's backend, it uses only the door's public API.
package shop

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/netip"
	"slices"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"

	"doorbuster/internal/client"
	"doorbuster/internal/periodic"
	"doorbuster/shop/door"
	"doorbuster/shop/holds"
	"doorbuster/shop/jobs"
	"doorbuster/shop/mail"
	"doorbuster/shop/notify"
	"doorbuster/shop/payments"
	"doorbuster/shop/signin"
	"doorbuster/shop/storage"
	"doorbuster/shop/theme"
	"doorbuster/shop/web"
)

// tokenLifetime is how long a buyer's token for the door is valid.
const tokenLifetime = 15 * time.Minute

// Config contains the dependencies and settings of a shop.
type Config struct {
	Tables storage.Tables
	// WorkerRedis is a second client, which only the asynq servers use.
	Redis, WorkerRedis redis.UniversalClient
	Installation       string
	Log                *slog.Logger

	Theme          *theme.Theme
	Secret         string
	TrustedProxies []netip.Prefix
	MailServer     mail.Server
	MailRate       float64
	Stripe         payments.Account

	// Browsers reach the door at PublicDoorURL, and the shop reaches it at DoorURL.
	PublicDoorURL, DoorURL string
	APIKey                 string
	Signer                 client.Signer
}

// Shop is a running shop. Any number of processes may run one.
type Shop struct {
	Handler http.Handler

	door    *door.Client
	runner  *jobs.Runner
	sender  *mail.Sender
	desk    *signin.Desk
	till    *payments.Till
	stop    context.CancelFunc
	running sync.WaitGroup
}

// Start starts the shop's background work. The caller must serve [Shop.Handler].
func Start(c Config) (*Shop, error) {
	// Each mail in progress has a turn under the rate limit, and a new mail must wait for all those turns. So there are
	// only as many as are needed if the mail server takes half a second for each.
	mailsAtOnce := min(max(2, int(c.MailRate/2)), 50)

	s := &Shop{door: door.New(c.DoorURL, c.APIKey)}
	s.runner = jobs.NewRunner(jobs.Config{
		Tables: c.Tables, Redis: c.Redis, WorkerRedis: c.WorkerRedis, Installation: c.Installation, Log: c.Log,
	})
	s.sender = mail.NewSender(c.MailServer, c.Theme, s.runner.NewPace("mail", c.MailRate), mailsAtOnce)
	s.desk = signin.New(signin.Config{
		Secret: c.Secret, MailRate: c.MailRate, Runner: s.runner, Door: s.door, Sender: s.sender, Theme: c.Theme,
	})
	s.till = payments.New(payments.Config{
		Account: c.Stripe, Runner: s.runner, Door: s.door, Theme: c.Theme, ShopURL: c.Theme.URL,
	})
	(&notify.Notifier{Runner: s.runner, Door: s.door, Sender: s.sender, Theme: c.Theme}).Handle()
	holds.Handle(s.runner, s.door)

	c.Signer.Lifetime, c.Signer.ShopOnly = tokenLifetime, true
	var err error
	s.Handler, err = web.New(web.Config{
		Theme: c.Theme, Door: s.door, Desk: s.desk, Till: s.till, Log: c.Log,
		DoorURL: c.PublicDoorURL, Signer: c.Signer, TrustedProxies: c.TrustedProxies,
	})
	if err != nil {
		return nil, err
	}

	ctx, stop := context.WithCancel(context.Background())
	s.stop = stop
	loops := slices.Concat(s.runner.PeriodicJobs(), s.till.PeriodicJobs(), []periodic.Job{
		{Interval: 500 * time.Millisecond, Run: s.followEvents, Warning: "the shop cannot read the door's events"},
		{Interval: time.Minute, Run: c.Tables.Tidy, Warning: "the shop cannot delete its old rows"},
	})
	for _, loop := range loops {
		s.running.Go(func() { loop.Repeat(ctx, c.Log) })
	}
	err = errors.Join(
		// Codes and winners share the first priority, so that neither can starve the other.
		s.runner.Serve(
			mailsAtOnce,
			map[string]int{storage.CodeMails: 50, storage.WinnerMails: 50, storage.OtherMails: 1},
		),
		s.runner.Serve(8, map[string]int{storage.Checkouts: 2, storage.Refunds: 1}),
		// These jobs have their own server, so that they do not wait while Stripe or the mail server is slow.
		s.runner.Serve(8, map[string]int{storage.Background: 1}),
	)
	if err != nil {
		s.StopJobs()
		return nil, fmt.Errorf("starting the shop's task queues: %w", err)
	}
	return s, nil
}

// StopJobs ends the background work. Other processes continue the unfinished jobs.
func (s *Shop) StopJobs() {
	s.stop()
	s.runner.Stop()
	s.running.Wait()
}

// Close closes the shop's connections. Call it after [Shop.StopJobs], and after the last request.
func (s *Shop) Close() {
	s.desk.Close()
	s.sender.Close()
	s.till.Close()
	s.door.Close()
}

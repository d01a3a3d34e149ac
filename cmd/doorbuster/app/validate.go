package app

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"doorbuster/sale"
	"doorbuster/store"
	"doorbuster/worker/webhook"
)

const (
	minSecretLength = 32
	secretHint      = "generate a secret with: openssl rand -hex 32"

	// maxDrain is the longest time for which the door may keep serving after SIGTERM. This time is 4 s shorter than
	// [StopTimeout], because the process needs 4 s to finish the work in progress.
	maxDrain = StopTimeout - 4*time.Second
)

func (c Config) check() error {
	if err := c.Stores.check(c.SQLite != nil); err != nil {
		return err
	}
	if err := c.ShopAddress.check(); err != nil {
		return err
	}
	if c.AdminListen != "" && c.AdminKey == "" && strings.TrimSpace(c.AdminKeys) == "" {
		return errors.New("DOORBUSTER_ADMIN_KEY is required when the admin listener is on; " + secretHint)
	}
	if c.Door == nil {
		return nil
	}
	return c.Door.check()
}

func (s Stores) check(embedded bool) error {
	switch {
	case s.MySQLDSN == "" && !embedded:
		return errors.New("DOORBUSTER_MYSQL_DSN is required")
	case s.RedisURL == "":
		return errors.New("DOORBUSTER_REDIS_URL is required")
	case s.RedisMode != store.Single && s.RedisMode != store.Sentinel && s.RedisMode != store.Cluster:
		return errors.New("DOORBUSTER_REDIS_MODE must be 'single', 'sentinel' or 'cluster'")
	}
	return nil
}

func (d *Door) check() error {
	hasAudienceOrClient := d.JWTAudience != "" || d.JWTClientID != ""
	switch {
	case d.Listen == "":
		return errors.New("DOORBUSTER_LISTEN must be a host and port, such as 127.0.0.1:8080")
	case d.JWKSURL != "" && !isWebURL(d.JWKSURL):
		return errors.New("DOORBUSTER_JWKS_URL must be an http or https URL")
	case d.JWKSURL != "" && (d.JWTIssuer == "" || !hasAudienceOrClient):
		return errors.New("DOORBUSTER_JWKS_URL needs two more settings: (1) DOORBUSTER_JWT_ISSUER, and " +
			"(2) DOORBUSTER_JWT_AUDIENCE or DOORBUSTER_JWT_CLIENT_ID; " +
			"without these settings, the door would accept tokens that were issued for other sites")
	case len(strings.Fields(d.JWTScope)) > 1:
		return errors.New("DOORBUSTER_JWT_SCOPE must be a single scope, without spaces")
	case d.BuyerRate < 0:
		return errors.New("DOORBUSTER_BUYER_RATE must not be negative")
	case d.MaxQueued < 1:
		return errors.New("DOORBUSTER_MAX_QUEUED must be at least 1")
	case d.Drain < 0 || d.Drain > maxDrain:
		return fmt.Errorf("DOORBUSTER_DRAIN must be between 0s and %v", maxDrain)
	}
	for _, origin := range d.origins() {
		isOrigin := isWebURL(origin) && strings.Count(origin, "/") == 2
		if origin != "*" && !isOrigin {
			return fmt.Errorf("DOORBUSTER_CORS_ORIGINS contains %q, which is not an origin; "+
				"write a scheme and a host without a path, such as https://shop.example", origin)
		}
	}
	return nil
}

// origins returns the CORS origins without surrounding spaces and trailing slashes. Browsers send the Origin header in
// this form.
func (d *Door) origins() (origins []string) {
	for _, origin := range d.CORSOrigins {
		origins = append(origins, strings.TrimRight(strings.TrimSpace(origin), "/"))
	}
	return origins
}

func isWebURL(text string) bool {
	u, err := url.Parse(text)
	return err == nil && u.Host != "" && (u.Scheme == "http" || u.Scheme == "https")
}

// webhook validates the webhook settings and returns a webhook sender. The sender is nil if no webhook is configured.
func (w *Worker) webhook() (*webhook.Sender, error) {
	switch {
	case w.WebhookURL == "" && w.WebhookSecret == "":
		return nil, nil
	case !isWebURL(w.WebhookURL):
		return nil, errors.New("DOORBUSTER_WEBHOOK_URL must be an http or https URL")
	}
	secrets := strings.Fields(w.WebhookSecret)
	isInvalid := func(secret string) bool {
		key, prefixed := strings.CutPrefix(secret, "whsec_")
		return !prefixed || len(key) < minSecretLength
	}
	sender, err := webhook.New(w.WebhookURL, secrets...)
	if err != nil || len(secrets) == 0 || slices.ContainsFunc(secrets, isInvalid) {
		return nil, fmt.Errorf("DOORBUSTER_WEBHOOK_SECRET must be whsec_ followed by at least %d characters "+
			"of base64; generate a secret with: echo whsec_$(openssl rand -base64 32)", minSecretLength)
	}
	sender.Types, err = sale.ParseEventTypes("DOORBUSTER_WEBHOOK_EVENTS", w.WebhookEvents)
	return sender, err
}

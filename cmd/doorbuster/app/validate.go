package app

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"doorbuster/store"
	"doorbuster/worker/webhook"
)

const (
	minSecretLength = 32
	secretHint      = "make one with: openssl rand -hex 32"

	// maxDrain leaves time for the work in hand within [StopTimeout].
	maxDrain = StopTimeout - 4*time.Second
)

func (c Config) check() error {
	if err := c.Stores.check(c.SQLite != nil); err != nil {
		return err
	}
	if c.AdminListen != "" && c.AdminKey == "" && strings.TrimSpace(c.AdminKeys) == "" {
		return errors.New("DOORBUSTER_ADMIN_KEY is required with the admin listener; " + secretHint)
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
		return errors.New("DOORBUSTER_REDIS_MODE must be single, sentinel or cluster")
	}
	return nil
}

func (d *Door) check() error {
	hasAudienceOrClient := d.JWTAudience != "" || d.JWTClientID != ""
	switch {
	case d.Listen == "":
		return errors.New("DOORBUSTER_LISTEN must be an address, such as 127.0.0.1:8080")
	case d.JWKSURL != "" && !isWebURL(d.JWKSURL):
		return errors.New("DOORBUSTER_JWKS_URL must be an http or https URL")
	case d.JWKSURL != "" && (d.JWTIssuer == "" || !hasAudienceOrClient):
		return errors.New("DOORBUSTER_JWKS_URL needs DOORBUSTER_JWT_ISSUER, and DOORBUSTER_JWT_AUDIENCE or " +
			"DOORBUSTER_JWT_CLIENT_ID, or it would admit the provider's tokens for any site")
	case len(strings.Fields(d.JWTScope)) > 1:
		return errors.New("DOORBUSTER_JWT_SCOPE must be one scope")
	case d.BuyerRate < 0:
		return errors.New("DOORBUSTER_BUYER_RATE must not be negative")
	case d.MaxQueued < 1:
		return errors.New("DOORBUSTER_MAX_QUEUED must be at least 1")
	case d.Drain < 0 || d.Drain > maxDrain:
		return fmt.Errorf("DOORBUSTER_DRAIN must be from 0s to %v", maxDrain)
	}
	for _, origin := range d.origins() {
		isOrigin := isWebURL(origin) && strings.Count(origin, "/") == 2
		if origin != "*" && !isOrigin {
			return fmt.Errorf("DOORBUSTER_CORS_ORIGINS has %q, which is no origin such as https://shop.example", origin)
		}
	}
	return nil
}

// origins returns the storefronts as a browser names them.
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

// webhook returns the sender, or nil if there is to be none.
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
		return nil, fmt.Errorf("DOORBUSTER_WEBHOOK_SECRET must be whsec_ and at least %d characters of base64; "+
			"make one with: echo whsec_$(openssl rand -base64 32)", minSecretLength)
	}
	return sender, nil
}

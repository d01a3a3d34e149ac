package app

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"
	"unicode/utf8"

	"doorbuster/store"
	"doorbuster/worker/webhook"
)

// Stores says where the data lives. The tags here and below are the command
// line's, and make each setting a flag and an environment variable.
type Stores struct {
	MySQLDSN  string          `name:"mysql-dsn" env:"DOORBUSTER_MYSQL_DSN" placeholder:"DSN" help:"Required: user:pass@tcp(host:3306)/db"`
	RedisURL  string          `env:"DOORBUSTER_REDIS_URL" placeholder:"URL" help:"Required: redis://host:6379/0, or rediss:// for TLS"`
	RedisMode store.RedisMode `env:"DOORBUSTER_REDIS_MODE" default:"single" help:"single, sentinel or cluster"`
}

// Door is the settings of the door's listener.
type Door struct {
	Listen string `env:"DOORBUSTER_LISTEN" default:"127.0.0.1:8080" help:"The door's address"`
	APIKey string `env:"DOORBUSTER_API_KEY" placeholder:"KEY" help:"The key of the shop's backend"`
	Tokens
	JWKSURL     string        `name:"jwks-url" env:"DOORBUSTER_JWKS_URL" placeholder:"URL" help:"An identity provider's keys, for its buyer tokens; needs the issuer and the audience"`
	BuyerRate   int           `env:"DOORBUSTER_BUYER_RATE" default:"20" help:"Requests a second for each token's buyer, with a burst of twice that; 0 is off"`
	CORSOrigins []string      `name:"cors-origins" env:"DOORBUSTER_CORS_ORIGINS" placeholder:"ORIGIN" help:"Storefronts that may call the door, with commas between them"`
	MaxQueued   int           `env:"DOORBUSTER_MAX_QUEUED" default:"100000" help:"Queued orders in one sale, past which the door answers busy"`
	Drain       time.Duration `env:"DOORBUSTER_DRAIN" default:"2s" help:"How long the door serves on after SIGTERM"`
}

// Tokens is the settings that those who make buyer tokens share with the door.
type Tokens struct {
	JWTSecret   string `env:"DOORBUSTER_JWT_SECRET" placeholder:"SECRET" help:"The secret of HS256 buyer tokens"`
	JWTIssuer   string `env:"DOORBUSTER_JWT_ISSUER" placeholder:"ISS" help:"The iss that buyer tokens must have"`
	JWTAudience string `env:"DOORBUSTER_JWT_AUDIENCE" placeholder:"AUD" help:"The aud that buyer tokens must have"`
	JWTScope    string `env:"DOORBUSTER_JWT_SCOPE" placeholder:"SCOPE" help:"A scope that buyer tokens must carry"`
}

// Admin is the settings of the admin listener, which is off without an address.
type Admin struct {
	AdminListen string `env:"DOORBUSTER_ADMIN_LISTEN" default:"${admin_listen}" help:"The admin listener's address; it is off without one"`
	AdminKey    string `env:"DOORBUSTER_ADMIN_KEY" placeholder:"KEY" help:"The operators' key; required with the admin listener"`
	ViewerKey   string `env:"DOORBUSTER_VIEWER_KEY" placeholder:"KEY" help:"A key that may only read, for Prometheus, support and finance"`
}

// Worker is the settings of the worker.
type Worker struct {
	WebhookURL    string `env:"DOORBUSTER_WEBHOOK_URL" placeholder:"URL" help:"Where events are sent"`
	WebhookSecret string `env:"DOORBUSTER_WEBHOOK_SECRET" placeholder:"SECRET" help:"Signs the webhooks: whsec_ and base64"`
}

// webhook returns the sender, or nil if there is to be none.
func (w *Worker) webhook() (*webhook.Sender, error) {
	switch {
	case w.WebhookURL == "" && w.WebhookSecret == "":
		return nil, nil
	case !isWebURL(w.WebhookURL):
		return nil, errors.New("DOORBUSTER_WEBHOOK_URL must be an http or https URL")
	}
	sender, err := webhook.New(w.WebhookURL, w.WebhookSecret)
	if err != nil || !strings.HasPrefix(w.WebhookSecret, "whsec_") || len(w.WebhookSecret) < len("whsec_")+shortestSecret {
		return nil, fmt.Errorf("DOORBUSTER_WEBHOOK_SECRET must be whsec_ and at least %d characters of base64; make one with: echo whsec_$(openssl rand -base64 32)", shortestSecret)
	}
	return sender, nil
}

func isWebURL(text string) bool {
	u, err := url.Parse(text)
	return err == nil && u.Host != "" && (u.Scheme == "http" || u.Scheme == "https")
}

const shortestSecret = 32

// maxDrain leaves time for the work in hand within [StopTimeout].
const maxDrain = 10 * time.Second

func (c Config) check() error {
	if err := c.Stores.check(c.SQLite != nil); err != nil {
		return err
	}
	if c.AdminListen != "" && c.AdminKey == "" {
		return errors.New("DOORBUSTER_ADMIN_KEY is required with the admin listener; make one with: openssl rand -hex 32")
	}
	secrets := []secret{{"DOORBUSTER_ADMIN_KEY", c.AdminKey}, {"DOORBUSTER_VIEWER_KEY", c.ViewerKey}}
	if c.Door != nil {
		secrets = append(secrets, secret{"DOORBUSTER_API_KEY", c.Door.APIKey}, secret{"DOORBUSTER_JWT_SECRET", c.Door.JWTSecret})
		return cmp.Or(checkSecrets(secrets), c.Door.check())
	}
	return checkSecrets(secrets)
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
	switch {
	case d.Listen == "":
		return errors.New("DOORBUSTER_LISTEN must be an address, such as 127.0.0.1:8080")
	case d.JWKSURL != "" && !isWebURL(d.JWKSURL):
		return errors.New("DOORBUSTER_JWKS_URL must be an http or https URL")
	case d.JWKSURL != "" && (d.JWTIssuer == "" || d.JWTAudience == ""):
		return errors.New("DOORBUSTER_JWKS_URL needs DOORBUSTER_JWT_ISSUER and DOORBUSTER_JWT_AUDIENCE, or it would admit the provider's tokens for any site")
	case len(strings.Fields(d.JWTScope)) > 1:
		return errors.New("DOORBUSTER_JWT_SCOPE must be one scope")
	case d.BuyerRate < 0:
		return errors.New("DOORBUSTER_BUYER_RATE must not be negative")
	case d.MaxQueued < 1:
		return errors.New("DOORBUSTER_MAX_QUEUED must be at least 1")
	case d.Drain < 0 || d.Drain > maxDrain:
		return fmt.Errorf("DOORBUSTER_DRAIN must be from 0s to %v", maxDrain)
	}
	for i, origin := range d.CORSOrigins {
		d.CORSOrigins[i] = strings.TrimRight(strings.TrimSpace(origin), "/")
		if origin = d.CORSOrigins[i]; origin != "*" && (!isWebURL(origin) || strings.Count(origin, "/") != 2) {
			return fmt.Errorf("DOORBUSTER_CORS_ORIGINS has %q, which is no origin such as https://shop.example", origin)
		}
	}
	return nil
}

type secret struct{ variable, value string }

// checkSecrets also refuses one secret in two roles, which would give the
// holder of either the rights of both.
func checkSecrets(secrets []secret) error {
	roles := map[string]string{}
	for _, s := range secrets {
		switch {
		case s.value == "":
			continue
		case utf8.RuneCountInString(s.value) < shortestSecret:
			return fmt.Errorf("%s must have at least %d characters; make one with: openssl rand -hex 32", s.variable, shortestSecret)
		case roles[s.value] != "":
			return fmt.Errorf("%s must differ from %s", s.variable, roles[s.value])
		}
		roles[s.value] = s.variable
	}
	return nil
}

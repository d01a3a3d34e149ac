package app

import (
	"time"

	"doorbuster/store"
)

// The tags in this file are the command line's, and make each setting a flag and an environment variable.
// A help text that is too long for its tag is in [HelpTexts].

// HelpTexts returns the texts that the tags name as ${…}.
func HelpTexts() map[string]string {
	return map[string]string{
		"mysql_dsn":    "Required: user:pass@tcp(host:3306)/db",
		"redis_url":    "Required: redis://host:6379/0, or rediss:// for TLS",
		"jwks_url":     "An identity provider's keys, for its tokens; needs the issuer, and the audience or client",
		"client_id":    "The client_id, or else azp, that buyer tokens must have",
		"buyer_rate":   "Requests a second for each token's buyer, with a burst of twice that; 0 is off",
		"cors_origins": "Storefronts that may call the door, with commas between them",
		"max_queued":   "Queued orders in one sale, past which the door answers busy",
		"admin_help":   "The admin listener's address; it is off without one",
		"admin_key":    "The operators' key; required with the admin listener",
		"viewer_key":   "A key that may only read, for Prometheus, support and finance",
		"webhook_key":  "Signs the webhooks: whsec_ and base64, or several with spaces between them",
	}
}

// Stores says where the data lives.
type Stores struct {
	MySQLDSN  string          `name:"mysql-dsn" env:"DOORBUSTER_MYSQL_DSN" placeholder:"DSN" help:"${mysql_dsn}"`
	RedisURL  string          `env:"DOORBUSTER_REDIS_URL" placeholder:"URL" help:"${redis_url}"`
	RedisMode store.RedisMode `env:"DOORBUSTER_REDIS_MODE" default:"single" help:"single, sentinel or cluster"`
}

// Door is the settings of the door's listener.
type Door struct {
	Listen     string `env:"DOORBUSTER_LISTEN" default:"127.0.0.1:8080" help:"The door's address"`
	APIKey     string `env:"DOORBUSTER_API_KEY" placeholder:"KEY" help:"The key of the shop's backend"`
	APIKeys    string `env:"DOORBUSTER_API_KEYS" placeholder:"NAME=KEY,…" help:"More of them, with names"`
	JWTSecrets string `env:"DOORBUSTER_JWT_SECRETS" placeholder:"NAME=SECRET,…" help:"More secrets of HS256 tokens"`
	Tokens
	Provider
	BuyerRate   int      `env:"DOORBUSTER_BUYER_RATE" default:"20" help:"${buyer_rate}"`
	CORSOrigins []string `name:"cors-origins" env:"DOORBUSTER_CORS_ORIGINS" placeholder:"ORIGIN" help:"${cors_origins}"`
	MaxQueued   int      `env:"DOORBUSTER_MAX_QUEUED" default:"100000" help:"${max_queued}"`

	Drain time.Duration `env:"DOORBUSTER_DRAIN" default:"2s" help:"How long the door serves on after SIGTERM"`
}

// Tokens is the settings that those who make buyer tokens share with the door.
type Tokens struct {
	JWTSecret   string `env:"DOORBUSTER_JWT_SECRET" placeholder:"SECRET" help:"The secret of HS256 buyer tokens"`
	JWTIssuer   string `env:"DOORBUSTER_JWT_ISSUER" placeholder:"ISS" help:"The iss that buyer tokens must have"`
	JWTAudience string `env:"DOORBUSTER_JWT_AUDIENCE" placeholder:"AUD" help:"The aud that buyer tokens must have"`
	JWTClientID string `env:"DOORBUSTER_JWT_CLIENT_ID" placeholder:"ID" help:"${client_id}"`
	JWTScope    string `env:"DOORBUSTER_JWT_SCOPE" placeholder:"SCOPE" help:"A scope that buyer tokens must carry"`
}

// Provider is the setting that the doctor shares with the door.
type Provider struct {
	JWKSURL string `name:"jwks-url" env:"DOORBUSTER_JWKS_URL" placeholder:"URL" help:"${jwks_url}"`
}

// Admin is the settings of the admin listener, which is off without an address.
type Admin struct {
	AdminListen string `env:"DOORBUSTER_ADMIN_LISTEN" default:"${admin_listen}" help:"${admin_help}"`
	AdminKey    string `env:"DOORBUSTER_ADMIN_KEY" placeholder:"KEY" help:"${admin_key}"`
	ViewerKey   string `env:"DOORBUSTER_VIEWER_KEY" placeholder:"KEY" help:"${viewer_key}"`
	AdminKeys   string `env:"DOORBUSTER_ADMIN_KEYS" placeholder:"NAME=KEY,…" help:"Admin keys, with names for the log"`
	ViewerKeys  string `env:"DOORBUSTER_VIEWER_KEYS" placeholder:"NAME=KEY,…" help:"More viewer keys"`
}

// Worker is the settings of the worker.
type Worker struct {
	WebhookURL    string `env:"DOORBUSTER_WEBHOOK_URL" placeholder:"URL" help:"Where events are sent"`
	WebhookSecret string `env:"DOORBUSTER_WEBHOOK_SECRET" placeholder:"SECRET" help:"${webhook_key}"`
}

package app

import (
	"time"

	"doorbuster/store"
)

// The struct tags in this file are for kong, the command-line parser. The tags make each setting available as a flag
// and as an environment variable.

// Stores contains the settings for connecting to MySQL and Redis.
//
//nolint:lll // A struct tag cannot be split across lines.
type Stores struct {
	MySQLDSN  string          `name:"mysql-dsn" env:"DOORBUSTER_MYSQL_DSN" placeholder:"DSN" help:"The MySQL database to use, written as user:pass@tcp(host:3306)/db. The service needs this setting to run"`
	RedisURL  string          `env:"DOORBUSTER_REDIS_URL" placeholder:"URL" help:"The Redis server to use, written as redis://host:6379/0. Use rediss:// for TLS. The service needs this setting to run"`
	RedisMode store.RedisMode `env:"DOORBUSTER_REDIS_MODE" default:"single" help:"How Redis is deployed: 'single', 'sentinel' or 'cluster'"`
}

// Identities contains the setting that the door and the admin listener need for limits by identity.
//
//nolint:lll // A struct tag cannot be split across lines.
type Identities struct {
	IdentitySecret string `env:"DOORBUSTER_IDENTITY_SECRET" placeholder:"SECRET" help:"The secret with which identities, such as phone numbers, are hashed. A sale with a limit by identity needs this secret. Give the same secret to all doors and admin listeners"`
}

// Door contains the settings of the door, which is the public HTTP server.
//
//nolint:lll // A struct tag cannot be split across lines.
type Door struct {
	Listen     string `env:"DOORBUSTER_LISTEN" default:"127.0.0.1:8080" help:"The host and port on which the door (the public HTTP server) listens"`
	APIKey     string `env:"DOORBUSTER_API_KEY" placeholder:"KEY" help:"The key with which your shop's backend calls the door"`
	APIKeys    string `env:"DOORBUSTER_API_KEYS" placeholder:"NAME=KEY,…" help:"A comma-separated list of named keys for your shop's backend. You can use this list together with --api-key, or alone"`
	JWTSecrets string `env:"DOORBUSTER_JWT_SECRETS" placeholder:"NAME=SECRET,…" help:"A comma-separated list of named secrets for HS256 buyer tokens. The door accepts a token that is signed with any of these secrets"`
	Tokens
	Provider
	BuyerRate   int      `env:"DOORBUSTER_BUYER_RATE" default:"20" help:"The rate limit for each buyer who uses a buyer token, in requests per second. A buyer may send a burst of twice the limit. 0 turns the limit off"`
	CORSOrigins []string `name:"cors-origins" env:"DOORBUSTER_CORS_ORIGINS" placeholder:"ORIGIN" help:"A comma-separated list of the storefront origins that may call the door from a browser, such as https://shop.example"`
	MaxQueued   int      `env:"DOORBUSTER_MAX_QUEUED" default:"100000" help:"The maximum number of queued orders in one sale. A queued order has been accepted by the door, but is not yet recorded in the ledger. Above this limit, the door refuses new orders with the error code 'busy'"`

	Drain time.Duration `env:"DOORBUSTER_DRAIN" default:"2s" help:"How long the door continues to answer requests after SIGTERM, so that load balancers have time to move traffic away. The maximum is 10s"`
}

// Tokens contains the settings for buyer tokens. The door uses these settings to check tokens. The commands "token" and
// "rehearse" use the same settings to create tokens.
//
//nolint:lll // A struct tag cannot be split across lines.
type Tokens struct {
	JWTSecret   string `env:"DOORBUSTER_JWT_SECRET" placeholder:"SECRET" help:"The secret with which HS256 buyer tokens (JWTs) are signed"`
	JWTIssuer   string `env:"DOORBUSTER_JWT_ISSUER" placeholder:"ISS" help:"The value that every buyer token must have in its 'iss' (issuer) claim"`
	JWTAudience string `env:"DOORBUSTER_JWT_AUDIENCE" placeholder:"AUD" help:"The value that every buyer token must have in its 'aud' (audience) claim"`
	JWTClientID string `env:"DOORBUSTER_JWT_CLIENT_ID" placeholder:"ID" help:"The value that every buyer token must have in its 'client_id' claim. If a token has no 'client_id', the door checks the token's 'azp' claim"`
	JWTScope    string `env:"DOORBUSTER_JWT_SCOPE" placeholder:"SCOPE" help:"A scope that every buyer token must list in its 'scope' or 'scp' claim"`
}

// Provider contains the setting for an identity provider. The door and the command "doctor" both use this setting.
//
//nolint:lll // A struct tag cannot be split across lines.
type Provider struct {
	JWKSURL string `name:"jwks-url" env:"DOORBUSTER_JWKS_URL" placeholder:"URL" help:"The URL of the public keys (JWKS) of an identity provider that issues buyer tokens. With this setting, the door also needs the JWT issuer, and either the JWT audience or the JWT client ID"`
}

// Admin contains the settings of the admin listener. The listener is off if AdminListen is empty.
//
//nolint:lll // A struct tag cannot be split across lines.
type Admin struct {
	AdminListen string `env:"DOORBUSTER_ADMIN_LISTEN" default:"${admin_listen}" help:"The host and port of the admin listener, which serves the console and the admin API. If this setting is empty, the admin listener is off"`
	AdminKey    string `env:"DOORBUSTER_ADMIN_KEY" placeholder:"KEY" help:"The key with which operators use the admin listener. If the listener is on, you must set this key or --admin-keys"`
	ViewerKey   string `env:"DOORBUSTER_VIEWER_KEY" placeholder:"KEY" help:"A read-only key for the admin listener, for example for Prometheus or for your support staff"`
	AdminKeys   string `env:"DOORBUSTER_ADMIN_KEYS" placeholder:"NAME=KEY,…" help:"A comma-separated list of named admin keys. A change that is made with one of these keys is logged under the key's name"`
	ViewerKeys  string `env:"DOORBUSTER_VIEWER_KEYS" placeholder:"NAME=KEY,…" help:"A comma-separated list of named read-only keys for the admin listener"`
	DoorURL     string `env:"DOORBUSTER_URL" placeholder:"URL" help:"The address at which buyers reach the door. The shop's pages use this address, and the console puts it into the lines that you copy to your site"`
	ShopAddress
}

// Worker contains the settings of the worker.
//
//nolint:lll // A struct tag cannot be split across lines.
type Worker struct {
	WebhookURL    string `env:"DOORBUSTER_WEBHOOK_URL" placeholder:"URL" help:"The URL to which the worker sends events about orders and payments. Set this URL together with --webhook-secret. Without these two settings, no webhooks are sent"`
	WebhookSecret string `env:"DOORBUSTER_WEBHOOK_SECRET" placeholder:"SECRET" help:"The secret with which the worker signs webhooks. The secret must be 'whsec_' followed by base64. To use several secrets, separate them with spaces"`
	WebhookEvents string `env:"DOORBUSTER_WEBHOOK_EVENTS" placeholder:"TYPES" help:"The types of events that the webhook sends, separated by commas, such as order.unpaid,sale.*. The default is order.*,payment.*"`
}

// ShopAddress contains the setting that tells every process that Doorbuster's own shop is in use.
//
//nolint:lll // A struct tag cannot be split across lines.
type ShopAddress struct {
	ShopURL string `env:"DOORBUSTER_SHOP_URL" placeholder:"URL" help:"The address at which buyers reach Doorbuster's own shop, such as https://drop.brand.example. With this setting, the command 'serve' also runs the shop, and doors accept requests from the shop's pages"`
}

// Shop contains the settings of Doorbuster's own shop.
//
//nolint:lll // A struct tag cannot be split across lines.
type Shop struct {
	ShopListen     string   `env:"DOORBUSTER_SHOP_LISTEN" default:"127.0.0.1:8082" help:"The host and port on which the shop listens"`
	ShopName       string   `env:"DOORBUSTER_SHOP_NAME" placeholder:"NAME" help:"The name on the shop's pages and mails"`
	ShopSecret     string   `env:"DOORBUSTER_SHOP_SECRET" placeholder:"SECRET" help:"The secret that protects the shop's sessions. If you change it, all buyers must sign in again"`
	ShopTheme      string   `env:"DOORBUSTER_SHOP_THEME" placeholder:"FOLDER" help:"A folder whose files replace the shop's built-in style sheet, logo, words, legal pages and mail templates"`
	ShopDoorURL    string   `env:"DOORBUSTER_SHOP_DOOR_URL" placeholder:"URL" help:"A private address at which the shop reaches the door. The default is the process's own door, or else DOORBUSTER_URL"`
	MailRate       float64  `env:"DOORBUSTER_MAIL_RATE" default:"10" help:"How many mails all shop processes together send in a second"`
	TrustedProxies []string `env:"DOORBUSTER_TRUSTED_PROXIES" default:"127.0.0.0/8,::1" placeholder:"NETWORK" help:"A comma-separated list of the networks of your proxies, such as 10.0.0.0/8. The shop believes the header X-Forwarded-For only from these networks. The default is this machine"`
	ShopProviders
}

// ShopProviders contains the settings for the mail server and Stripe. The shop and the command "doctor" use them.
//
//nolint:lll // A struct tag cannot be split across lines.
type ShopProviders struct {
	SMTPURL             string `name:"smtp-url" env:"DOORBUSTER_SMTP_URL" placeholder:"URL" help:"The shop's mail server, written as smtp://user:password@host:587 or smtps://user:password@host:465. The server must support TLS, unless it runs on this machine"`
	MailFrom            string `env:"DOORBUSTER_MAIL_FROM" placeholder:"ADDRESS" help:"The sender of the shop's mails, such as drop@brand.example"`
	StripeKey           string `env:"DOORBUSTER_STRIPE_KEY" placeholder:"KEY" help:"The secret key of your Stripe account"`
	StripeWebhookSecret string `env:"DOORBUSTER_STRIPE_WEBHOOK_SECRET" placeholder:"SECRET" help:"The signing secret of a Stripe webhook endpoint for the shop's path /stripe. The endpoint is optional, and makes confirming quicker"`
	StripeURL           string `env:"DOORBUSTER_STRIPE_URL" placeholder:"URL" help:"Another address for Stripe's API, for tests"`
}

// ShopLogin contains the settings with which the shop calls the door and signs buyers' tokens.
//
//nolint:lll // A struct tag cannot be split across lines.
type ShopLogin struct {
	APIKey string `env:"DOORBUSTER_API_KEY" placeholder:"KEY" help:"The key with which the shop calls the door"`
	Tokens
}

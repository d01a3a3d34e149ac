package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"strings"

	"doorbuster/internal/client"
	"doorbuster/internal/trust"
	"doorbuster/internal/wire"
	"doorbuster/sale"
	"doorbuster/shop"
	"doorbuster/shop/mail"
	"doorbuster/shop/payments"
	"doorbuster/shop/storage"
	"doorbuster/shop/theme"
)

// shopOrigin returns the shop's address in the form in which browsers send it in the header Origin.
func (s ShopAddress) shopOrigin() string {
	origin := strings.ToLower(strings.TrimRight(s.ShopURL, "/"))
	if strings.HasPrefix(origin, "https:") {
		return strings.TrimSuffix(origin, ":443")
	}
	return strings.TrimSuffix(origin, ":80")
}

func (s ShopAddress) check() error {
	u, err := url.Parse(s.shopOrigin())
	if s.ShopURL != "" && (err != nil || !isSafeURL(s.ShopURL) || u.Scheme+"://"+u.Host != s.shopOrigin()) {
		return errors.New("DOORBUSTER_SHOP_URL must be an https address without a path, such as " +
			"https://drop.brand.example; http is allowed only for localhost and 127.0.0.1")
	}
	return nil
}

// isSafeURL reports whether nobody on the network can read the requests to an address.
func isSafeURL(text string) bool {
	u, err := url.Parse(text)
	return err == nil && isWebURL(text) && (u.Scheme == "https" || trust.IsLoopback(u.Hostname()))
}

func (p ShopProviders) parse(name string) (mail.Server, payments.Account, error) {
	account := payments.Account{Key: p.StripeKey, WebhookSecret: p.StripeWebhookSecret, URL: p.StripeURL}
	server, err := mail.ParseServer(p.SMTPURL, p.MailFrom, name)
	if !strings.HasPrefix(p.StripeKey, "sk_") && !strings.HasPrefix(p.StripeKey, "rk_") {
		err = errors.Join(
			err,
			errors.New("DOORBUSTER_STRIPE_KEY must be a secret key of Stripe, which starts with sk_ or rk_"),
		)
	}
	if p.StripeWebhookSecret != "" && !strings.HasPrefix(p.StripeWebhookSecret, "whsec_") {
		err = errors.Join(err, errors.New("DOORBUSTER_STRIPE_WEBHOOK_SECRET must start with whsec_"))
	}
	if p.StripeURL != "" && !isSafeURL(p.StripeURL) {
		err = errors.Join(
			err,
			errors.New("DOORBUSTER_STRIPE_URL must be an https address, or an address of this machine"),
		)
	}
	return server, account, err
}

// shopConfig validates the shop's settings, and reads the theme. It reports all missing settings at once.
func (c Config) shopConfig() (config shop.Config, err error) {
	s, login := c.Shop, c.ShopLogin
	firstDoor, _, _ := strings.Cut(c.DoorURL, ",")
	config = shop.Config{
		Log:           c.Log,
		Secret:        s.ShopSecret,
		MailRate:      s.MailRate,
		PublicDoorURL: strings.TrimRight(firstDoor, "/"),
		DoorURL:       s.ShopDoorURL,
		APIKey:        login.APIKey,
		Signer:        login.Signer(),
	}
	var errs []error
	for _, setting := range []struct{ name, value string }{
		{"DOORBUSTER_SHOP_URL", c.ShopURL}, {"DOORBUSTER_SHOP_LISTEN", s.ShopListen},
		{"DOORBUSTER_SHOP_NAME", s.ShopName},
		{"DOORBUSTER_SHOP_SECRET", s.ShopSecret}, {"DOORBUSTER_API_KEY", login.APIKey},
		{"DOORBUSTER_JWT_SECRET", login.JWTSecret},
	} {
		if strings.TrimSpace(setting.value) == "" {
			errs = append(errs, errors.New("the shop needs "+setting.name))
		}
	}
	if !isSafeURL(firstDoor) {
		errs = append(
			errs,
			errors.New("the shop needs DOORBUSTER_URL, the https address at which buyers reach the door"),
		)
	}
	if s.ShopDoorURL != "" && !isWebURL(s.ShopDoorURL) {
		errs = append(errs, errors.New("DOORBUSTER_SHOP_DOOR_URL must be an http or https URL"))
	}
	if !(s.MailRate >= 0.1 && s.MailRate <= 10_000) {
		errs = append(errs, errors.New("DOORBUSTER_MAIL_RATE must be between 0.1 and 10000"))
	}
	config.TrustedProxies, err = parseNetworks(s.TrustedProxies)
	errs = append(errs, err, sale.CheckText("DOORBUSTER_SHOP_NAME", s.ShopName))
	config.MailServer, config.Stripe, err = s.parse(s.ShopName)
	errs = append(errs, err)
	config.Theme, err = theme.Load(s.ShopTheme, s.ShopName, c.shopOrigin())
	return config, errors.Join(append(errs, err)...)
}

// Signer returns a signer for tokens that a door with these settings accepts.
func (t Tokens) Signer() client.Signer {
	return client.Signer{
		Secret: t.JWTSecret, Issuer: t.JWTIssuer, Audience: t.JWTAudience, ClientID: t.JWTClientID, Scope: t.JWTScope,
	}
}

func parseNetworks(texts []string) (networks []netip.Prefix, err error) {
	for _, text := range texts {
		text = strings.TrimSpace(text)
		network, err := netip.ParsePrefix(text)
		if address, addressErr := netip.ParseAddr(text); addressErr == nil {
			network, err = address.Prefix(address.BitLen())
		}
		if err != nil {
			return nil, fmt.Errorf(
				"DOORBUSTER_TRUSTED_PROXIES contains %q, which is not a network such as 10.0.0.0/8",
				text,
			)
		}
		networks = append(networks, network)
	}
	return networks, nil
}

func (a *App) startShop(ctx context.Context) (err error) {
	if a.config.Shop == nil {
		return nil
	}
	migrate := func() error { return a.stores.MigrateExtra(ctx, storage.Migrations, storage.VersionTable) }
	if err := a.stores.waitFor(ctx, "MySQL", migrate); err != nil {
		return fmt.Errorf("creating the shop's tables: %w", err)
	}
	config := a.shopConfig
	config.Tables, config.Redis = storage.New(a.stores.ExtraPool()), a.stores.Redis
	config.Installation = a.stores.installation
	config.DoorURL = cmp.Or(config.DoorURL, a.DoorURL(), config.PublicDoorURL)
	if config.WorkerRedis, err = a.connectTaskRedis(); err != nil {
		return err
	}
	if a.shop, err = shop.Start(config); err == nil {
		a.shopServer.setHandler(a.shop.Handler)
	}
	return err
}

// ShopCheck returns the function that makes the doctor's findings about the shop, or nil if there is no shop. The mail
// server and Stripe can be checked only in a process that has their settings.
func (c *Connection) ShopCheck(address ShopAddress, providers ShopProviders) func(context.Context) []wire.Finding {
	if address.ShopURL == "" && !providers.areGiven() {
		return nil
	}
	return func(ctx context.Context) []wire.Finding {
		return append(providers.Check(ctx), shop.Health{Tables: storage.New(c.ExtraPool())}.Findings(ctx)...)
	}
}

func (p ShopProviders) areGiven() bool { return p.SMTPURL != "" || p.StripeKey != "" }

// Check checks the mail server and the Stripe key.
func (p ShopProviders) Check(ctx context.Context) []wire.Finding {
	const name = "mail and Stripe"
	server, account, err := p.parse("")
	switch {
	case !p.areGiven():
		const detail = `not checked, because only the shop has their settings; run "doorbuster doctor" beside the shop`
		return []wire.Finding{{Check: name, Level: wire.Fine, Detail: detail}}
	case err != nil:
		detail := strings.ReplaceAll(err.Error(), "\n", "; ")
		return []wire.Finding{{Check: name, Level: wire.Failure, Detail: detail, Advice: "Correct these settings."}}
	}
	return shop.CheckProviders(ctx, server, account)
}

package shop_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"doorbuster/cmd/doorbuster/app"
	"doorbuster/internal/wire"
	"doorbuster/shop/storage"
	"doorbuster/shop/theme"
	"doorbuster/test/rig"
	"doorbuster/test/servers"
)

func writeTheme(t *testing.T, files map[string]string) string {
	dir := t.TempDir()
	for name, content := range files {
		rig.Check(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		rig.Check(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	return dir
}

func TestThePagesShowOnlyPublicSalesAndKeepTextAsText(t *testing.T) {
	f := start(t)
	f.Open(5, rig.InShop, func(s *wire.NewSale) { s.Title, s.Description = "<script>x</script>", "<img src=x>" })
	f.Open(5, rig.Named("elsewhere"), func(s *wire.NewSale) { s.Title = "Secret" })
	f.Open(5, rig.InShop, rig.Named("hidden"), func(s *wire.NewSale) {
		s.Title, s.Hidden, s.StartsAt = "Secret", true, wire.Time(time.Now().Add(time.Minute))
	})
	v := f.visitor("")
	for path, status := range map[string]int{
		"/": 200, "/s/kicks": 200, "/legal/privacy": 200,
		"/s/hidden": 404, "/s/elsewhere": 404, "/s/NO": 404, "/theme/words.yml": 404,
	} {
		page := v.get(path)
		rig.Equal(t, "the status of "+path, page.Status, status)
		rig.Contains(t, page.Header.Get("Content-Security-Policy"), "default-src 'self' "+f.DirectURL+";")
		for _, leak := range []string{"Secret", "<script>x", "<img src=x"} {
			rig.Equal(t, path+" contains "+leak, strings.Contains(page.Body, leak), false)
		}
	}
	rig.Contains(t, v.get("/").Body, "&lt;script&gt;x", "€100.00", `href="/s/kicks"`)
	rig.Contains(t, v.get("/s/kicks").Body, "We ship to Germany, Austria for €4.95.")
	f.Admin.Get("/v1/sales/kicks").Has(`{"shop_page": "` + f.url + `/s/kicks"}`)
}

func TestAThemeReplacesTheLookTheWordsAndTheLegalPages(t *testing.T) {
	folder := writeTheme(t, map[string]string{
		"words.yml": "\ufefflanguage: de\r\nHome_Title: Im Angebot\r\n" +
			"mail_code_heading: Dein Code\r\nkit:\r\n  buy: Kaufen\r\n",
		"custom.css": ":root { --accent: red }", "Logo.png": "picture", "assets/fonts/a.woff2": "font", ".DS_Store": "",
		"legal/agb.html": "<h1>AGB &amp; mehr</h1><p>Text", "legal/privacy.html": "",
		"mail.txt": "{{.Heading}}: {{.Code}}",
	})
	f := start(t, func(c *app.Config) { c.Shop.ShopTheme = folder })
	f.Open(5, rig.InShop)
	v := f.signIn("ann@example.com")
	home := v.get("/").Body
	rig.Contains(
		t,
		home,
		`lang="de"`,
		"Im Angebot",
		"100,00",
		"/theme/logo.png",
		`<a href="/legal/agb">AGB &amp; mehr</a>`,
	)
	rig.Equal(t, "the removed page", v.get("/legal/privacy").Status, http.StatusNotFound)
	rig.Contains(t, v.get("/s/kicks").Body, "Kaufen", "Deutschland")
	rig.Contains(t, v.get("/theme/custom.css").Body+v.get("/theme/assets/fonts/a.woff2").Body, "red }font")
	f.awaitMail(v.Address, "Dein Code: ")
}

func TestAMistakeInAThemeNamesTheFileAndTheCause(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ file, content, cause string }{
		{"styles.css", "", "a theme can contain only"},
		{"words.yml", "home_titel: x", `"home_titel"`},
		{"words.yml", "time_zone: Mars", "time_zone"},
		{"words.yml", "home_title: a: b", "write each line as"},
		{"words.yml", "home_title: K\xf6ln", "UTF-8"},
		{"legal/terms.html", "<p>Terms", "heading"},
		{"mail.html", "{{.Unknown}}", "Unknown"},
	} {
		_, err := theme.Load(writeTheme(t, map[string]string{c.file: c.content}), "", "")
		rig.Contains(t, fmt.Sprint(err), "DOORBUSTER_SHOP_THEME", c.file, c.cause)
	}
}

func TestTheDoctorChecksTheMailServerAndTheStripeKey(t *testing.T) {
	f := start(t)
	var checkup wire.Checkup
	rig.Eventually(t, "the shop has read events", func() bool {
		return f.Count(`SELECT started_ms FROM shop_cursors WHERE name = 'events'`) > 0
	})
	checkup = rig.Decode[wire.Checkup](f.Admin.Get("/v1/doctor"))
	rig.Equal(t, "the shop", rig.Finding(t, checkup, "shop").Level, wire.Fine)
	rig.Equal(t, "the mail server", rig.Finding(t, checkup, "mail server").Level, wire.Fine)
	rig.Contains(t, rig.Finding(t, checkup, "Stripe").Detail, "test mode")

	wrong := app.ShopProviders{
		SMTPURL: "smtp://user:secret@" + servers.FreeAddress(), MailFrom: "a@example.com",
		StripeKey: "sk_test_wrong", StripeURL: f.StripeURL,
	}
	checkup.Findings = wrong.Check(t.Context())
	rig.Contains(t, rig.Finding(t, checkup, "mail server").Detail, "connection refused")
	rig.Equal(t, "Stripe", rig.Finding(t, checkup, "Stripe").Level, wire.Failure)
	rig.Equal(t, "mails", len(f.Inbox.Mails()), 0)
}

func TestAllWrongSettingsAreNamedAtOnceWithoutTheirSecrets(t *testing.T) {
	t.Parallel()
	config := app.Config{
		Stores: app.Stores{MySQLDSN: "unused", RedisURL: "unused", RedisMode: "single"},
		Shop: &app.Shop{
			TrustedProxies: []string{"proxy"},
			ShopProviders:  app.ShopProviders{SMTPURL: "smtp://user:hunter/2@host", StripeKey: "pk_hunter"},
		},
	}
	_, err := app.Start(t.Context(), config)
	rig.Contains(t, fmt.Sprint(err), "DOORBUSTER_SHOP_URL", "DOORBUSTER_SHOP_NAME", "DOORBUSTER_SHOP_SECRET",
		"DOORBUSTER_API_KEY", "DOORBUSTER_JWT_SECRET", "DOORBUSTER_URL", "DOORBUSTER_SMTP_URL", "DOORBUSTER_STRIPE_KEY",
		"DOORBUSTER_MAIL_RATE", "DOORBUSTER_TRUSTED_PROXIES")
	rig.Equal(t, "the error has a secret", strings.Contains(fmt.Sprint(err), "hunter"), false)
	for _, config.ShopURL = range []string{"http://drop.example", "https://drop.example/shop", "drop.example"} {
		_, err := app.Start(t.Context(), config)
		rig.Contains(t, fmt.Sprint(err), "DOORBUSTER_SHOP_URL must be an https address")
	}
}

func TestOldRowsAreDeletedAndAnExpiredSignInLosesItsAddress(t *testing.T) {
	f := start(t)
	f.paidOrder()
	f.signIn("bob@example.com").post("/sign-out")
	f.visitor("cat@example.com").askForCode("/")
	f.awaitIdle()
	tidy := func() { rig.Check(t, storage.New(f.DB).Tidy(t.Context())) }
	const rows = `SELECT (SELECT COUNT(*) FROM shop_sign_ins) + (SELECT COUNT(*) FROM shop_sign_outs) +
		(SELECT COUNT(*) FROM shop_guesses) + (SELECT COUNT(*) FROM shop_jobs WHERE state = 'done')`
	before := f.Count(rows)
	f.Exec(`UPDATE shop_sign_ins SET created_ms = created_ms - 31 * 60 * 1000`)
	tidy()
	rig.Equal(t, "the recent rows", f.Count(rows), before)
	rig.Equal(t, "the stored addresses", f.Count(`SELECT COUNT(*) FROM shop_sign_ins WHERE secrets <> ''`), 0)

	times := []string{"sign_ins SET created", "sign_outs SET expires", "guesses SET last", "checkouts SET at"}
	for _, column := range times {
		f.Exec(`UPDATE shop_` + column + `_ms = 1`)
	}
	f.Exec(`UPDATE shop_jobs SET due_ms = 1 WHERE state = 'done'`)
	tidy()
	rig.Equal(t, "the old rows", f.Count(rows), 0)
	rig.Equal(t, "the paid checkouts", f.Count(`SELECT COUNT(*) FROM shop_checkouts`), 1)
}

func TestEveryMetricOfTheShopThatTheAlertsAndDocsNameExists(t *testing.T) {
	f := start(t)
	f.Open(1, rig.InShop)
	for _, file := range []string{"deploy/prometheus/alerts.yml", "docs/monitoring.md"} {
		text := string(rig.Must(os.ReadFile("../" + file))(t))
		names := regexp.MustCompile(`doorbuster_shop_[a-z_]+`).FindAllString(text, -1)
		rig.Equal(t, file+" names metrics", len(names) > 2, true)
		for _, name := range names {
			rig.Eventually(t, name+" exists", func() bool {
				return strings.Contains(f.Admin.Get("/metrics").Body, "# TYPE "+name+" ")
			})
		}
	}
}

// Command shop is the least that a shop builds around Doorbuster: a storefront,
// a backend that takes a payment provider's notices, and a webhook receiver.
// docs/integrating.md says how to run it.
package main

import (
	"crypto/rand"
	"embed"
	"encoding/json"
	"log"
	"net/http"
	"os"
	"time"

	"github.com/golang-jwt/jwt/v5"
)

//go:embed index.html storefront.js
var storefront embed.FS

type settings struct {
	doorURL, apiKey, jwtSecret    string
	webhookSecret, providerSecret string
}

func main() {
	s := settings{
		doorURL:        os.Getenv("DOORBUSTER_URL"),
		apiKey:         os.Getenv("DOORBUSTER_API_KEY"),
		jwtSecret:      os.Getenv("DOORBUSTER_JWT_SECRET"),
		webhookSecret:  os.Getenv("DOORBUSTER_WEBHOOK_SECRET"),
		providerSecret: os.Getenv("PROVIDER_SECRET"),
	}
	handler, err := newShop(s, func(e event) { log.Println(e.Type, e.Order.ID) })
	if err != nil {
		log.Fatal(err)
	}
	server := &http.Server{Addr: "127.0.0.1:3000", Handler: handler, ReadTimeout: 10 * time.Second}
	log.Println("the storefront is at http://" + server.Addr)
	log.Fatal(server.ListenAndServe())
}

func newShop(s settings, handle func(event)) (http.Handler, error) {
	mux := http.NewServeMux()
	mux.Handle("GET /", http.FileServerFS(storefront))
	mux.HandleFunc("GET /session", s.session)
	mux.HandleFunc("POST /provider", s.takeNotice)
	if s.webhookSecret == "" {
		return mux, nil
	}
	receiver, err := newReceiver(s.webhookSecret, handle)
	if err != nil {
		return nil, err
	}
	mux.Handle("POST /webhook", receiver)
	return mux, nil
}

// session gives the storefront a buyer token. Here every visit is a new guest.
// A real shop names its signed-in customer, or limits would mean nothing.
func (s settings) session(w http.ResponseWriter, _ *http.Request) {
	claims := jwt.RegisteredClaims{
		Subject:   "guest-" + rand.Text(),
		ExpiresAt: jwt.NewNumericDate(time.Now().Add(time.Hour)),
	}
	token, err := jwt.NewWithClaims(jwt.SigningMethodHS256, claims).SignedString([]byte(s.jwtSecret))
	if err != nil {
		http.Error(w, "no session", http.StatusInternalServerError)
		return
	}
	w.Header().Set("Cache-Control", "no-store")
	session := map[string]string{"door": s.doorURL, "token": token}
	_ = json.NewEncoder(w).Encode(session) // it fails only when the browser has gone
}

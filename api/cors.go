package api

import (
	"net/http"

	"github.com/rs/cors"
)

// allowOrigins lets pages on these origins call the door. Only a request with an
// Origin takes the detour: no answer that depends on it may be stored, so the
// others need no Vary.
func allowOrigins(origins []string, next http.Handler) http.Handler {
	if len(origins) == 0 {
		return next // the library would take none for any
	}
	checked := cors.New(cors.Options{
		AllowedOrigins: origins,
		AllowedMethods: []string{http.MethodGet, http.MethodPost},
		AllowedHeaders: []string{"Authorization", "Content-Type", "Idempotency-Key", "If-None-Match", "Prefer"},
		ExposedHeaders: []string{"Location", "Retry-After", "Date"},
		MaxAge:         2 * 60 * 60,
	}).Handler(next)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header["Origin"] == nil {
			next.ServeHTTP(w, r)
		} else {
			checked.ServeHTTP(w, r)
		}
	})
}

package api

import (
	"net/http"

	"github.com/rs/cors"
)

// allowOrigins lets pages on these origins call the door. A request with no Origin
// skips the CORS library, and so gets no Vary header. It needs none, since no
// answer that depends on the origin may be stored.
func allowOrigins(origins []string, next http.Handler) http.Handler {
	if len(origins) == 0 {
		return next // to the library, an empty list allows every origin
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

package admin

import (
	"embed"
	"net/http"

	"doorbuster/api/rest"
)

//go:embed console
var console embed.FS

// routeConsole serves the static files of the web console. The console reads and changes data only through the admin
// API.
func (a *admin) routeConsole() {
	a.router.HandleFunc("GET /{$}", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", rest.ContentSecurityPolicy)
		http.ServeFileFS(w, r, console, "console/console.html")
	})
	a.router.HandleFunc("GET /console/{file}", http.FileServerFS(console).ServeHTTP)
}

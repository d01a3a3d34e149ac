package admin

import (
	"context"
	"net/http"

	"doorbuster/internal/timing"
)

// A download is a response that is read from MySQL and sent in several steps, such as an export. A download keeps some
// megabytes of data in memory while it waits for a slow client. So only a few downloads may run at once.
const (
	maxDownloads        = 6
	maxWaitingDownloads = 100
)

// The download method wraps the handler of a download, so that the limit maxDownloads applies to the handler.
func (a *admin) download(handler http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), timing.Request)
		defer cancel()
		if err := a.downloads.Enter(ctx); err != nil {
			a.router.Fail(w, err)
			return
		}
		defer a.downloads.Leave()
		handler(w, r)
	}
}

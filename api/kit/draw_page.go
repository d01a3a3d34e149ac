package kit

import (
	"embed"

	"doorbuster/api/rest"
)

//go:embed draws
var drawPage embed.FS

// routeDrawPage adds the page on which a buyer checks a draw. The page is the same for every sale, because its script
// reads the sale's slug from the URL.
func routeDrawPage(router *rest.Router) error {
	for _, file := range []struct{ path, name, mediaType string }{
		{"/draws/{sale}", "page.html", "text/html; charset=utf-8"},
		{"/kit/draws/page.js", "page.js", rest.JavaScript},
		{"/kit/draws/check.js", "check.js", rest.JavaScript},
	} {
		content, err := drawPage.ReadFile("draws/" + file.name)
		if err != nil {
			return err
		}
		served := publicFile(content, file.mediaType)
		served.Headers["Content-Security-Policy"] = rest.ContentSecurityPolicy
		router.HandleFile(file.path, served)
	}
	return nil
}

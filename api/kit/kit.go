// Package kit serves the storefront kit. The kit consists of a JavaScript client for the door, and a custom HTML
// element that shows a complete sale page to buyers.
package kit

import (
	"embed"
	"regexp"

	"doorbuster/api/rest"
)

//go:embed js
var sources embed.FS

// Route adds the routes for the module /kit/doorbuster.js and for the module's TypeScript types.
func Route(router *rest.Router) error {
	module, err := bundle("client.js", "facts.js", "order-polls.js", "purchase.js", "words.js", "dom.js", "styles.js",
		"tap-guard.js", "item-row.js", "item-picker.js", "order-card.js", "order-list.js", "draw-info.js", "element.js")
	if err != nil {
		return err
	}
	types, err := sources.ReadFile("js/doorbuster.d.ts")
	if err != nil {
		return err
	}
	router.HandleFile("/kit/doorbuster.js", publicFile(module, rest.JavaScript))
	router.HandleFile("/kit/doorbuster.d.ts", publicFile(types, "application/typescript; charset=utf-8"))
	return routeDrawPage(router)
}

// bundle joins the JavaScript files into one module, so that a browser loads the kit with one request. It removes the
// "import" statements, the comments that start a line, and the keyword "export" before each declaration. So the module
// exports only the names in the export list of element.js.
func bundle(names ...string) (module []byte, err error) {
	unneeded := regexp.MustCompile(`(?m)^(import .*| *//.*| */\*\*([^*]|\*[^/])*\*/)\n`)
	exports := regexp.MustCompile(`(?m)^export (class|const|function) `)
	for _, name := range names {
		source, err := sources.ReadFile("js/" + name)
		if err != nil {
			return nil, err
		}
		source = unneeded.ReplaceAll(source, nil)
		module = append(module, exports.ReplaceAll(source, []byte("$1 "))...)
	}
	return module, nil
}

func publicFile(content []byte, mediaType string) rest.File {
	return rest.File{
		MediaType:    mediaType,
		Content:      func() ([]byte, error) { return content, nil },
		Headers:      map[string]string{"Access-Control-Allow-Origin": "*"},
		CacheControl: "public, max-age=300",
	}
}

package rig

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"doorbuster/test/servers"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
)

// Browser is a tab in a real Chromium.
type Browser struct {
	Tab context.Context
	t   testing.TB
}

// NewBrowser starts a headless Chromium from PATH.
func NewBrowser(t testing.TB) Browser {
	t.Helper()
	NeedServers(t)
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Minute)
	program, stop := chromedp.NewExecAllocator(ctx, servers.ChromiumOptions()...)
	tab, closeTab := chromedp.NewContext(program)
	t.Cleanup(func() {
		closeTab()
		stop()
		cancel()
	})
	// The first call of chromedp.Do starts Chromium. Chromium keeps running until the context of that call ends.
	Check(t, chromedp.Do(tab))
	return Browser{Tab: tab, t: t}
}

// Run runs the actions in the tab, and stops the test if they fail or take more than 30 seconds.
func (b Browser) Run(actions ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.Tab, 30*time.Second)
	defer cancel()
	Check(b.t, chromedp.Do(ctx, actions...))
}

// Click waits for an element that matches the selector, and clicks the first match.
func (b Browser) Click(selector string) {
	b.t.Helper()
	b.Run(chromedp.Click(chromedp.CSS(selector)))
}

var screenshots = flag.String("screenshots", "", "save screenshots of the browser tests into this directory")

// Screenshot saves a picture of the page if the test runs with the flag -screenshots.
func (b Browser) Screenshot(name string) {
	b.t.Helper()
	if *screenshots != "" {
		picture := Must(chromedp.Run(b.Tab, chromedp.FullScreenshot(100)))(b.t)
		Check(b.t, os.WriteFile(filepath.Join(*screenshots, name+".png"), picture, 0o600))
	}
}

// CheckLayouts checks that the page fits several screens, and takes a screenshot of each. The screens cover phones,
// tablets and desktops, light and dark colours, and text of twice the usual size.
func (b Browser) CheckLayouts(name string) {
	b.t.Helper()
	var width, height int64
	Must(fmt.Sscan(b.Eval(`innerWidth + " " + innerHeight`), &width, &height))(b.t)
	use := func(width int64, colours, textSize string) {
		scheme := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: colours}}
		Must(chromedp.Call(b.Tab, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: scheme}))(b.t)
		b.Run(chromedp.EmulateViewport(width, height))
		b.Eval(`document.documentElement.style.fontSize = ` + JSON(textSize))
	}
	for _, screen := range []struct {
		width             int64
		colours, textSize string
	}{{390, "light", "100%"}, {820, "dark", "100%"}, {1280, "light", "100%"}, {391, "dark", "200%"}} {
		use(screen.width, screen.colours, screen.textSize)
		fits := b.Eval(`document.documentElement.scrollWidth <= innerWidth`)
		Equal(b.t, fmt.Sprint(name, " fits the screen ", screen), fits, "true")
		b.Screenshot(fmt.Sprint(name, "-", screen.width))
	}
	use(width, "light", "")
}

// Navigate opens a page, and waits until it has loaded.
func (b Browser) Navigate(address string) {
	b.t.Helper()
	b.Run(chromedp.Navigate(address))
}

// Tap clicks a point of the screen with the mouse.
func (b Browser) Tap(x, y int) {
	b.t.Helper()
	b.Run(chromedp.MouseClickXY(float64(x), float64(y)))
}

// RunBeforeEachPage makes the tab run a script before the scripts of every page that it opens.
func (b Browser) RunBeforeEachPage(script string) {
	b.t.Helper()
	source := page.AddScriptToEvaluateOnNewDocumentParams{Source: script}
	Must(chromedp.Call(b.Tab, page.AddScriptToEvaluateOnNewDocument, source))(b.t)
}

// NewTab opens another tab, which shares its cookies with this tab.
func (b Browser) NewTab() Browser {
	tab, closeTab := chromedp.NewContext(b.Tab)
	b.t.Cleanup(closeTab)
	Check(b.t, chromedp.Do(tab))
	return Browser{Tab: tab, t: b.t}
}

// Eval returns the value of a JavaScript expression, as text.
func (b Browser) Eval(expression string) string {
	b.t.Helper()
	return Must(chromedp.Run(b.Tab, chromedp.Evaluate[string](`String(`+expression+`)`)))(b.t)
}

// Text returns the visible text of the first matching element, or "" if no element matches.
func (b Browser) Text(selector string) string {
	b.t.Helper()
	return b.Eval(`document.querySelector(` + JSON(selector) + `)?.innerText ?? ""`)
}

// Await waits until an element shows the text.
func (b Browser) Await(selector, text string) {
	b.t.Helper()
	defer func() {
		if b.t.Failed() {
			b.t.Log("the page shows:", b.Text("body"))
		}
	}()
	Within(b.t, 30*time.Second, selector+" shows "+text, func() bool {
		return strings.Contains(b.Text(selector), text)
	})
}

package main

import (
	"context"
	"fmt"
	"strings"
	"time"

	"doorbuster/internal/client"
	"doorbuster/internal/wire"
	"doorbuster/sale"
	"doorbuster/test/servers"

	cdppage "github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
)

// enterAndDraw enters buyers into the first sale's draw, and waits until the draw is complete.
func (s *scenarioRun) enterAndDraw(entrants int) error {
	if _, err := s.commitOrders(countedLoad(s.door.DoorURL, entrants), drawEntry); err != nil {
		return err
	}
	if err := s.admin.DrawNow(s.ctx, slug(0)); err != nil {
		return err
	}
	_, err := s.admin.Await(s.ctx, slug(0), func(now wire.Sale) bool { return now.Draw.State == "drawn" })
	return err
}

// drawCheck opens the page that checks a draw of 100,000 lots in Chromium. It measures the time until the page shows a
// lot's place, and the longest time for which the page could not react to its user.
func drawCheck(s *scenarioRun) (figures, error) {
	if err := s.open(drawSale()); err != nil {
		return nil, err
	}
	if err := s.enterAndDraw(100_000); err != nil {
		return nil, err
	}
	entry := drawEntry(0)
	id := sale.NewOrderID(entry.Sale, entry.Buyer, entry.Key)
	o, err := client.Get[wire.History](s.ctx, s.admin, client.Path("orders", string(id)))
	if err != nil {
		return nil, err
	}

	ctx, cancel := context.WithTimeout(s.ctx, waitTimeout)
	defer cancel()
	program, stop := chromedp.NewExecAllocator(ctx, servers.ChromiumOptions()...)
	defer stop()
	tab, closeTab := chromedp.NewContext(program)
	defer closeTab()
	const watch = `let longestPause = 0, lastTick = performance.now(), doneAt = 0;
		setInterval(() => {
			longestPause = Math.max(longestPause, performance.now() - lastTick);
			lastTick = performance.now();
			if (/sound|could not/.test(document.querySelector("h2")?.textContent)) doneAt ||= lastTick;
		}, 10)`
	script := cdppage.AddScriptToEvaluateOnNewDocumentParams{Source: watch}
	if _, err := chromedp.Call(tab, cdppage.AddScriptToEvaluateOnNewDocument, script); err != nil {
		return nil, err
	}
	if err := chromedp.Do(tab, chromedp.Navigate(s.door.DoorURL+"/draws/"+slug(0)+"?lot="+o.Lot)); err != nil {
		return nil, err
	}
	type progress struct {
		DoneAt       float64 `json:"doneAt"`
		LongestPause float64 `json:"longestPause"`
		Text         string  `json:"text"`
	}
	var seen progress
	for seen.DoneAt == 0 {
		time.Sleep(200 * time.Millisecond)
		const read = `({doneAt, longestPause, text: document.body.innerText.replaceAll(",", "")})`
		if seen, err = chromedp.Run(tab, chromedp.Evaluate[progress](read)); err != nil {
			return nil, err
		}
	}
	if !strings.Contains(seen.Text, fmt.Sprintf("place %d of", o.Place)) {
		return nil, fmt.Errorf("the lot has place %d, but the page says: %s", o.Place, seen.Text)
	}
	return figures{"seconds": seen.DoneAt / 1000, "pause": seen.LongestPause}, nil
}

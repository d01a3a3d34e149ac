package shop_test

import (
	"cmp"
	"fmt"
	"html"
	"slices"
	"strings"
	"testing"
	"time"

	"doorbuster/internal/wire"
	"doorbuster/sale"
	"doorbuster/test/rig"
)

func (f *fixture) drawNow() {
	f.t.Helper()
	f.Change(rig.JSON(map[string]string{"draw_at": wire.Time(time.Now())})).Is("200")
	f.AwaitDraw()
}

func TestEveryoneInARaffleGetsEachTrueMailOnce(t *testing.T) {
	f := start(t)
	f.startProcess(f.Stores)
	const title = `<b>"Kicks"</b> & {place} Bcc: eve@example.com ` + "\u2028ü"
	f.Open(1, rig.DrawIn(30*time.Minute), rig.InShop, rig.Grace(0), func(s *wire.NewSale) { s.Title = title })
	var orders []wire.Order
	for _, address := range []string{"ann@example.com", "bob@example.com", "cat@example.com"} {
		orders = append(orders, f.Buy(address))
		entered := f.awaitMail(address, "You have entered the draw")
		rig.Contains(t, entered.Text, orders[len(orders)-1].Lot, title, "1 × Size 42: €100.00")
		rig.Contains(t, html.UnescapeString(entered.HTML), title)
		rig.Equal(t, "the title is markup", strings.Contains(entered.HTML, `<b>"`), false)
		rig.Equal(t, "the header Bcc", entered.Header.Get("Bcc"), "")
	}
	f.Act(f.Buy("not an address").ID, "cancel", "").Is("200")
	f.drawNow()
	for i, o := range orders {
		orders[i] = f.Poll(o.ID).Order()
	}
	slices.SortFunc(orders, func(a, b wire.Order) int { return cmp.Compare(a.Place, b.Place) })
	first, second, third := orders[0], orders[1], orders[2]
	won := f.awaitMail(first.Buyer, "You won")
	deadline := rig.Time(t, f.Poll(first.ID).Order().PayBy).Format("2 Jan 2006, 15:04 UTC")
	rig.Contains(t, won.Text, deadline, "/orders/"+string(first.ID), "Shipping: €4.95", "Total: €104.95")
	f.awaitMail(second.Buyer, "You were not drawn")
	f.awaitMail(third.Buyer, "You were not drawn")

	f.Act(first.ID, "cancel", "").Is("200")
	f.awaitMail(second.Buyer, "You won")
	f.Pay(second.ID, "cash").Is("200")
	f.awaitMail(second.Buyer, "Your order is confirmed")
	f.End()
	f.Await(third.ID, sale.Failed)
	f.awaitIdle()

	// A cursor with a wrong token looks like a cursor from before a restore.
	gone := sale.Cursor{Position: sale.Position{Seq: 1, Token: "AAAAAAAAAAAA"}}.Text("*")
	f.Exec(`UPDATE shop_cursors SET value = ? WHERE name = 'events'`, gone)
	rig.Eventually(t, "the shop reads the events again", func() bool {
		return f.Count(`SELECT COUNT(*) FROM shop_cursors WHERE value = ?`, gone) == 0
	})
	f.awaitIdle()
	const entered, win, loss = "You have entered the draw", "; You won! It is your turn to pay", "; You were not drawn"
	rig.Equal(t, "the first buyer's mails", f.subjects(first.Buyer), entered+win)
	rig.Equal(t, "the second buyer's mails", f.subjects(second.Buyer), entered+loss+win+"; Your order is confirmed")
	rig.Equal(t, "the third buyer's mails", f.subjects(third.Buyer), entered+loss)
}

func TestAWinnerKeepsTheUnitsWhileTheMailWaitsAndThenGetsAFullWindow(t *testing.T) {
	f := start(t)
	const window = 8
	f.MailDown.Store(true)
	f.Open(1, rig.DrawIn(30*time.Minute), rig.Window(window), rig.InShop)
	o := f.Buy("ann@example.com")
	f.drawNow()
	firstDeadline := rig.Time(t, f.Await(o.ID, sale.Unpaid).PayBy)
	rig.Eventually(t, "the first deadline is over", func() bool { return time.Since(firstDeadline) > 2*time.Second })
	f.MailDown.Store(false)

	won := f.awaitMail(o.Buyer, "You won")
	left := rig.Time(t, f.Poll(o.ID).Order().PayBy).Sub(won.At)
	rig.Equal(
		t,
		fmt.Sprint("the time to pay after the mail, ", left, ", is nearly a window"),
		left > window*time.Second*3/4,
		true,
	)
	f.awaitMail(o.Buyer, "Your time to pay ran out")
	f.awaitIdle()
	// The mail about entering the draw had stopped being true when the mail server came back.
	rig.Equal(t, "the mails", f.subjects(o.Buyer), "You won! It is your turn to pay; Your time to pay ran out")
}

func TestAWaitingListAndADirectOrderHaveTheirOwnMails(t *testing.T) {
	f := start(t)
	f.Open(1, rig.WaitingList, rig.Window(20), rig.InShop)
	ann, bob := f.Buy("ann@example.com"), f.Buy("bob@example.com")
	f.awaitMail(ann.Buyer, "It is your turn to pay")
	f.awaitMail(bob.Buyer, "You are on the waiting list")
	f.End()
	f.awaitMail(bob.Buyer, "Not this time")
}

func TestAJobWhoseProcessHasDiedRunsAgain(t *testing.T) {
	f := start(t)
	f.MailDown.Store(true)
	f.Open(1, rig.DrawIn(30*time.Minute), rig.InShop)
	f.Buy("ann@example.com")
	rig.Eventually(t, "the mail has failed", func() bool {
		return f.Count(`SELECT COUNT(*) FROM shop_jobs WHERE problem <> '' AND lease_ms = 0`) == 1
	})
	f.Stop()
	f.Exec(`UPDATE shop_jobs SET lease_ms = ?`, time.Now().UnixMilli())
	f.MailDown.Store(false)
	f.startProcess(f.Stores)
	f.awaitMail("ann@example.com", "You have entered")
}

func TestAMailAboutAnOrderIsGivenUpOnlyIfItsAddressIsWrong(t *testing.T) {
	f := start(t)
	f.MailOverQuota.Store(true)
	f.Open(2, rig.DrawIn(30*time.Minute), rig.InShop)
	f.Buy("ann@example.com")
	f.Buy("unknown@example.com")
	rig.Eventually(t, "both mails were refused", func() bool {
		return f.Count(`SELECT COUNT(*) FROM shop_jobs WHERE problem LIKE '%quota%' AND state = 'queued'`) == 2
	})
	f.MailOverQuota.Store(false)
	f.awaitMail("ann@example.com", "You have entered")
	f.awaitIdle()
	rig.Equal(t, "failed mails", f.Count(`SELECT COUNT(*) FROM shop_jobs WHERE state = 'failed'`), 1)
}

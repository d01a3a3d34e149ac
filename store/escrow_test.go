package store_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"doorbuster/sale"
	"doorbuster/store"
	"doorbuster/store/gate"
	"doorbuster/test/rig"
)

func cut(key string, units int64) sale.AdjustStock {
	return sale.AdjustStock{Key: key, StockChange: sale.StockChange{SKU: "shoe", Delta: -units}}
}

// decideInLedger runs one command in the ledger without updating the gate, and returns the command's refusal or nil.
func (f fixture) decideInLedger(command sale.Command) error {
	f.t.Helper()
	return rig.Must(f.WritableLedger().Commit(f.t.Context(), rig.Slug, []sale.Command{command}))(f.t).Results[0].Err
}

// escrowFor takes the escrow for a command, and then does not commit the command. This simulates a process that crashes
// or freezes.
func (f fixture) escrowFor(id string, command sale.Command) sale.WithEscrow {
	f.t.Helper()
	needed, ok := errors.AsType[*sale.EscrowNeededError](f.decideInLedger(command))
	if !ok {
		f.t.Fatalf("%+v needs no escrow", command)
	}
	answer := rig.Must(f.Gate().Escrow(f.t.Context(), rig.Slug, id, needed.Demand, 0))(f.t)
	rig.Equal(f.t, "the gate's refusal", answer.Refusal, nil)
	escrow := sale.Escrow{Demand: needed.Demand, Deadline: needed.Deadline, ID: id}
	return sale.WithEscrow{Command: command, Escrow: escrow}
}

func (f fixture) refusalOf(r sale.Request) sale.Code {
	return sale.CodeOf(f.Gate().Reserve(f.t.Context(), []sale.Request{r}, 10)[0].Err)
}

func TestTheGateEndsAnEscrowInTheStepThatAppliesItsCommand(t *testing.T) {
	f := newFixture(t, 5)
	command := f.escrowFor("e", cut("k", 4))
	rig.Equal(t, "available", f.view().Supply("shoe").Available, 1)
	rig.Must(f.Gate().Apply(t.Context(), rig.Slug, f.commitToLedger(command)...))(t)
	f.wantUnits(sale.Units{Stock: 1})
}

func TestTheEscrowsOfADeadProcessAreFreedOnceTheGateHasWhatItCommitted(t *testing.T) {
	f := newFixture(t, 5)
	frozen := f.escrowFor("never committed", cut("first", 2))
	f.commitToLedger(f.escrowFor("committed", cut("second", 3)))
	rig.Equal(t, "an order meanwhile", f.refusalOf(request("ann", "k")), sale.SoldOut)

	f.Start()
	rig.Within(t, 15*time.Second, "the units are on sale again", func() bool {
		available := f.view().Supply("shoe").Available
		if available > 2 {
			t.Fatalf("%d units are on sale, of a stock of 2", available)
		}
		return available == 2
	})
	_, needsAnother := errors.AsType[*sale.EscrowNeededError](f.decideInLedger(frozen))
	rig.Equal(t, "the ledger refuses the freed escrow", needsAnother, true)
}

func TestAnEscrowIsTakenOnlyAtAGateThatIsUpToDate(t *testing.T) {
	f := newFixture(t, 2)
	f.commitToLedger(sale.Record{Order: unreserved("ann", "k")})
	demand := sale.Demand{Kind: sale.ForStockCut, Items: map[string]int64{"shoe": 1}}
	_, err := f.Gate().Escrow(t.Context(), rig.Slug, "e", demand, 2)
	rig.Equal(t, "the gate's answer", err, gate.ErrBehind)

	f.reserve("buyer-", 1)
	_, err = f.Commands.Do(t.Context(), rig.Slug, cut("k", 1))
	rig.Equal(t, "the cut", sale.CodeOf(err), sale.StockInUse)
}

func TestAnEscrowCountsAgainstItsBuyersLimit(t *testing.T) {
	f := newFixture(t, 5, rig.Limit(2))
	o := f.reserve("ann", 1)[0]
	f.record([]sale.Order{o})
	f.escrowFor("e", sale.ChangeLines{ID: o.ID, Version: 2, Lines: sale.RequestedLines{{SKU: "shoe", Quantity: 2}}})
	rig.Equal(t, "the same buyer", f.refusalOf(request(o.Buyer, "another")), sale.LimitReached)
	rig.Equal(t, "another buyer", f.refusalOf(request("bob", "k")), "")
}

func TestStoppingNewOrdersStopsNoPollAndNoReplay(t *testing.T) {
	f := newFixture(t, 5, rig.WaitingList)
	o := f.reserve("ann", 1)[0]
	f.escrowFor("e", sale.Configure{WaitingList: new(false)})
	rig.Equal(t, "a new order", f.refusalOf(request("bob", "k")), sale.Busy)
	rig.Equal(t, "a replay", f.refusalOf(request(o.Buyer, "k")), "")
	rig.Equal(t, "a poll", rig.Must(f.Queries.Order(t.Context(), o.ID))(t).Status, sale.Queued)
}

func TestWithoutAGateTheLedgerRecordsTheReceiptsBeforeItDecidesAChange(t *testing.T) {
	f := newFixture(t, 3)
	o := f.reserve("ann", 1)[0]
	f.record([]sale.Order{o})
	f.writeReceipt("first", f.reserve("bob", 1)...)
	f.WipeRedis()
	change := func(units int64) sale.Code {
		lines := sale.RequestedLines{{SKU: "shoe", Quantity: units}}
		_, err := f.Commands.Do(t.Context(), rig.Slug, sale.ChangeLines{ID: o.ID, Version: 2, Lines: lines})
		return sale.CodeOf(err)
	}
	rig.Equal(t, "a change that needs the queued order's unit", change(3), sale.SoldOut)
	rig.Equal(t, "a change that fits", change(2), "")
}

func TestAChangeIsDecidedWhileRedisRefusesWrites(t *testing.T) {
	t.Parallel()
	redis := rig.PrivateRedis(t)
	f := fixtureOn(t, rig.StoresWith(t, redis.URL(), store.Single), 3)
	orders := f.reserve("ann", 2)
	rig.Check(t, redis.Client.ConfigSet(t.Context(), "min-replicas-to-write", "1").Err())
	f.record(orders) // Redis refuses writes, so the gate misses these journal entries

	lines := sale.RequestedLines{{SKU: "shoe", Quantity: 2}}
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
	defer cancel()
	changed := rig.Must(f.Commands.Do(ctx, rig.Slug, sale.ChangeLines{ID: orders[0].ID, Version: 2, Lines: lines}))(t)
	rig.Equal(t, "units", changed.Order.Lines[0].Quantity, 2)
}

// escrowHook is a Redis hook that calls its functions before and after each escrow request. Each function receives the
// number of the request, starting at 1.
type escrowHook struct {
	requests      int
	before, after func(n int)
}

func (*escrowHook) DialHook(next redis.DialHook) redis.DialHook { return next }

func (*escrowHook) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return next
}

func (h *escrowHook) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, cmd redis.Cmder) error {
		isEscrow := cmd.Name() == "evalsha" && slices.ContainsFunc(cmd.Args(), func(arg any) bool {
			return strings.HasPrefix(fmt.Sprintf("%s", arg), string(sale.ForNewStock)+"\t")
		})
		if !isEscrow {
			return next(ctx, cmd)
		}
		h.requests++
		h.before(h.requests)
		defer h.after(h.requests)
		return next(ctx, cmd)
	}
}

func TestACommandIsNeverSentAgainWithAnEscrowThatWasReleased(t *testing.T) {
	f := newFixture(t, 5)
	adjust := func(key string, units int64) { rig.Must(f.Commands.Do(t.Context(), rig.Slug, cut(key, -units)))(t) }
	const full = 500 // with this many escrows, the gate answers "busy" to further escrow requests
	hook := &escrowHook{
		before: func(n int) {
			if n == 2 {
				// The command under test lowers the stock to 2. Its first escrow covered the units to remove. But the
				// test then added a unit, so the command had to remove one more unit and released that escrow. The
				// command is about to ask for a larger escrow.
				//
				// Remove the added unit, so that the released escrow has the right size again. Then create the maximum
				// number of escrows, so that the gate answers "busy". The command must not reuse the released escrow.
				adjust("down", -1)
				for i := range full {
					stop := sale.Demand{Kind: sale.StopOrders}
					rig.Must(f.Gate().Escrow(t.Context(), rig.Slug, fmt.Sprint(i), stop, 0))(t)
				}
			}
		},
		after: func(n int) {
			switch n {
			case 1:
				// The command under test lowers the stock to 2, and has just put the units to remove into an escrow.
				// Add one unit to the stock. The command must then remove one more unit than its escrow contains.
				adjust("up", 1)
			case 2:
				for i := range full {
					rig.Check(t, f.Gate().Release(t.Context(), rig.Slug, fmt.Sprint(i)))
				}
			}
		},
	}
	f.escrowFor("loads the script", cut("k", 1))
	rig.Check(t, f.Gate().Release(t.Context(), rig.Slug, "loads the script"))
	operator := f.Connect()
	operator.Redis.AddHook(hook)
	toTwo := sale.SetStock{StockName: sale.StockName{SKU: "shoe"}, Stock: 2}
	rig.Must(operator.Store.Commands.Do(t.Context(), rig.Slug, toTwo))(t)
	rig.Equal(t, "the command took a new escrow after the busy answer", hook.requests > 2, true)
	f.wantUnits(sale.Units{Stock: 2})
}

package main

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"

	"doorbuster/cmd/doorbuster/crowd"
	"doorbuster/internal/client"
	"doorbuster/internal/wire"
	"doorbuster/sale"
	"doorbuster/test/servers"
)

// The marketplace scenario has a year of closed sales.
const (
	closedSales = 20_000
	liveSales   = 100
)

// marketplace measures the lists, the calendar, the feed and an erasure in a database with many sales. It also measures
// orders with limits there.
func marketplace(s *scenarioRun) (figures, error) {
	if err := s.fillYear(); err != nil {
		return nil, err
	}
	result := figures{}
	for _, measure := range []func(figures) error{s.timeSaleLists, s.timeCalendar, s.timeOrdersAndFeed, s.timeErasure} {
		if err := measure(result); err != nil {
			return nil, err
		}
	}
	return result, nil
}

// fillYear creates the live sales and the closed sales. Each closed sale has one order. Every hundredth of these orders
// belongs to the buyer "regular".
func (s *scenarioRun) fillYear() error {
	for i := range liveSales {
		live := definition(i, items(12, sale.MaxStock))
		live.Listed = true
		live.Limits = map[int][]wire.Limit{1: identityLimits(), 2: seriesLimit()}[i]
		if err := s.open(live); err != nil {
			return err
		}
	}
	var creating errgroup.Group
	creating.SetLimit(32)
	for i := liveSales; i < liveSales+closedSales; i++ {
		creating.Go(func() error { return s.runPastSale(i) })
	}
	if err := creating.Wait(); err != nil {
		return err
	}
	return s.await(`SELECT COUNT(*) FROM sales WHERE archived = 1`, closedSales)
}

func (s *scenarioRun) runPastSale(i int) error {
	past := definition(i, items(1, 1))
	past.PaymentWindow = 0
	past.Title = fmt.Sprint("The deal of the day, number ", i)
	past.Metadata = wire.TextsOf(map[string]string{"seller": fmt.Sprint("seller-", i%500)})
	if _, err := s.admin.CreateSale(s.ctx, past); err != nil {
		return err
	}
	order := wire.NewOrder{Buyer: new(fmt.Sprint("past-", i)), SKU: sku(0)}
	if i%100 == 0 {
		order.Buyer = new("regular")
	}
	request := client.Request{
		Method:         http.MethodPost,
		Path:           client.Path("sales", past.Slug, "orders"),
		IdempotencyKey: "k",
	}
	if _, err := client.Send[wire.Order](s.ctx, s.backend(), request, order); err != nil {
		return err
	}
	_, err := s.admin.ChangeSale(
		s.ctx,
		past.Slug,
		wire.SaleChange{EndsAt: new(wire.Time(time.Now().Add(-30 * time.Second)))},
	)
	return err
}

func (s *scenarioRun) backend() client.Client {
	return client.Client{URL: s.door.DoorURL, Key: servers.APIKey}
}

// download sends a GET request, reads the whole response, and returns the time that this took.
func (s *scenarioRun) download(server client.Client, path string) (time.Duration, error) {
	start := time.Now()
	response, err := server.Open(s.ctx, client.Request{Method: http.MethodGet, Path: path})
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	_, err = io.Copy(io.Discard, response.Body)
	return time.Since(start), err
}

// timeSaleLists times each list five times on both listeners. It reports the median of the slowest list.
func (s *scenarioRun) timeSaleLists(result figures) error {
	const page = "/v1/sales?limit=100&"
	for figure, paths := range map[string][]string{
		"list": {
			page, page + "state=open", page + "state=closed", page + "state=scheduled", page + "q=number+1234",
			page + "q=no+such+title", page + "metadata=seller:seller-7",
		},
		"buyer": {"/v1/orders?limit=100&buyer=regular", "/v1/orders?limit=100&buyer=past-101"},
	} {
		for _, path := range paths {
			for _, server := range []client.Client{s.backend(), s.admin} {
				var times []float64
				for range 5 {
					took, err := s.download(server, path)
					if err != nil {
						return err
					}
					times = append(times, millis(took))
				}
				result[figure] = max(result[figure], median(times))
			}
		}
	}
	return nil
}

func (s *scenarioRun) timeCalendar(result figures) error {
	var ratios []float64
	for range s.rounds {
		var rates [2]float64
		for i, path := range []string{"/v1/calendar", client.Path("sales", slug(0))} {
			r, err := s.timedLoad(s.door.DoorURL).Run(s.ctx, func(v *crowd.Visitor, _ int) error {
				return want(v.Get(path, ""), crowd.OK)
			})
			if err != nil {
				return err
			}
			rates[i] = rate(r.Visits, r.Elapsed)
		}
		ratios = append(ratios, rates[0]/rates[1])
	}
	result["calendar"] = median(ratios)
	return nil
}

// timeOrdersAndFeed sends orders to a sale without limits, a sale with two limits by identity and a sale in a series.
// It then reads the events of all those orders from the feed of all sales.
func (s *scenarioRun) timeOrdersAndFeed(result figures) error {
	var rates [3][]float64
	for round := range s.rounds {
		for i := range rates {
			run, err := s.commitOrders(s.timedLoad(s.door.DoorURL), func(n int) crowd.Order {
				o := hotOrder(round*10_000_000 + n)
				o.Sale = slug(i)
				if i == 1 {
					o = identified(o)
				}
				return o
			})
			if err != nil {
				return err
			}
			rates[i] = append(rates[i], run["rate"])
		}
	}
	result["identities"] = median(rates[1]) / median(rates[0])
	result["series"] = median(rates[2]) / median(rates[0])

	orders, err := s.count(recorded)
	start, after := time.Now(), ""
	for read := 0; read < orders && err == nil; {
		var page countedEvents
		page, err = client.Get[countedEvents](s.ctx, s.backend(), "/v1/events?limit=1000&after="+after)
		read, after = read+len(page.Events), page.Next
	}
	result["feed"] = rate(orders, time.Since(start))
	return err
}

// countedEvents is a page of events whose content is skipped.
type countedEvents struct {
	Events []struct{} `json:"events"`
	Next   string     `json:"next"`
}

func (s *scenarioRun) timeErasure(result figures) error {
	start := time.Now()
	erased, err := client.Call[wire.Erased](
		s.ctx,
		s.admin,
		client.Request{Method: http.MethodDelete, Path: "/v1/buyers/past-101"},
	)
	result["erasure"] = time.Since(start).Seconds()
	return cmp.Or(err, want(fmt.Sprint(erased.Orders), "1"))
}

func seriesLimit() []wire.Limit {
	return []wire.Limit{{By: sale.BuyerIdentity, Units: 2, Series: "january"}}
}

// Package memory_test checks that no client can make a listener use much memory. The tests measure the memory of their
// own process, so they do not run in parallel.
package memory_test

import (
	"bufio"
	"errors"
	"fmt"
	"net"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"doorbuster/internal/wire"
	"doorbuster/test/rig"
)

const megabyte = 1 << 20

func liveBytes() int64 {
	runtime.GC()
	runtime.GC() // the second collection empties the sync.Pools
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

// shrinkBuffers gives a socket the packet size of a real network, and a small buffer. On the loopback interface, the
// kernel would otherwise store a whole response, and the server's own memory would never grow.
func shrinkBuffers(_, _ string, socket syscall.RawConn) (err error) {
	controlErr := socket.Control(func(fd uintptr) {
		err = errors.Join(
			syscall.SetsockoptInt(int(fd), syscall.SOL_SOCKET, syscall.SO_RCVBUF, 4<<10),
			syscall.SetsockoptInt(int(fd), syscall.IPPROTO_TCP, syscall.TCP_MAXSEG, 1200),
		)
	})
	return errors.Join(controlErr, err)
}

// growthWhileStalled sends the same request on many connections, and reads only the first line of each response. It
// returns by how many bytes the heap has grown while these connections are open.
func growthWhileStalled(t *testing.T, caller rig.Caller, path string, connections int) int64 {
	t.Helper()
	dialer := net.Dialer{Control: shrinkBuffers}
	before := liveBytes()
	for range connections {
		c := rig.Must(dialer.DialContext(t.Context(), "tcp", strings.TrimPrefix(caller.URL, "http://")))(t)
		defer c.Close() //nolint:gocritic // all connections must stay open until the memory has been measured
		const request = "GET %s HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer %s\r\n\r\n"
		rig.Must(fmt.Fprintf(c, request, path, caller.Bearer))(t)
		rig.Contains(t, rig.Must(bufio.NewReaderSize(c, 16).ReadString('\n'))(t), "200 OK")
	}
	return liveBytes() - before
}

func manyItems(s *wire.NewSale) {
	for i := range 499 {
		text := fmt.Sprint(i, strings.Repeat(`"`, 250))
		s.Items = append(s.Items, wire.NewItem{SKU: text, Name: text, Stock: 1})
	}
}

func orderMany(shop *rig.Shop, orders int, body func(i int) string) {
	for first := 0; first < orders; first += 100 {
		rig.AtOnce(100, func(i int) rig.Reply {
			return shop.Backend.Order(rig.Slug, fmt.Sprint(first+i), body(first+i)).Is("202")
		})
	}
	shop.AwaitEmptyBacklog()
}

func withMetadata(int) string {
	return `{"buyer": "ann", "sku": "shoe", "metadata": {"address": "` + strings.Repeat("a", 1000) + `"}}`
}

func TestClientsThatDoNotReadUseLittleMemoryAtTheDoor(t *testing.T) {
	const connections, bytesEach = 100, 50_000
	check := func(caller rig.Caller, path string) {
		t.Helper()
		caller.Get(path).Is("200") // loads whatever is loaded only once
		if grown := growthWhileStalled(t, caller, path, connections); grown > connections*bytesEach {
			t.Errorf("%s: each connection uses %d bytes", path, grown/connections)
		}
	}
	shop := rig.NewShop(t)
	shop.Open(5000, manyItems)
	orderMany(shop, 1000, withMetadata)
	check(shop.Anyone, "/v1/sales/kicks")
	check(shop.Anyone, "/docs/swagger-ui-bundle.js")
	check(shop.Buyer("ann"), "/v1/sales/kicks/orders")
	shop.EndAndClose()
	check(shop.Buyer("ann"), "/v1/sales/kicks/orders")
	shop.Stop()

	shop = rig.NewShop(t)
	shop.Open(1, rig.DrawIn(30*time.Minute))
	orderMany(shop, 7000, func(i int) string { return fmt.Sprintf(`{"buyer": "%d", "sku": "shoe"}`, i) })
	shop.Change(rig.DrawNow).Is("200")
	shop.AwaitDraw()
	check(shop.Anyone, "/v1/sales/kicks/draw/list")
}

func TestLargePrivateResponsesShareOneBudget(t *testing.T) {
	shop := rig.NewShop(t)
	shop.Open(5000)
	orderMany(shop, 1000, withMetadata)
	routes := map[string]rig.Caller{
		"/v1/sales/kicks/events?limit=1000": shop.Backend,
		"/v1/orders?buyer=ann":              shop.Admin,
	}
	for path, caller := range routes {
		if grown := growthWhileStalled(t, caller, path, 100); grown > 50*megabyte {
			t.Errorf("%s: the stalled responses use %d MB", path, grown/megabyte)
		}
		caller.Get(path).Is("200")
	}
}

func TestStalledExportsUseLittleMemory(t *testing.T) {
	shop := rig.NewShop(t)
	var lines []string
	shop.Open(1, func(s *wire.NewSale) {
		s.MaxLines = new(int64(20))
		for i := range 20 {
			s.Items = append(s.Items, wire.NewItem{SKU: fmt.Sprint(i), Stock: 1000})
			lines = append(lines, fmt.Sprintf(`{"sku": "%d"}`, i))
		}
	})
	body := strings.Replace(withMetadata(0), `"sku": "shoe"`, `"lines": [`+strings.Join(lines, ",")+`]`, 1)
	orderMany(shop, 1000, func(int) string { return body })
	const path = "/v1/sales/kicks/lines.csv"
	if grown := growthWhileStalled(t, shop.Admin, path, 6); grown > 30*megabyte {
		t.Errorf("the stalled exports use %d MB", grown/megabyte)
	}
	shop.Admin.Get(path).Is("200")
}

func TestABodyWithTooManyValuesIsRefusedInLittleMemory(t *testing.T) {
	shop := rig.NewShop(t, rig.NoWorker)
	list := "[" + strings.Repeat("{},", 999) + "{}],"
	bodies := map[string]string{
		"items has too many entries":         `{"items": [` + strings.Repeat("{},", 1_300_000) + `{}]}`,
		"more than 200000 fields and values": `{"items": [` + strings.Repeat(list, 1300) + `{}]}`,
	}
	for cause, body := range bodies {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		shop.Admin.Do("POST /v1/sales", body).Is("invalid_request").Says(cause)
		runtime.ReadMemStats(&after)
		if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 50*megabyte {
			t.Errorf("%s: the request has allocated %d MB", cause, allocated/megabyte)
		}
	}
}

func TestTheLargestSaleIsAccepted(t *testing.T) {
	shop := rig.NewShop(t, rig.NoWorker)
	pools := []string{"a", "b", "c", "d", "e"}
	shop.Open(1, func(s *wire.NewSale) {
		s.Pools = wire.Each(pools, func(name string) wire.NewPool { return wire.NewPool{Name: name, Stock: 1} })
		for i := range 4999 {
			item := wire.NewItem{SKU: fmt.Sprint(i), Name: "n", Stock: 1, LimitPerBuyer: 1, Pools: pools}
			s.Items = append(s.Items, item)
		}
	})
	rig.Equal(t, "items", len(rig.Decode[wire.Sales](shop.Admin.Get("/v1/sales")).Sales[0].Items), 5000)
}

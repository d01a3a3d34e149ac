package sockets_test

import (
	"errors"
	"net"
	"os"
	"testing"
	"time"

	"doorbuster/internal/sockets"
	"doorbuster/test/rig"
)

type pair struct {
	client net.Conn
	server *sockets.Conn
}

func listen(t *testing.T, bound int) *sockets.Listener {
	t.Parallel()
	l := sockets.Limit(rig.Must(new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0"))(t), bound)
	t.Cleanup(func() {
		_ = l.Close()
		l.DropAll()
	})
	return l
}

func connect(t *testing.T, l *sockets.Listener) pair {
	client := rig.Must(new(net.Dialer).DialContext(t.Context(), "tcp", l.Addr().String()))(t)
	t.Cleanup(func() { _ = client.Close() })
	server, _ := rig.Must(l.Accept())(t).(*sockets.Conn)
	return pair{client: client, server: server}
}

func (p pair) isOpen() bool {
	_ = p.client.SetReadDeadline(time.Now().Add(200 * time.Millisecond))
	_, err := p.client.Read(make([]byte, 1))
	return errors.Is(err, os.ErrDeadlineExceeded)
}

func TestTheLongestIdleConnectionIsEvicted(t *testing.T) {
	l := listen(t, 3)
	busy, answered, silent := connect(t, l), connect(t, l), connect(t, l)
	busy.server.MarkBusy()
	answered.server.MarkIdle()

	newest := connect(t, l)
	rig.Same(t, "open", []bool{busy.isOpen(), answered.isOpen(), silent.isOpen()}, []bool{true, true, false})
	connect(t, l)
	rig.Same(t, "open", []bool{busy.isOpen(), answered.isOpen(), newest.isOpen()}, []bool{true, false, true})
}

func TestANewConnectionWaitsWhileAllConnectionsAreBusy(t *testing.T) {
	l := listen(t, 1)
	first := connect(t, l)
	first.server.MarkBusy()
	admitted := make(chan pair)
	go func() { admitted <- connect(t, l) }()
	rig.Eventually(t, "the listener is crowded", l.Full)
	time.Sleep(time.Second)
	rig.Equal(t, "the busy connection is open", first.isOpen(), true)
	rig.Equal(t, "the listener is still crowded", l.Full(), true)

	rig.Check(t, first.server.Close())
	rig.Equal(t, "the new connection is open", (<-admitted).isOpen(), true)
	rig.Equal(t, "the listener is crowded", l.Full(), false)
}

func TestTheBudgetDependsOnTheFileAndMemoryLimits(t *testing.T) {
	const gigabyte = 1_000_000_000
	few := sockets.Budget{Door: 512, Admin: 256, LongPolls: 427}
	rig.Equal(t, "with few files", sockets.BudgetFor(1024, gigabyte), few)
	rig.Equal(t, "with much memory", sockets.BudgetFor(65_536, 8*gigabyte).Door, 64_536)
	rig.Equal(t, "with many files", sockets.BudgetFor(1<<20, gigabyte).Door, 20_000)
}

package sockets

import (
	"net"

	"golang.org/x/sys/unix"
)

// maxUnsent is the number of bytes that the kernel may keep for a connection before the client is ready to receive
// them.
const maxUnsent = 16 << 10

// limitUnsent limits the kernel's memory for a client that does not read its response. Without the limit, the kernel
// keeps up to several megabytes for each connection, and that memory counts against the container's memory limit. The
// limit does not apply to data that is already on its way, so a fast client on a distant network stays fast.
func limitUnsent(connection net.Conn) {
	tcp, ok := connection.(*net.TCPConn)
	if !ok {
		return
	}
	// The connection also works without the limit, so errors are ignored.
	if raw, err := tcp.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) {
			_ = unix.SetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_NOTSENT_LOWAT, maxUnsent)
		})
	}
}

package servers

import "syscall"

// killWithParent makes Linux kill a child process when the test process dies.
func killWithParent() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }

package servers

import "syscall"

// killWithParent keeps a child from outliving a test that was killed.
func killWithParent() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }

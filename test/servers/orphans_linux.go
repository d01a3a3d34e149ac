package servers

import "syscall"

// endWithUs keeps a child from outliving a test that was killed.
func endWithUs() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }

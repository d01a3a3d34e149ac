//go:build !linux

package servers

import "syscall"

func endWithUs() *syscall.SysProcAttr { return nil }

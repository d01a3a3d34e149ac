// Package servers starts real programs such as MySQL, Redis and Doorbuster on loopback addresses, for the tests and the
// benchmark.
package servers

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"
)

// Process is a child process that can be killed and restarted.
type Process struct {
	Log string // the path of the file that receives the process's stdout and stderr

	program   string
	args, env []string
	command   *exec.Cmd
	exited    chan struct{}
	exit      error
}

// Start starts a program, and writes its output to a new file in dir.
func Start(dir string, env []string, program string, args ...string) (*Process, error) {
	log, err := os.CreateTemp(dir, filepath.Base(program)+"-*.log")
	if err != nil {
		return nil, err
	}
	if err := log.Close(); err != nil {
		return nil, err
	}
	p := &Process{Log: log.Name(), program: program, args: args, env: env}
	return p, p.Restart()
}

// Restart starts the program again after it has ended.
func (p *Process) Restart() error {
	log, err := os.OpenFile(p.Log, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	defer log.Close()
	command := exec.CommandContext(context.Background(), p.program, p.args...)
	command.Env = append(os.Environ(), p.env...)
	command.Stdout = log
	command.Stderr = log
	command.SysProcAttr = killWithParent()
	if err := command.Start(); err != nil {
		return err
	}
	p.command = command
	p.exited = make(chan struct{})
	go func() {
		p.exit = command.Wait()
		close(p.exited)
	}()
	return nil
}

func (p *Process) Pid() int { return p.command.Process.Pid }

// Signal sends a signal, unless the process has ended.
func (p *Process) Signal(s syscall.Signal) { _ = p.command.Process.Signal(s) }

// Kill sends SIGKILL, and waits until the process has exited.
func (p *Process) Kill() {
	p.Signal(syscall.SIGKILL)
	<-p.exited
}

// Wait waits until the process exits, and returns its exit error. After the timeout, it kills the process.
func (p *Process) Wait(timeout time.Duration) error {
	select {
	case <-p.exited:
		return p.exit
	case <-time.After(timeout):
		p.Kill()
		return fmt.Errorf("%s was still running after %v", p.program, timeout)
	}
}

// Stop sends SIGTERM. It returns an error unless the process exits with status 0 within 15 seconds.
func (p *Process) Stop() error {
	p.Signal(syscall.SIGTERM)
	return p.Wait(15 * time.Second)
}

// Output returns everything that the program has written to stdout and stderr.
func (p *Process) Output() string {
	output, err := os.ReadFile(p.Log)
	if err != nil {
		return err.Error()
	}
	return string(output)
}

// Await calls check repeatedly until check returns nil. It returns an error if the process exits first, or after two
// minutes.
func (p *Process) Await(ctx context.Context, check func() error) error {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	for {
		err := check()
		if err == nil {
			return nil
		}
		select {
		case <-time.After(20 * time.Millisecond):
			continue
		case <-p.exited:
		case <-ctx.Done():
			p.Kill()
		}
		return fmt.Errorf("%s did not become ready: %w\n%s", p.program, err, p.Output())
	}
}

// findProgram returns the path of a program. If the given environment variable is set, its value selects the program.
// Otherwise, findProgram searches PATH for each of the names in order, and returns the first match.
func findProgram(variable string, names ...string) (string, error) {
	if chosen := os.Getenv(variable); chosen != "" {
		return exec.LookPath(chosen)
	}
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("%s is not on PATH; make test installs it", names[0])
}

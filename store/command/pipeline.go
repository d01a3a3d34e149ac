package command

import (
	"context"
	"errors"

	"doorbuster/sale"
)

// Pipeline commits a series of batches for one sale. It commits each batch while the previous batch is still being
// applied to the gate.
type Pipeline struct {
	ctx    context.Context
	runner *Runner
	slug   string

	published <-chan struct{} // closed when the attempt to apply the previous batch to the gate has ended
	commitErr error
	refusal   error
}

func (r *Runner) NewPipeline(ctx context.Context, slug string) *Pipeline {
	return &Pipeline{ctx: ctx, runner: r, slug: slug}
}

// Commit commits one batch, and reports whether the transaction succeeded. If the ledger refuses a command, the other
// commands still run. [Pipeline.Wait] returns the errors.
func (p *Pipeline) Commit(commands []sale.Command) bool {
	outcomes, err := p.runner.commits.Do(p.ctx, p.slug, commands...)
	if err != nil {
		p.commitErr = err
		return false
	}
	p.awaitGate()
	p.published = outcomes[0].published
	for i := range outcomes {
		if outcomes[i].Err != nil {
			p.refusal = outcomes[i].Err
		}
	}
	return true
}

func (p *Pipeline) awaitGate() {
	if p.published != nil {
		<-p.published // applying a batch to the gate has a timeout, so this cannot block forever
	}
}

// Wait blocks until the last batch has been applied to the gate and the cache. It returns up to two errors, joined: the
// error of a failed transaction, and the error of the last command that the ledger refused.
func (p *Pipeline) Wait() error {
	p.awaitGate()
	return errors.Join(p.commitErr, p.refusal)
}

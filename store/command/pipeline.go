package command

import (
	"context"
	"errors"

	"doorbuster/sale"
)

// NewPipeline commits one batch after another, each while the gate is told of the one before.
type Pipeline struct {
	ctx    context.Context
	runner *Runner
	slug   string

	published <-chan struct{} // of the last batch
	commitErr error
	refusal   error
}

func (r *Runner) NewPipeline(ctx context.Context, slug string) *Pipeline {
	return &Pipeline{ctx: ctx, runner: r, slug: slug}
}

// Commit reports whether the batch was committed. A refusal of one command does not stop the others.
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
		<-p.published // which has a deadline
	}
}

func (p *Pipeline) Wait() error {
	p.awaitGate()
	return errors.Join(p.commitErr, p.refusal)
}

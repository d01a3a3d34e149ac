package main

import (
	"context"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"doorbuster/cmd/doorbuster/crowd"
)

// newProgressBar returns a progress bar that is visible only if stderr is a terminal. If total is -1, a spinner is
// shown instead of a bar.
func newProgressBar(total int64, what string, options ...progressbar.Option) *progressbar.ProgressBar {
	visible := term.IsTerminal(int(os.Stderr.Fd()))
	if !visible {
		return progressbar.DefaultSilent(total)
	}
	options = append(options,
		progressbar.OptionSetDescription(what),
		progressbar.OptionSetWriter(os.Stderr),
		progressbar.OptionThrottle(50*time.Millisecond),
		progressbar.OptionClearOnFinish(),
	)
	return progressbar.NewOptions64(total, options...)
}

// startSpinner shows a spinner with the given label until the returned function is called.
func startSpinner(what string) (done func()) {
	bar := newProgressBar(-1, what, progressbar.OptionSetSpinnerChangeInterval(100*time.Millisecond))
	return func() { _ = bar.Finish() }
}

// sendCrowd runs the simulated buyers, and shows a progress bar meanwhile.
func sendCrowd(ctx context.Context, drop crowd.Drop) (crowd.Result, error) {
	bar := newProgressBar(int64(drop.Visits), "buyers", progressbar.OptionShowCount())
	defer bar.Finish()
	drop.Progress = func() { _ = bar.Add(1) }
	return drop.Run(ctx)
}

// Command bench measures Doorbuster's performance. The command starts its own MySQL and Redis servers. For comparison,
// it also measures four simple reference servers and Doorbuster's previous release. docs/performance.md describes the
// method.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/signal"
	"regexp"
	"slices"
	"syscall"
	"time"
)

type options struct {
	rounds          int
	duration        time.Duration
	long            bool
	only, other     string
	profiles, chart string
}

// The figures type maps the name of each measurement to its value.
type figures map[string]float64

// A scenario is one benchmark test. Each run starts with an empty database and an empty Redis.
type scenario struct {
	name string
	run  func(*scenarioRun) (figures, error)
	once bool // true if the scenario runs only in the first round
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	var o options
	flag.IntVar(&o.rounds, "rounds", 5, "how many times each scenario runs; the median is reported")
	flag.DurationVar(&o.duration, "duration", 4*time.Second, "how long each scenario applies load")
	flag.BoolVar(&o.long, "long", false, "run the long scenarios instead of the standard scenarios")
	flag.StringVar(&o.only, "only", "", "run only the scenarios that match this regular expression")
	flag.StringVar(&o.profiles, "profiles", "", "write CPU profiles of the door and the worker into this directory")
	flag.StringVar(&o.chart, "chart", "", "write a chart to this SVG file")
	flag.StringVar(&o.other, "other", "", "also run each scenario on this doorbuster binary, for comparison")
	reference := flag.String("reference", "", "run as the named reference server (used by the benchmark itself)")
	flag.Parse()

	run := o.run
	if *reference != "" {
		run = func(ctx context.Context) error { return serveReference(ctx, *reference) }
	}
	if err := run(ctx); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func (o options) run(ctx context.Context) error {
	if o.chart != "" && (o.only != "" || o.long) {
		return errors.New("-chart needs all standard scenarios, so it cannot be combined with -only or -long")
	}
	wanted, err := regexp.Compile(o.only)
	if err != nil {
		return err
	}
	list := scenarios()
	if o.long {
		list = longScenarios()
	}
	list = slices.DeleteFunc(list, func(s scenario) bool { return !wanted.MatchString(s.name) })
	if o.other != "" {
		list = alsoOnOther(list)
	}
	env, err := newEnvironment(ctx, o)
	if err != nil {
		return err
	}
	defer env.close()

	medians, err := env.measure(ctx, list)
	if err != nil {
		return err
	}
	if err := report(os.Stdout, medians); err != nil {
		return err
	}
	if o.chart == "" {
		return nil
	}
	return writeChart(o.chart, medians)
}

// The measure method runs the scenarios in several rounds, and returns the median of each measurement. The keys of the
// result have the form "scenario.figure". Each round runs every scenario once, so the runs of one scenario are far
// apart in time. A short slowdown of the machine therefore cannot affect all of those runs.
func (env *environment) measure(ctx context.Context, list []scenario) (figures, error) {
	samples := map[string][]float64{}
	for round := range env.rounds {
		for _, s := range list {
			if s.once && round > 0 {
				continue
			}
			result, err := env.runScenario(ctx, s)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", s.name, err)
			}
			fmt.Fprintf(os.Stderr, "round %d, %s:", round+1, s.name)
			for _, name := range slices.Sorted(maps.Keys(result)) {
				figure := s.name + "." + name
				samples[figure] = append(samples[figure], result[name])
				fmt.Fprintf(os.Stderr, " %s=%s", name, formatNumber(result[name]))
			}
			fmt.Fprintln(os.Stderr)
		}
	}
	medians := figures{}
	for figure, values := range samples {
		medians[figure] = median(values)
	}
	return medians, nil
}

func median(values []float64) float64 {
	slices.Sort(values)
	return (values[len(values)/2] + values[(len(values)-1)/2]) / 2
}

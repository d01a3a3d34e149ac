package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"time"

	"doorbuster/internal/client"
	"doorbuster/test/servers"
)

// The export method measures the time and memory that a CSV export needs. The method starts a new door process, so that
// earlier work does not affect the peak memory.
func (s *scenarioRun) export(orders int) (figures, error) {
	door, err := s.launch("api")
	if err != nil {
		return nil, err
	}
	peakBefore := servers.Memory(door.Pid(), "VmHWM")
	start := time.Now()
	response, err := s.get(door, client.Path("sales", slug(0), "orders.csv"))
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	var lines lineCount
	_, err = io.Copy(&lines, response.Body)
	if err != nil || int(lines) != 1+orders {
		return nil, errors.Join(err, fmt.Errorf("the export has %d lines for %d orders", lines, orders))
	}
	return figures{
		"export_seconds": time.Since(start).Seconds(),
		"export_mb":      servers.Memory(door.Pid(), "VmHWM") - peakBefore,
	}, nil
}

// lineCount counts the lines that are written to it.
type lineCount int

func (n *lineCount) Write(b []byte) (int, error) {
	*n += lineCount(bytes.Count(b, []byte("\n")))
	return len(b), nil
}

package main

import (
	"os"
	"strings"

	"doorbuster/internal/client"
)

// remote contains the common flags of the commands that call the admin API.
//
//nolint:lll // A struct tag cannot be split across lines.
type remote struct {
	AdminURL string `env:"DOORBUSTER_ADMIN_URL" default:"http://127.0.0.1:8081" help:"The URL of Doorbuster's admin listener (the HTTP server for operators)"`
	AdminKey string `env:"DOORBUSTER_ADMIN_KEY,DOORBUSTER_VIEWER_KEY" placeholder:"KEY" help:"The key for the admin listener. For a command that only reads, the viewer key is enough"`
	JSON     bool   `help:"Print the result as JSON, for use in scripts"`
}

func (r remote) client() client.Client {
	c := client.Client{URL: r.AdminURL, Key: strings.TrimSpace(r.AdminKey), Operator: os.Getenv("USER")}
	if !strings.Contains(c.URL, "://") {
		c.URL = "http://" + c.URL
	}
	return c
}

package main

import (
	"os"
	"strings"

	"doorbuster/cmd/doorbuster/client"
)

// remote is the settings of every command that calls the admin API.
type remote struct {
	AdminURL string `env:"DOORBUSTER_ADMIN_URL" default:"http://127.0.0.1:8081" help:"Where the admin listener is"`
	AdminKey string `env:"DOORBUSTER_ADMIN_KEY,DOORBUSTER_VIEWER_KEY" placeholder:"KEY" help:"${admin_key_help}"`
	JSON     bool   `help:"Print JSON, for scripts"`
}

func (r remote) client() client.Client {
	c := client.Client{URL: r.AdminURL, Key: strings.TrimSpace(r.AdminKey), Operator: os.Getenv("USER")}
	if !strings.Contains(c.URL, "://") {
		c.URL = "http://" + c.URL
	}
	return c
}

package deploy_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"doorbuster/test/rig"
	"doorbuster/test/servers"
)

// The type "container" is the configuration of one service, as "docker compose config" prints it.
type container struct {
	Environment map[string]string
	Ports       []struct {
		HostIP    string `json:"host_ip"`
		Published string
	}
}

func (c container) published(i int) string { return c.Ports[i].HostIP + ":" + c.Ports[i].Published }

// A checkout is a copy of the files that "make up" reads.
type checkout struct {
	t   *testing.T
	dir string
}

// newCheckout copies the files needed by "make up". It also adds a fake docker command that only prints the Compose
// configuration, so the tests need no Docker engine.
func newCheckout(t *testing.T) checkout {
	compose := os.Getenv("DOORBUSTER_TEST_COMPOSE")
	if compose == "" {
		t.Skip("needs Docker Compose: run make lint")
	}
	c := checkout{t: t, dir: t.TempDir()}
	rig.Check(t, os.CopyFS(filepath.Join(c.dir, "deploy"), os.DirFS(root+"deploy")))
	for _, name := range []string{"Makefile", "docker-compose.yml"} {
		c.write(name, string(rig.Must(os.ReadFile(root+name))(t)))
	}
	c.write("docker", "#!/bin/sh\nexec "+compose+" config --format json\n")
	return c
}

func (c checkout) write(name, text string) {
	rig.Check(c.t, os.WriteFile(filepath.Join(c.dir, name), []byte(text), 0o700))
}

// run runs a shell script with the environment variables in exports. It returns the configuration of each container
// that Compose would start.
func (c checkout) run(script string, exports ...string) map[string]container {
	c.t.Helper()
	command := exec.CommandContext(c.t.Context(), "sh", "-c", script)
	command.Dir = c.dir
	command.Env = append(exports, "PATH="+c.dir+":"+os.Getenv("PATH"), "HOME="+c.dir)
	command.Stderr = c.t.Output()
	var project struct{ Services map[string]container }
	rig.Check(c.t, json.Unmarshal(rig.Must(command.Output())(c.t), &project))
	return project.Services
}

// settings returns the environment variables that appear in the --help output of a doorbuster command.
func settings(t *testing.T, binary, command string) []string {
	help := rig.Must(exec.CommandContext(t.Context(), binary, command, "--help").Output())(t)
	names := regexp.MustCompile(`DOORBUSTER_[A-Z_]+`).FindAllString(string(help), -1)
	rig.Equal(t, command+" has settings", len(names) > 5, true)
	return names
}

func TestComposeTakesEverySettingFromTheEnvFileAndNoneFromTheShell(t *testing.T) {
	c := newCheckout(t)
	binary := rig.Must(servers.Build(t.Context(), t.TempDir()))(t)
	names := map[string][]string{"door": settings(t, binary, "api"), "worker": settings(t, binary, "worker")}

	inFile := map[string]string{"MYSQL_PASSWORD": "m", "MYSQL_ROOT_PASSWORD": "root", "REDIS_PASSWORD": "r"}
	for _, name := range append(names["door"], names["worker"]...) {
		inFile[name] = "the file's " + name
	}
	inFile["DOORBUSTER_LISTEN"] = "0.0.0.0:9000"
	inFile["DOORBUSTER_ADMIN_LISTEN"] = "127.0.0.2:9001"
	var lines, exports []string
	for name, value := range inFile {
		lines = append(lines, name+`="`+value+`"`)
		exports = append(exports, name+"=exported")
	}
	c.write(".env", strings.Join(lines, "\n"))

	started := c.run("make -s up", exports...)
	for role, names := range names {
		for _, name := range names {
			if !strings.HasSuffix(name, "_LISTEN") {
				rig.Equal(t, role+"'s "+name, started[role].Environment[name], inFile[name])
			}
		}
		rig.Equal(t, role+"'s root password", started[role].Environment["MYSQL_ROOT_PASSWORD"], "")
	}
	rig.Equal(t, "the door's address", started["door"].published(0), "0.0.0.0:9000")
	rig.Equal(t, "the admin listener's address", started["door"].published(1), "127.0.0.2:9001")
	rig.Equal(t, "the worker's API key", started["worker"].Environment["DOORBUSTER_API_KEY"], "")
	rig.Equal(t, "MySQL's password", started["mysql"].Environment["MYSQL_PASSWORD"], "m")
	rig.Equal(t, "root's password", started["mysql"].Environment["MYSQL_ROOT_PASSWORD"], "root")
	rig.Equal(t, "Redis's password", started["redis"].Environment["REDISCLI_AUTH"], "r")
}

func TestComposeStartsWithNewSecretsThatOnlyTheirOwnerCanRead(t *testing.T) {
	c := newCheckout(t)
	started := c.run("make -s up", "DOORBUSTER_ADMIN_KEY=the demo's", "DOORBUSTER_JWT_SCOPE=exported")
	door := started["door"].Environment
	rig.Equal(t, "the admin key's length", len(door["DOORBUSTER_ADMIN_KEY"]), 48)
	rig.Equal(t, "the scope", door["DOORBUSTER_JWT_SCOPE"], "")
	password := started["mysql"].Environment["MYSQL_PASSWORD"]
	rig.Equal(t, "DSN", door["DOORBUSTER_MYSQL_DSN"], "doorbuster:"+password+"@tcp(mysql:3306)/doorbuster")
	rig.Equal(t, "the door's address", started["door"].published(0), "127.0.0.1:8080")
	rig.Equal(t, "the admin listener's address", started["door"].published(1), "127.0.0.1:8081")
	rig.Equal(t, "MySQL's address", started["mysql"].published(0), "127.0.0.1:13306")
	rig.Equal(t, "mode", rig.Must(os.Stat(filepath.Join(c.dir, ".env")))(t).Mode(), 0o600)
}

func TestComposeKeepsAnEnvFileThatHasNoRootPassword(t *testing.T) {
	c := newCheckout(t)
	c.write(".env", "MYSQL_PASSWORD=m\nREDIS_PASSWORD=r\nDOORBUSTER_ADMIN_KEY=admin\nDOORBUSTER_VIEWER_KEY=viewer\n"+
		"DOORBUSTER_API_KEY=api\nDOORBUSTER_JWT_SECRET=jwt")

	var rootPasswords []string
	for _, script := range []string{"docker compose up", "make -s up", "make -s up"} {
		started := c.run(script, "DOORBUSTER_JWT_SECRET=the demo's")
		door := started["door"].Environment
		rig.Equal(t, "DSN", door["DOORBUSTER_MYSQL_DSN"], "doorbuster:m@tcp(mysql:3306)/doorbuster")
		rig.Equal(t, "Redis", door["DOORBUSTER_REDIS_URL"], "redis://:r@redis:6379/0")
		rig.Equal(t, "the last line's secret", door["DOORBUSTER_JWT_SECRET"], "jwt")
		rootPasswords = append(rootPasswords, started["mysql"].Environment["MYSQL_ROOT_PASSWORD"])
	}
	rig.Equal(t, "the length of the added password", len(rootPasswords[1]), 48)
	rig.Equal(t, "the password at the next start", rootPasswords[2], rootPasswords[1])
}

func TestComposeAddsTheShopAndPublishesOnlyCaddy(t *testing.T) {
	c := newCheckout(t)
	rig.Equal(t, "the number of containers without the shop", len(c.run("make -s up")), 4)
	c.write(".env", "COMPOSE_PROFILES=shop\nDOORBUSTER_SHOP_URL=https://drop.example\nDOORBUSTER_STRIPE_KEY=sk_1\n")
	started := c.run("make -s up", "DOORBUSTER_SHOP_URL=https://exported.example")
	shop, door := started["shop"].Environment, started["door"].Environment
	rig.Equal(t, "the shop's key", shop["DOORBUSTER_STRIPE_KEY"], "sk_1")
	rig.Equal(t, "the length of the shop's secret", len(shop["DOORBUSTER_SHOP_SECRET"]), 48)
	rig.Equal(t, "the door's public address", shop["DOORBUSTER_URL"], "https://drop.example")
	rig.Equal(t, "Caddy's address", started["caddy"].Environment["DOORBUSTER_SHOP_URL"], "https://drop.example")
	rig.Equal(
		t,
		"the door's copies of the shop's secrets",
		door["DOORBUSTER_STRIPE_KEY"]+door["DOORBUSTER_SHOP_SECRET"],
		"",
	)
	for name, container := range started {
		for _, port := range container.Ports {
			rig.Equal(t, name+" is public on port "+port.Published, port.HostIP != "127.0.0.1", name == "caddy")
		}
	}
}

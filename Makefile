WITH := scripts/with-tools
# Most tests wait for a server, so more run at once than there are cores. Vetting is left to lint.
GOTEST := go test -vet=off -count=1 -p 3 -parallel 6 -timeout 12m
# The faults go first, since one of them lasts two minutes.
PACKAGES ?= ./test/faults ./...

.PHONY: build demo test test-engines test-upgrade test-nginx chaos fuzz lint bench bench-long dist up down secrets

build:
	go build ./cmd/doorbuster

demo:
	go run ./cmd/doorbuster demo

# Everything, on a private Redis and MySQL. For a part: make test PACKAGES='./api -run Limit'
# It compiles first, since compilers beside the tests would take the cores that the product's deadlines count on.
test:
	go list -e -race -test -export $(filter ./%,$(PACKAGES)) >/dev/null
	$(WITH) redis mysql mysql-client chromium -- go run ./test/withservers $(GOTEST) -race $(PACKAGES)

# The stores' and the API's tests again, on the other supported servers. Races in Go are left to test.
ENGINE_PACKAGES := ./store/... ./api ./api/admin ./api/doctor ./intake ./worker ./test/upgrade
ENGINE_TESTS := go run ./test/withservers $(GOTEST) -skip 'SlowClients|Console|TestStaff|TestSupportChanges' $(ENGINE_PACKAGES)
test-engines:
	go list -test -export $(ENGINE_PACKAGES) ./test/backup >/dev/null
	DOORBUSTER_TEST_REDIS_SERVER=valkey-server DOORBUSTER_TEST_MYSQL_SERVER=mariadbd $(WITH) valkey mariadb -- $(ENGINE_TESTS) ./test/backup
	$(WITH) redis-6.2 mysql-8.0 -- $(ENGINE_TESTS)

# Replaces the last release's processes under a crowd. It builds that release from the repository's history.
test-upgrade:
	$(WITH) redis mysql -- go run ./test/withservers $(GOTEST) -race -tags upgrade ./test/upgrade -run Running

# The door's tests again, through nginx. It has time-outs of its own for slow clients.
test-nginx:
	DOORBUSTER_TEST_NGINX=1 $(WITH) redis mysql nginx -- go run ./test/withservers $(GOTEST) -race -skip SlowClients ./api ./test/openapi

# make chaos FAULTS=1000, or FOR=2h; SEED=N draws the same faults again.
FAULTS ?= 300
FOR ?= 0s
SEED ?= 0
chaos:
	$(WITH) redis mysql -- go run ./test/withservers go test -race -count=1 -timeout 0 -v ./test/chaos -faults $(FAULTS) -for $(FOR) -seed $(SEED)

fuzz:
	for target in sale:OrderID sale:Cursor internal/codec:Changes internal/codec:Receipt; do \
		go test ./$${target%:*} -run '^$$' -fuzz "^Fuzz$${target#*:}$$" -fuzztime 10s || exit; done

lint:
	go build ./...
	go vet ./...
	$(WITH) golangci-lint -- golangci-lint run ./...
	$(WITH) tsc -- tsc
	DOORBUSTER_TEST_COMPOSE=docker-compose $(WITH) docker-compose -- go test -count=1 ./test/deploy -run Compose
	$(WITH) promtool -- promtool check config deploy/prometheus/prometheus.yml
	$(WITH) promtool -- promtool test rules test/deploy/testdata/alerts.yml

bench:
	$(WITH) redis mysql -- go run ./bench $(ARGS)

bench-long:
	$(WITH) redis mysql -- go run ./bench -long $(ARGS)

VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
dist:
	scripts/dist $(VERSION)

# Compose would put the shell's values of these into its file before those of .env.
unexport MYSQL_PASSWORD MYSQL_ROOT_PASSWORD MYSQL_PORT REDIS_PASSWORD DOORBUSTER_LISTEN DOORBUSTER_ADMIN_LISTEN

up: secrets
	docker compose up --build --detach --wait

down:
	docker compose down

# Adds a new secret to .env for each variable of the example that it lacks.
secrets:
	@umask 077; touch .env
	@if [ -n "$$(tail -c 1 .env)" ]; then echo >> .env; fi
	@for name in $$(sed -n 's/^\([A-Z_]*\)=.*/\1/p' deploy/example.env); do \
		grep -Eq "^ *(export +)?$$name *[=:]" .env || \
		echo "$$name=$$(od -An -N24 -tx1 /dev/urandom | tr -d ' \n')" >> .env; done

WITH := scripts/with-tools
# Most tests spend their time waiting for a server, so we run more tests at once than there are cores.
# go vet is turned off here, because "make lint" runs it.
GOTEST := go test -vet=off -count=1 -p 3 -parallel 4 -timeout 12m
WITH_SERVERS := $(WITH) redis mysql mysql-client chromium jq openssl mailpit caddy stripe-mock -- go run ./test/withservers

.PHONY: build demo test test-without-race test-engines test-upgrade test-nginx test-varnish test-browsers chaos fuzz generate lint bench bench-long dist up down secrets

build:
	go build ./cmd/doorbuster

demo:
	go run ./cmd/doorbuster demo

# These tests are compiled without the race detector, which would make them about ten times slower:
#   - The chaos test starts Doorbuster as separate processes, and those processes do have the race detector.
#   - The memory tests and the tests of sale files measure memory, which the race detector distorts.
#   - The package "sale" starts no goroutine.
WITHOUT_RACE := ./test/chaos ./test/memory ./internal/salefile ./sale
# These tests start Chromium, which raises its own priority and can then starve the processes of other tests.
WITH_BROWSER := ./api/admin ./api/kit ./test/raffle
ifndef PACKAGES
ALL_PACKAGES = $(patsubst doorbuster/%,./%,$(shell go list ./...))
# The fault tests check time limits and take two minutes. So they start first, and the tests with a browser start last.
PACKAGES = ./test/faults $(filter-out $(WITHOUT_RACE) $(WITH_BROWSER),$(ALL_PACKAGES)) $(WITH_BROWSER)
test: test-without-race
endif

# Runs all tests, on a Redis and a MySQL that are started for this run.
# To run only some tests: make test PACKAGES='./api -run Limit'
# All tests are compiled first. A compiler that ran during the tests would use so much CPU that Doorbuster could hit its timeouts.
test:
	@go list -e -race -test -export $(filter ./%,$(PACKAGES)) >/dev/null
	@$(WITH_SERVERS) $(GOTEST) -race $(PACKAGES)

# The chaos test needs most of a small machine, so only one other package runs beside it.
test-without-race:
	go list -test -export $(WITHOUT_RACE) >/dev/null
	$(WITH_SERVERS) $(GOTEST) -p 2 $(WITHOUT_RACE)

# test-engines runs the storage tests and the API tests on the other supported servers.
# It does not use the race detector, because "make test" already does.
# The slowest packages start first.
ENGINE_PACKAGES := ./api ./test/upgrade ./shop ./worker ./api/admin ./store/... ./api/doctor ./intake
ENGINE_TESTS := go run ./test/withservers $(GOTEST) -parallel 6 -skip 'SlowClients|Console|TestStaff|TestSupportChanges|InABrowser' $(ENGINE_PACKAGES)
test-engines:
	go list -test -export $(ENGINE_PACKAGES) ./test/backup >/dev/null
	DOORBUSTER_TEST_REDIS_SERVER=valkey-server DOORBUSTER_TEST_MYSQL_SERVER=mariadbd $(WITH) valkey mariadb stripe-mock -- $(ENGINE_TESTS) ./test/backup
	$(WITH) redis-6.2 mysql-8.0 stripe-mock -- $(ENGINE_TESTS)

# Tests an upgrade: it replaces the processes of the last release while simulated buyers order.
# The test builds the last release from the Git history.
test-upgrade:
	$(WITH) redis mysql -- go run ./test/withservers $(GOTEST) -race -tags upgrade ./test/upgrade -run Running

# Runs the door's tests with nginx in front of the door.
# The tests for slow clients are skipped, because nginx applies its own timeouts to such clients.
test-nginx:
	DOORBUSTER_TEST_PROXY=nginx $(WITH) redis mysql nginx -- go run ./test/withservers $(GOTEST) -race -skip SlowClients ./api ./test/openapi

# Runs the tests of the door and the storefront kit behind Varnish, with the configuration from the folder "deploy".
# The tests for slow clients are skipped, because Varnish sends its own errors to such clients.
test-varnish:
	DOORBUSTER_TEST_PROXY=varnish $(WITH) redis mysql chromium varnish -- go run ./test/withservers $(GOTEST) -skip SlowClients ./api ./api/kit

# Runs the storefront kit's main paths in Firefox and WebKit. "make test" runs the same tests in Chromium.
test-browsers:
	DOORBUSTER_TEST_BROWSERS='firefox webkit' $(WITH) redis mysql firefox geckodriver webkit -- go run ./test/withservers $(GOTEST) -parallel 2 ./api/kit -run MainPath

# For a longer chaos test, run "make chaos FAULTS=1000" or "make chaos FOR=2h".
# To repeat the faults of an earlier run, add SEED=N with the seed that the run printed.
FAULTS ?= 300
FOR ?= 0s
SEED ?= 0
chaos:
	$(WITH) redis mysql -- go run ./test/withservers go test -count=1 -timeout 0 -v ./test/chaos -faults $(FAULTS) -for $(FOR) -seed $(SEED)

fuzz:
	for target in sale:OrderID sale:Cursor internal/codec:Changes internal/codec:Receipt; do \
		go test ./$${target%:*} -run '^$$' -fuzz "^Fuzz$${target#*:}$$" -fuzztime 10s || exit; done

# Run this after you change a request or a response of the admin API. It updates the types that the console uses.
generate:
	$(WITH) tsc -- scripts/admin-api-types

lint:
	go build ./...
	go vet ./...
	$(WITH) golangci-lint -- golangci-lint run ./...
	$(WITH) tsc -- scripts/admin-api-types --check
	$(WITH) tsc -- tsc
	DOORBUSTER_TEST_COMPOSE=docker-compose $(WITH) docker-compose -- go test -count=1 ./test/deploy -run Compose
	$(WITH) promtool -- promtool check config deploy/prometheus/prometheus.yml
	$(WITH) promtool -- promtool test rules test/deploy/testdata/alerts.yml

bench:
	$(WITH) redis mysql -- go run ./bench $(ARGS)

bench-long:
	$(WITH) redis mysql chromium -- go run ./bench -long $(ARGS)

VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
dist:
	scripts/dist $(VERSION)

# Hide these shell variables from Compose. When it fills in docker-compose.yml, it would prefer them to the values in .env.
unexport MYSQL_PASSWORD MYSQL_ROOT_PASSWORD MYSQL_PORT REDIS_PASSWORD DOORBUSTER_LISTEN DOORBUSTER_ADMIN_LISTEN DOORBUSTER_SHOP_URL

up: secrets
	docker compose up --build --detach --wait

down:
	docker compose down

# Adds a random secret to .env for each variable that is in deploy/example.env but is missing from .env.
secrets:
	@umask 077; touch .env
	@if [ -n "$$(tail -c 1 .env)" ]; then echo >> .env; fi
	@for name in $$(sed -n 's/^\([A-Z_]*\)=.*/\1/p' deploy/example.env); do \
		grep -Eq "^ *(export +)?$$name *[=:]" .env || \
		echo "$$name=$$(od -An -N24 -tx1 /dev/urandom | tr -d ' \n')" >> .env; done

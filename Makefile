WITH := scripts/with-tools
# Most tests wait for a server, so more run at once than there are cores.
GOTEST := go test -race -count=1 -p 3 -parallel 6 -timeout 12m
# The faults go first, since one of them lasts two minutes.
PACKAGES ?= ./test/faults ./...

.PHONY: build demo test test-engines test-upgrade chaos fuzz lint bench bench-long dist up down

build:
	go build ./cmd/doorbuster

demo:
	go run ./cmd/doorbuster demo

# Everything, on a private Redis and MySQL. For a part: make test PACKAGES='./api -run Limit'
# It compiles first, since compilers beside the tests would take the cores that the product's deadlines count on.
test:
	$(GOTEST) $(PACKAGES) -run '^$$' >/dev/null
	$(WITH) redis mysql chromium -- go run ./test/withservers $(GOTEST) $(PACKAGES)

# The stores' and the API's tests again, on the other supported servers.
ENGINE_TESTS := go run ./test/withservers $(GOTEST) ./store/... ./api/... ./intake ./worker ./test/upgrade -skip 'SlowClients|Console'
test-engines:
	DOORBUSTER_TEST_REDIS_SERVER=valkey-server DOORBUSTER_TEST_MYSQL_SERVER=mariadbd $(WITH) valkey mariadb -- $(ENGINE_TESTS)
	$(WITH) redis-6.2 mysql-8.0 -- $(ENGINE_TESTS)

# Replaces the last release's processes under a crowd. It builds that release from the repository's history.
test-upgrade:
	$(WITH) redis mysql -- go run ./test/withservers $(GOTEST) -tags upgrade ./test/upgrade -run Running

# make chaos FAULTS=1000, or FOR=2h; SEED=N draws the same faults again.
FAULTS ?= 300
FOR ?= 0s
SEED ?= 0
chaos:
	$(WITH) redis mysql -- go run ./test/withservers go test -race -count=1 -timeout 0 -v ./test/chaos -faults $(FAULTS) -for $(FOR) -seed $(SEED)

fuzz:
	for target in sale:OrderID sale:Cursor internal/codec:Changes internal/codec:Task; do \
		go test ./$${target%:*} -run '^$$' -fuzz "^Fuzz$${target#*:}$$" -fuzztime 10s || exit; done

lint:
	go build ./...
	go vet ./...
	$(WITH) golangci-lint -- golangci-lint run ./...
	$(WITH) docker-compose -- docker-compose --env-file deploy/example.env config --quiet
	$(WITH) promtool -- promtool check config deploy/prometheus/prometheus.yml

bench:
	$(WITH) redis mysql -- go run ./bench $(ARGS)

bench-long:
	$(WITH) redis mysql -- go run ./bench -long $(ARGS)

VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
dist:
	scripts/dist $(VERSION)

up: .env
	docker compose up --build --detach --wait

down:
	docker compose down

# Gives each variable of the example a new secret.
.env:
	umask 077; for name in $$(sed -n 's/^\([A-Z_]*\)=.*/\1/p' deploy/example.env); do \
		echo "$$name=$$(od -An -N24 -tx1 /dev/urandom | tr -d ' \n')"; done > $@

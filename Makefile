WITH := scripts/with-tools
# Most tests wait for a server, so more run at once than there are cores.
GOTEST := go test -race -count=1 -p 3 -parallel 6 -timeout 12m
PACKAGES ?= ./...

.PHONY: build demo test lint bench bench-long up down

build:
	go build ./cmd/doorbuster

demo:
	go run ./cmd/doorbuster demo

# Everything, on a private Redis and MySQL. For a part: make test PACKAGES='./api -run Limit'
test:
	$(WITH) redis mysql chromium -- go run ./test/withservers $(GOTEST) $(PACKAGES)

lint:
	go build ./...
	go vet ./...
	$(WITH) golangci-lint -- golangci-lint run ./...
	$(WITH) docker-compose -- docker-compose --env-file deploy/example.env config --quiet

bench:
	$(WITH) redis mysql -- go run ./bench $(ARGS)

bench-long:
	$(WITH) redis mysql -- go run ./bench -long $(ARGS)

up: .env
	docker compose up --build --detach --wait

down:
	docker compose down

# Gives each variable of the example a new secret.
.env:
	umask 077; for name in $$(sed -n 's/^\([A-Z_]*\)=.*/\1/p' deploy/example.env); do \
		echo "$$name=$$(od -An -N24 -tx1 /dev/urandom | tr -d ' \n')"; done > $@

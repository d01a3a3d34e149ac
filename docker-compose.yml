# Start these services with "make up", which also writes the secrets to .env.
# To add the shop, follow docs/guide-raffle.md. It sets COMPOSE_PROFILES=shop in .env.
# To run more workers: docker compose up --detach --scale worker=4
name: doorbuster

# Doorbuster's containers read their settings from the env files. Variables in your shell do not override those files.
# The values below do override the files. They fix the listen addresses inside the containers,
# and hide secrets that a container does not need.
x-fixed: &fixed
  DOORBUSTER_LISTEN: 0.0.0.0:8080
  DOORBUSTER_ADMIN_LISTEN: 0.0.0.0:8081
  MYSQL_ROOT_PASSWORD: ""

x-not-the-shop: &not-the-shop
  DOORBUSTER_SHOP_SECRET: ""
  DOORBUSTER_SMTP_URL: ""
  DOORBUSTER_STRIPE_KEY: ""
  DOORBUSTER_STRIPE_WEBHOOK_SECRET: ""

x-doorbuster: &doorbuster
  build: .
  env_file: [deploy/compose/stores.env, .env]
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  stop_grace_period: 20s
  ulimits:
    nofile: 65536 # This limits the number of connections, and therefore the memory use.
  depends_on:
    mysql: {condition: service_healthy}
    redis: {condition: service_healthy}
  healthcheck:
    test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8081/readyz"]
    interval: 5s
    start_period: 30s

services:
  door:
    <<: *doorbuster
    command: [api]
    ports:
      - ${DOORBUSTER_LISTEN:-127.0.0.1:8080}:8080
      - ${DOORBUSTER_ADMIN_LISTEN:-127.0.0.1:8081}:8081
    environment:
      <<: [*fixed, *not-the-shop]
      DOORBUSTER_WEBHOOK_SECRET: ""

  worker:
    <<: *doorbuster
    command: [worker]
    environment:
      <<: [*fixed, *not-the-shop]
      DOORBUSTER_API_KEY: ""
      DOORBUSTER_API_KEYS: ""
      DOORBUSTER_JWT_SECRET: ""
      DOORBUSTER_JWT_SECRETS: ""

  shop:
    <<: *doorbuster
    profiles: [shop]
    command: [shop]
    env_file: [deploy/compose/stores.env, deploy/compose/shop.env, .env]
    volumes: ["./deploy/theme:/theme:ro,z"]
    environment:
      <<: *fixed
      DOORBUSTER_SHOP_LISTEN: 0.0.0.0:8082
      DOORBUSTER_WEBHOOK_SECRET: ""
      DOORBUSTER_IDENTITY_SECRET: ""

  caddy:
    image: caddy:2.11
    profiles: [shop]
    restart: unless-stopped
    # The ports use IPv4 only. Docker would give all IPv6 visitors one address, so they would share one rate limit.
    ports: ["0.0.0.0:80:80", "0.0.0.0:443:443", "0.0.0.0:443:443/udp"]
    ulimits:
      nofile: 131072 # Each waiting buyer needs a connection from the browser, and one to the door.
    environment:
      DOORBUSTER_SHOP_URL: ${DOORBUSTER_SHOP_URL:-}
    volumes:
      - ./deploy/caddy:/etc/caddy:ro,z
      - caddy:/data

  mysql:
    image: mysql:8.4
    restart: unless-stopped
    entrypoint: [bash, /with-root-password, /var/lib/mysql, docker-entrypoint.sh]
    command: [mysqld, --innodb-buffer-pool-size=1G]
    # The port is published so that you can take backups from the host. The image does not include mysqlbinlog.
    ports: ["127.0.0.1:${MYSQL_PORT:-13306}:3306"]
    environment:
      MYSQL_DATABASE: doorbuster
      MYSQL_USER: doorbuster
      MYSQL_PASSWORD: ${MYSQL_PASSWORD:?run make up}
      MYSQL_ROOT_PASSWORD: ${MYSQL_ROOT_PASSWORD:-}
    volumes:
      - mysql:/var/lib/mysql
      - ./deploy/compose/with-root-password:/with-root-password:ro,z
    healthcheck:
      # The check uses TCP, so that it passes only for the real server. The temporary server that
      # initialises a new volume does not listen on TCP.
      test: [CMD, mysqladmin, ping, --host=127.0.0.1, --silent]
      interval: 5s
      start_period: 2m

  redis:
    image: redis:8
    restart: unless-stopped
    command:
      - redis-server
      - --appendonly
      - "yes"
      - --appendfsync # Syncing every write is cheap, because Doorbuster writes in batches.
      - always
      - --maxmemory-policy
      - noeviction
      - --requirepass
      - ${REDIS_PASSWORD:?run make up}
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?run make up}
    volumes: ["redis:/data"]
    healthcheck:
      test: [CMD-SHELL, "redis-cli ping | grep -q PONG"]
      interval: 5s

volumes:
  caddy:
  mysql:
  redis:

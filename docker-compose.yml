# Start it with "make up", which writes the secrets to .env.
# More workers: docker compose up --detach --scale worker=4
name: doorbuster

# The processes take their settings from files, which the shell's variables do not override.
# These are the exceptions: where they listen inside their containers, and secrets that they need not know.
x-fixed: &fixed
  DOORBUSTER_LISTEN: 0.0.0.0:8080
  DOORBUSTER_ADMIN_LISTEN: 0.0.0.0:8081
  MYSQL_ROOT_PASSWORD: ""

x-doorbuster: &doorbuster
  build: .
  env_file: [deploy/compose/stores.env, .env]
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  stop_grace_period: 20s
  ulimits:
    nofile: 65536 # which bounds the connections, and so the memory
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
      <<: *fixed
      DOORBUSTER_WEBHOOK_SECRET: ""

  worker:
    <<: *doorbuster
    command: [worker]
    environment:
      <<: *fixed
      DOORBUSTER_API_KEY: ""
      DOORBUSTER_API_KEYS: ""
      DOORBUSTER_JWT_SECRET: ""
      DOORBUSTER_JWT_SECRETS: ""

  mysql:
    image: mysql:8.4
    restart: unless-stopped
    entrypoint: [bash, /with-root-password, /var/lib/mysql, docker-entrypoint.sh]
    command: [mysqld, --innodb-buffer-pool-size=1G]
    ports: ["127.0.0.1:${MYSQL_PORT:-13306}:3306"] # for backups, since the image has no mysqlbinlog
    environment:
      MYSQL_DATABASE: doorbuster
      MYSQL_USER: doorbuster
      MYSQL_PASSWORD: ${MYSQL_PASSWORD:?run make up}
      MYSQL_ROOT_PASSWORD: ${MYSQL_ROOT_PASSWORD:-}
    volumes:
      - mysql:/var/lib/mysql
      - ./deploy/compose/with-root-password:/with-root-password:ro,z
    healthcheck:
      # Over TCP, which the server that sets up a new volume does not listen on.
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
      - --appendfsync # batches make this cheap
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
  mysql:
  redis:

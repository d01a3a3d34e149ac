# Start it with "make up", which writes the secrets to .env.
# More workers: docker compose up --detach --scale worker=4
name: doorbuster

x-settings: &settings
  DOORBUSTER_MYSQL_DSN: doorbuster:${MYSQL_PASSWORD:?run make up}@tcp(mysql:3306)/doorbuster
  DOORBUSTER_REDIS_URL: redis://:${REDIS_PASSWORD:?run make up}@redis:6379/0
  DOORBUSTER_ADMIN_LISTEN: 0.0.0.0:8081
  DOORBUSTER_ADMIN_KEY: ${DOORBUSTER_ADMIN_KEY:?run make up}
  DOORBUSTER_VIEWER_KEY: ${DOORBUSTER_VIEWER_KEY:?run make up}

x-doorbuster: &doorbuster
  build: .
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  stop_grace_period: 20s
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
    ports: ["127.0.0.1:8080:8080", "127.0.0.1:8081:8081"]
    environment:
      <<: *settings
      DOORBUSTER_API_KEY: ${DOORBUSTER_API_KEY:?run make up}
      DOORBUSTER_JWT_SECRET: ${DOORBUSTER_JWT_SECRET:?run make up}
      # A name with no value is passed on if .env has it.
      DOORBUSTER_CORS_ORIGINS:
      DOORBUSTER_JWKS_URL:
      DOORBUSTER_JWT_ISSUER:
      DOORBUSTER_JWT_AUDIENCE:
      DOORBUSTER_JWT_SCOPE:

  worker:
    <<: *doorbuster
    command: [worker]
    environment:
      <<: *settings
      DOORBUSTER_WEBHOOK_URL:
      DOORBUSTER_WEBHOOK_SECRET:

  mysql:
    image: mysql:8.4
    restart: unless-stopped
    command: [--innodb-buffer-pool-size=1G]
    environment:
      MYSQL_DATABASE: doorbuster
      MYSQL_USER: doorbuster
      MYSQL_PASSWORD: ${MYSQL_PASSWORD:?run make up}
      MYSQL_RANDOM_ROOT_PASSWORD: "yes"
    volumes: ["mysql:/var/lib/mysql"]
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

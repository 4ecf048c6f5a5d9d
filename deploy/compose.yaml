# A manager and two workers on PostgreSQL and Redis. docs/production.md says how to start them.
name: slipway

x-slipway: &slipway
  image: slipway:0.2.0
  # Any other setting goes there too.
  env_file: .env
  restart: unless-stopped
  read_only: true
  tmpfs: ["/tmp:exec"]
  cap_drop: [ALL]
  security_opt: [no-new-privileges]
  stop_grace_period: 40s
  depends_on:
    postgresql: { condition: service_healthy }
    redis: { condition: service_started }
  healthcheck:
    test: [CMD, curl, --fail, --silent, "http://127.0.0.1:9470/readyz"]
    interval: 10s
    start_period: 1m
  logging: { driver: local }

x-settings: &settings
  SLIPWAY_SECRET_KEY: ${SLIPWAY_SECRET_KEY:?put it in deploy/.env}
  SLIPWAY_DATABASE_URL: postgres://slipway:${STORE_PASSWORD:?put it in deploy/.env}@postgresql/slipway
  SLIPWAY_REDIS_URL: redis://redis
  SLIPWAY_METRICS_PORT: "9470"

services:
  manager:
    <<: *slipway
    build: { context: .., dockerfile: deploy/Dockerfile }
    pull_policy: build
    command: [serve]
    environment:
      <<: *settings
      SLIPWAY_ADMIN_PASSWORD: ${SLIPWAY_ADMIN_PASSWORD:?put it in deploy/.env}
      # Its port is published on loopback only. Other computers need a proxy that ends TLS.
      SLIPWAY_HOST: 0.0.0.0
      SLIPWAY_BEHIND_PROXY: "true"
    ports: ["127.0.0.1:7470:7470"]
    volumes: ["manager:/var/lib/slipway"]

  worker:
    <<: *slipway
    pull_policy: never
    command: [worker]
    environment: *settings
    depends_on:
      manager: { condition: service_healthy }
    deploy: { replicas: 2 }
    volumes: [/var/lib/slipway]

  postgresql:
    image: docker.io/library/postgres:15.14-bookworm
    restart: unless-stopped
    environment:
      POSTGRES_USER: slipway
      POSTGRES_PASSWORD: ${STORE_PASSWORD:?put it in deploy/.env}
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, slipway]
      interval: 2s
      start_period: 1m
    volumes: ["postgresql:/var/lib/postgresql/data"]

  redis:
    image: docker.io/library/redis:7.2.10-bookworm
    restart: unless-stopped
    # It holds wake-up calls, none of which is missed.
    command: [redis-server, --save, ""]

volumes:
  manager:
  postgresql:

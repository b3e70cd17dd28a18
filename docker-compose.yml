# live, Redis and PostgreSQL on one machine. See docs/guides/deploying.md.

services:
  app:
    build: .
    init: true
    restart: unless-stopped
    stop_grace_period: 15s
    ports:
      - "${LIVE_LISTEN:-127.0.0.1:8000}:8000"
    environment:
      LIVE_API_KEY: "${LIVE_API_KEY:?put the output of openssl rand -hex 24 in .env}"
      DATABASE_URL: "postgresql://live:${POSTGRES_PASSWORD:?put the output of openssl rand -hex 24 in .env}@postgres/live"
      REDIS_URL: redis://redis
      LIVE_TOKEN_SECRET:
      LIVE_PUBLIC_URL:
      LIVE_PROXY_HOPS:
      WEB_CONCURRENCY:
    ulimits:
      nofile: 65536
    volumes:
      - app:/data
    healthcheck:
      test: [CMD, curl, --fail, "http://127.0.0.1:8000/readyz"]
      interval: 5s
      start_period: 60s
    depends_on:
      redis: {condition: service_healthy}
      postgres: {condition: service_healthy}

  redis:
    image: redis:7.2
    restart: unless-stopped
    # The record does not depend on this file. It spares a rebuild after a restart.
    command: [redis-server, --appendonly, "yes", --save, "", --maxmemory-policy, noeviction]
    volumes:
      - redis:/data
    healthcheck:
      test: [CMD, redis-cli, -e, ping]
      interval: 2s
      start_period: 60s

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: live
      POSTGRES_PASSWORD: "${POSTGRES_PASSWORD:?put the output of openssl rand -hex 24 in .env}"
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, live]
      interval: 2s
      start_period: 60s

volumes:
  app:
  redis:
  postgres:

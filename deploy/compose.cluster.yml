# Two servers behind nginx, on a Redis Cluster of three primaries and PostgreSQL. See docs/guides/deploying.md.

x-live: &live
  build: ..
  init: true
  restart: unless-stopped
  stop_grace_period: 15s
  environment:
    LIVE_API_KEY: "${LIVE_API_KEY:?put the output of openssl rand -hex 24 in deploy/.env}"
    LIVE_PUBLIC_URL: "${LIVE_PUBLIC_URL:?put this site's https address in deploy/.env}"
    DATABASE_URL: "postgresql://live:${POSTGRES_PASSWORD:?put the output of openssl rand -hex 24 in deploy/.env}@postgres/live"
    REDIS_URL: redis://redis-1:6379
    LIVE_PROXY_HOPS: "1"
    LIVE_TOKEN_SECRET:
    WEB_CONCURRENCY:
  ulimits:
    nofile: 65536
  healthcheck:
    test: [CMD, curl, --fail, "http://127.0.0.1:8000/readyz"]
    interval: 5s
    start_period: 60s
  depends_on:
    form-cluster: {condition: service_completed_successfully}
    postgres: {condition: service_healthy}

x-redis: &redis
  image: redis:7.2
  restart: unless-stopped
  command: [redis-server, --cluster-enabled, "yes", --appendonly, "yes", --save, "", --maxmemory-policy, noeviction]
  healthcheck:
    test: [CMD, redis-cli, -e, ping]
    interval: 2s
    start_period: 60s

services:
  nginx:
    image: nginx:stable
    restart: unless-stopped
    ports:
      - "443:443"
    ulimits:
      nofile: 131072
    volumes:
      - ./nginx.conf:/etc/nginx/nginx.conf:ro
      - "${TLS_DIR:?put the folder that holds cert.pem and key.pem in deploy/.env}:/etc/nginx/tls:ro"
    healthcheck:
      test: [CMD, curl, --fail, --insecure, "https://127.0.0.1/healthz"]
    depends_on:
      app-1: {condition: service_healthy}
      app-2: {condition: service_healthy}

  # nginx looks up these addresses only once, so they are fixed.
  app-1:
    <<: *live
    networks: {default: {ipv4_address: 172.29.7.21}}
  app-2:
    <<: *live
    networks: {default: {ipv4_address: 172.29.7.22}}

  # Each server has a recorder. For more: docker compose up --scale recorder=4
  recorder:
    <<: *live
    command: [live, record]
    healthcheck: {disable: true}

  # Nodes remember each other by address, so theirs are fixed.
  redis-1:
    <<: *redis
    volumes: ["redis-1:/data"]
    networks: {default: {ipv4_address: 172.29.7.11}}
  redis-2:
    <<: *redis
    volumes: ["redis-2:/data"]
    networks: {default: {ipv4_address: 172.29.7.12}}
  redis-3:
    <<: *redis
    volumes: ["redis-3:/data"]
    networks: {default: {ipv4_address: 172.29.7.13}}

  form-cluster:
    image: redis:7.2
    command: [sh, /form-cluster, "172.29.7.11:6379", "172.29.7.12:6379", "172.29.7.13:6379"]
    volumes: ["./form-cluster:/form-cluster:ro"]
    depends_on:
      redis-1: {condition: service_healthy}
      redis-2: {condition: service_healthy}
      redis-3: {condition: service_healthy}

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: live
      POSTGRES_PASSWORD: "${POSTGRES_PASSWORD:?put the output of openssl rand -hex 24 in deploy/.env}"
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, live]
      interval: 2s
      start_period: 60s

networks:
  default:
    ipam:
      config:
        - {subnet: 172.29.7.0/24, ip_range: 172.29.7.128/25}

volumes:
  redis-1:
  redis-2:
  redis-3:
  postgres:

# Two hop nodes behind nginx, with PostgreSQL and Valkey. See docs/cluster.md.
name: hop

x-node: &node
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  restart: unless-stopped
  stop_grace_period: 30s
  environment:
    HOP_ADMIN_KEY: ${HOP_ADMIN_KEY:?set it to a random key of at least 24 characters}
    HOP_BASE_URL: ${HOP_BASE_URL:-http://localhost:8080}
    HOP_DATABASE: postgres://hop@postgres/hop
    PGPASSWORD: &password ${POSTGRES_PASSWORD:?set it to a random password}
    HOP_VALKEY: valkey://valkey:6379
    HOP_STOP_DELAY: 1s
    # The nodes publish no port, so only nginx reaches them.
    HOP_TRUSTED_PROXIES: private
  depends_on:
    postgres:
      condition: service_healthy

services:
  hop1:
    <<: *node
    volumes: [hop1:/data]

  hop2:
    <<: *node
    volumes: [hop2:/data]

  nginx:
    image: nginx:1.28-alpine
    restart: unless-stopped
    ports: ["${HOP_PUBLISH:-127.0.0.1:8080}:80"]
    volumes: [./nginx.conf:/etc/nginx/conf.d/default.conf:ro]
    depends_on: [hop1, hop2]

  postgres:
    image: postgres:18
    restart: unless-stopped
    environment:
      POSTGRES_USER: hop
      POSTGRES_PASSWORD: *password
    volumes: [postgres:/var/lib/postgresql]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, hop]
      interval: 2s
      retries: 30

  valkey:
    image: valkey/valkey:9
    restart: unless-stopped
    # Cached links have a lifetime and may be evicted. The click stream has none.
    command: [valkey-server, --maxmemory, 512mb, --maxmemory-policy, volatile-lru]
    volumes: [valkey:/data]

volumes:
  hop1:
  hop2:
  postgres:
  valkey:

# A team server. See docs/deployment.md for the .env file that this needs.
x-netsuit: &netsuit
  build: .
  init: true
  restart: unless-stopped
  env_file:
    - path: .env
      required: false
  environment:
    NETSUIT_URL: ${NETSUIT_URL:?the address that people will open}
    NETSUIT_SECRET_KEY: ${NETSUIT_SECRET_KEY:?a long random string}
    NETSUIT_DATABASE_URL: postgres://netsuit@postgres:5432/netsuit
    PGPASSWORD: ${POSTGRES_PASSWORD:?a random string}
    NETSUIT_REDIS_URL: redis://redis:6379/0
  volumes:
    - data:/data
  depends_on:
    migrate: { condition: service_completed_successfully }
    redis: { condition: service_healthy }

services:
  migrate:
    <<: *netsuit
    command: [netsuit, manage, migrate]
    restart: "no"
    depends_on:
      postgres: { condition: service_healthy }

  web:
    <<: *netsuit
    command: [netsuit, web, --host, 0.0.0.0, --port, "8000"]
    ports:
      - 127.0.0.1:8000:8000
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - import urllib.request as r; r.urlopen("http://127.0.0.1:8000/health/database/")
      interval: 30s

  worker:
    <<: *netsuit
    command: [netsuit, worker]
    healthcheck:
      test: [CMD, netsuit, manage, check_workers]
      interval: 60s
      start_period: 60s

  redis:
    image: redis:7-alpine
    # Jobs are rows in PostgreSQL, so Redis has nothing to keep.
    command: [redis-server, --port, "6379", --save, ""]
    restart: unless-stopped
    healthcheck:
      test: [CMD, redis-cli, -p, "6379", ping]
      interval: 5s

  postgres:
    image: postgres:17-alpine
    restart: unless-stopped
    environment:
      POSTGRES_USER: netsuit
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?a random string}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -p, "5432", -U, netsuit]
      interval: 5s

volumes:
  data:
  postgres:

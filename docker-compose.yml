# Pombo and all that it needs, on one host. See docs/deploying.md.
#
#   deploy/compose/make-secrets
#   docker compose up --detach --scale worker=3

name: pombo

x-settings: &settings
  POMBO_CONFIG: /etc/pombo/pombo.toml
  POMBO_DATABASE_URL: postgres://pombo:${POSTGRES_PASSWORD:?run deploy/compose/make-secrets}@postgres:5432/pombo
  POMBO_AMQP_URL: amqp://pombo:${RABBITMQ_PASSWORD:?run deploy/compose/make-secrets}@rabbitmq:5672/%2f
  POMBO_ENCRYPTION_KEY: ${POMBO_ENCRYPTION_KEY:?run deploy/compose/make-secrets}
  POMBO_PREVIOUS_ENCRYPTION_KEYS: ${POMBO_PREVIOUS_ENCRYPTION_KEYS:-}
  POMBO_METRICS_LISTEN: 0.0.0.0:9464

x-serving: &serving
  <<: *settings
  POMBO_ADMIN_KEY: ${POMBO_ADMIN_KEY:?run deploy/compose/make-secrets}
  POMBO_LISTEN: 0.0.0.0:8080
  # The gateway, on whichever network Docker picks.
  POMBO_TRUSTED_PROXIES: 10.0.0.0/8,172.16.0.0/12,192.168.0.0/16

x-service: &service
  restart: unless-stopped
  # Unlike the default driver, this one rotates its files.
  logging:
    driver: local

x-role: &role
  <<: *service
  build:
    context: .
    dockerfile: deploy/Dockerfile
  # A bucket and its keys. Not from .env, where any AWS_ variables of the caller's shell would win.
  env_file:
    - {path: deploy/compose/bucket.env, required: false}
  volumes:
    - ./deploy/compose/pombo.toml:/etc/pombo/pombo.toml:ro
  depends_on:
    postgres:
      condition: service_healthy
    rabbitmq:
      condition: service_healthy
  # Longer than any profile's timeout can be. A process exits as soon as it has finished.
  stop_grace_period: 150s
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  ingest:
    <<: *role
    command: [ingest]
    environment: *serving

  api:
    <<: *role
    command: [api]
    environment:
      <<: *serving
      POMBO_SMTP_URL: ${POMBO_SMTP_URL:-}

  worker:
    <<: *role
    command: [worker]
    environment: *settings

  gateway:
    <<: *service
    image: caddy:2.10
    volumes:
      - ./deploy/compose/Caddyfile:/etc/caddy/Caddyfile:ro
    ports: ["127.0.0.1:8080:8080"]
    depends_on: [ingest, api]

  postgres:
    <<: *service
    image: postgres:17
    command: [postgres, -c, max_connections=300, -c, shared_buffers=512MB, -c, max_wal_size=4GB]
    environment:
      POSTGRES_USER: pombo
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?run deploy/compose/make-secrets}
    volumes:
      - postgres:/var/lib/postgresql/data
    shm_size: 256mb
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=pombo]
      interval: 5s
      start_period: 2m

  rabbitmq:
    <<: *service
    image: rabbitmq:4.2
    # The node finds its data by its name.
    hostname: rabbitmq
    environment:
      RABBITMQ_DEFAULT_USER: pombo
      RABBITMQ_DEFAULT_PASS: ${RABBITMQ_PASSWORD:?run deploy/compose/make-secrets}
    volumes:
      - rabbitmq:/var/lib/rabbitmq
    ports: ["127.0.0.1:5672:5672"]
    healthcheck:
      # RabbitMQ's own tools, run as root during the first start, can leave a cookie that the node cannot read.
      test: [CMD, bash, -c, ": </dev/tcp/127.0.0.1/5672"]
      interval: 5s
      start_period: 2m

  prometheus:
    <<: *service
    image: prom/prometheus:v3.5.0
    volumes:
      - ./deploy/prometheus:/etc/prometheus:ro
      - prometheus:/prometheus
    ports: ["127.0.0.1:9090:9090"]

  grafana:
    <<: *service
    image: grafana/grafana:12.1.0
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?run deploy/compose/make-secrets}
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/pombo.json
      GF_ANALYTICS_REPORTING_ENABLED: "false"
    volumes:
      - ./deploy/grafana/provisioning:/etc/grafana/provisioning:ro
      - ./deploy/grafana/dashboard.json:/etc/grafana/dashboards/pombo.json:ro
      - grafana:/var/lib/grafana
    ports: ["127.0.0.1:3000:3000"]
    depends_on: [prometheus]

volumes:
  postgres:
  rabbitmq:
  prometheus:
  grafana:

# PostgreSQL, Temporal with its UI, one API and two workers. See docs/guides/deploy.md.
name: durable-sparc

x-settings: &settings
  SPARC_API_KEYS: ${SPARC_API_KEYS:?set it to caller:key in .env}
  SPARC_DATABASE_URL: postgres://sparc:${AGENT_DATABASE_PASSWORD:?set it in .env}@postgres:5432/sparc
  SPARC_TEMPORAL_UI_URL: http://localhost:8233
  TEMPORAL_ADDRESS: temporal:7233

x-agent: &agent
  build: .
  # The model, its key and any other setting.
  env_file:
    - path: docker/agent.env
      required: false
  depends_on:
    postgres:
      condition: service_healthy
    temporal-namespace:
      condition: service_completed_successfully
  networks: [default, backend]
  restart: unless-stopped
  init: true
  # Above SPARC_DRAIN_SECONDS and the five seconds after it.
  stop_grace_period: 30s
  read_only: true
  cap_drop: [ALL]
  # Repositories' tests run programs from their working folder.
  tmpfs: ['/tmp:exec,mode=1777']
  volumes: [cache:/cache]

services:
  postgres:
    image: postgres:16.13-bookworm
    # Temporal opens a pool for each of its services, and each of our processes up to 11.
    command: [postgres, -c, max_connections=250]
    environment:
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
      AGENT_DATABASE_PASSWORD: ${AGENT_DATABASE_PASSWORD:?set it in .env}
      TEMPORAL_DATABASE_PASSWORD: ${TEMPORAL_DATABASE_PASSWORD:?set it in .env}
    volumes:
      - postgres:/var/lib/postgresql/data
      - ./docker/databases.sql:/docker-entrypoint-initdb.d/databases.sql:ro
    networks: [backend]
    restart: unless-stopped
    shm_size: 256mb
    healthcheck:
      # Over TCP, which stays closed until the databases exist.
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, postgres]
      interval: 3s
      start_period: 60s

  temporal-schema:
    image: temporalio/admin-tools:1.31.0
    entrypoint: [sh, /setup/temporal-schema.sh]
    environment:
      SQL_PLUGIN: postgres12
      SQL_HOST: postgres
      SQL_PORT: '5432'
      SQL_USER: temporal
      SQL_PASSWORD: ${TEMPORAL_DATABASE_PASSWORD:?set it in .env}
    volumes: ['./docker/temporal-schema.sh:/setup/temporal-schema.sh:ro']
    networks: [backend]
    depends_on:
      postgres:
        condition: service_healthy

  temporal:
    image: temporalio/server:1.31.0
    environment:
      DB: postgres12
      DB_PORT: '5432'
      POSTGRES_SEEDS: postgres
      POSTGRES_USER: temporal
      POSTGRES_PWD: ${TEMPORAL_DATABASE_PASSWORD:?set it in .env}
      BIND_ON_IP: 0.0.0.0
      # Fixed for ever at the first start.
      NUM_HISTORY_SHARDS: '16'
      DYNAMIC_CONFIG_FILE_PATH: /etc/temporal/dynamic.yaml
      LOG_LEVEL: warn
    volumes: ['./docker/temporal-dynamic.yaml:/etc/temporal/dynamic.yaml:ro']
    networks: [backend]
    restart: unless-stopped
    depends_on:
      temporal-schema:
        condition: service_completed_successfully
    healthcheck:
      test: [CMD, nc, -z, 127.0.0.1, '7233']
      interval: 3s
      start_period: 120s

  temporal-namespace:
    image: temporalio/admin-tools:1.31.0
    entrypoint: [sh, /setup/temporal-namespace.sh]
    environment:
      TEMPORAL_ADDRESS: temporal:7233
      HISTORY_RETENTION: 7d
    volumes: ['./docker/temporal-namespace.sh:/setup/temporal-namespace.sh:ro']
    networks: [backend]
    depends_on:
      temporal:
        condition: service_healthy

  temporal-ui:
    image: temporalio/ui:2.49.1
    user: 1000:1000
    environment:
      TEMPORAL_ADDRESS: temporal:7233
      TEMPORAL_CORS_ORIGINS: http://localhost:8233
      # It is served over plain HTTP.
      TEMPORAL_CSRF_COOKIE_INSECURE: 'true'
    # It has no login, and can steer every task.
    ports: ['127.0.0.1:8233:8080']
    networks: [default, backend]
    restart: unless-stopped
    depends_on:
      temporal:
        condition: service_healthy
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, 'http://127.0.0.1:8080/healthz']
      interval: 10s
      start_period: 30s

  api:
    <<: *agent
    environment:
      <<: *settings
      SPARC_ROLE: api
    # Keys travel in clear text, so put a TLS proxy in front before opening it further.
    ports: ['127.0.0.1:3000:3000']
    security_opt: ['no-new-privileges:true']

  worker:
    <<: *agent
    environment:
      <<: *settings
      SPARC_ROLE: worker
    deploy:
      replicas: 2
    # Docker's default profiles forbid the namespaces and mounts that bubblewrap makes.
    # Without the last three, TypeScript and JavaScript still run, and Python and repositories do not.
    security_opt:
      - no-new-privileges:true
      - seccomp=unconfined
      - apparmor=unconfined
      - systempaths=unconfined

networks:
  backend:
    internal: true

volumes:
  postgres:
  cache:

# An outside Postgres, in place of the private one that muxcrew runs by default:
#   export MUXCREW_DB_PASSWORD=$(openssl rand -hex 16)    # keep it: the volume remembers it
#   docker compose up -d
#   export MUXCREW_DATABASE_URL=postgres://muxcrew:$MUXCREW_DB_PASSWORD@127.0.0.1:54329/muxcrew
services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: muxcrew
      POSTGRES_DB: muxcrew
      POSTGRES_PASSWORD: ${MUXCREW_DB_PASSWORD:?set MUXCREW_DB_PASSWORD first}
    ports:
      - 127.0.0.1:54329:5432
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, -U, muxcrew]
      interval: 5s

  # muxcrew itself: docker compose --profile app up -d --build. See docs/install.md.
  app:
    profiles: [app]
    build:
      context: .
      dockerfile: config/Dockerfile
      args:
        USER_ID: ${MUXCREW_UID:-1000}
        GROUP_ID: ${MUXCREW_GID:-1000}
        AGENT_CLIS: ${MUXCREW_AGENT_CLIS:-@anthropic-ai/claude-code}
    restart: unless-stopped
    init: true
    stop_grace_period: 30s
    # The page, previews and local models then stay on your loopback, as they do without a container.
    network_mode: host
    depends_on:
      postgres:
        condition: service_healthy
    environment:
      HOME: &home ${MUXCREW_CONTAINER_HOME:-${HOME}/muxcrew-container}
      MUXCREW_DATABASE_URL: postgres://muxcrew:${MUXCREW_DB_PASSWORD}@127.0.0.1:54329/muxcrew
      CLAUDE_CODE_OAUTH_TOKEN:
    working_dir: &projects ${MUXCREW_PROJECTS:-${HOME}/projects}
    # The same paths inside and outside: a repository and its worktrees record where the other is.
    volumes:
      - { type: bind, source: *projects, target: *projects }
      - { type: bind, source: *home, target: *home }

  # For the wiki's files: docker compose --profile s3 up -d. See docs/wiki.md.
  s3:
    profiles: [s3]
    image: chrislusf/seaweedfs:4.18
    restart: unless-stopped
    command: server -dir=/data -s3 -master.telemetry=false -master.volumeSizeLimitMB=256
    environment:
      AWS_ACCESS_KEY_ID: ${MUXCREW_S3_ACCESS_KEY:-}
      AWS_SECRET_ACCESS_KEY: ${MUXCREW_S3_SECRET_KEY:-}
    ports:
      - 127.0.0.1:8333:8333
    volumes:
      - s3:/data

volumes:
  s3:
  postgres:

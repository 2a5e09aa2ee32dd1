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

volumes:
  postgres:

# Built by the app profile of docker-compose.yml. See docs/install.md.
FROM node:24-trixie AS package
WORKDIR /source
COPY . .
RUN npm pack --pack-destination /tmp

FROM node:24-trixie
# The client's major version is that of the compose file's Postgres, which muxcrew backup needs.
RUN apt-get update \
  && apt-get install -y --no-install-recommends tmux bubblewrap postgresql-client-17 git-lfs gh \
  && rm -rf /var/lib/apt/lists/*

ARG AGENT_CLIS=@anthropic-ai/claude-code
COPY --from=package /tmp/muxcrew-*.tgz /tmp/
RUN npm install --global /tmp/muxcrew-*.tgz $AGENT_CLIS && npm cache clean --force

# The image's own user becomes you, so that the files which agents write are yours.
ARG USER_ID=1000
ARG GROUP_ID=1000
RUN groupmod --non-unique --gid "$GROUP_ID" node && usermod --non-unique --uid "$USER_ID" --gid "$GROUP_ID" node
USER node

ENV LANG=C.UTF-8
# What .env sets is meant for every job, also those that no shell has started.
ENV MUXCREW_SHARE_ENVIRONMENT=1
CMD ["muxcrew", "service", "run", "--all"]

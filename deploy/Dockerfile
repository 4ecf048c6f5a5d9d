# From the root of the checkout: docker build --file deploy/Dockerfile --tag slipway:VERSION .
ARG NODE_IMAGE=docker.io/library/node:22.22.3-bookworm-slim

FROM ${NODE_IMAGE} AS build
# better-sqlite3 is compiled when its prebuilt binary is out of reach.
RUN apt-get update && apt-get install --yes --no-install-recommends ca-certificates g++ make python3
WORKDIR /source
COPY . .
RUN JOBS=max npm ci --no-audit --no-fund && node scripts/assemble.js /opt/slipway && chmod -R a+rX /opt/slipway

FROM ${NODE_IMAGE}
# For playbooks and roles: --build-arg MORE_PACKAGES='ansible python3-kubernetes'
ARG MORE_PACKAGES=
RUN apt-get update \
  && apt-get install --yes --no-install-recommends ca-certificates curl openssh-client python3-venv tini ${MORE_PACKAGES} \
  && rm -rf /var/lib/apt/lists/* \
  && groupadd --gid 65532 slipway \
  && useradd --uid 65532 --gid slipway --no-log-init --create-home --home-dir /var/lib/slipway slipway \
  && ln -s /opt/slipway/dist/services/cli/main.js /usr/local/bin/slipway
COPY --from=build /opt/slipway /opt/slipway
ENV SLIPWAY_HOME=/var/lib/slipway/home SLIPWAY_CACHE=/var/lib/slipway/cache
# A command that is run beside the service must not start a second manager.
ENV CI=true
USER 65532:65532
EXPOSE 7470
# tini reaps what scripts leave behind.
ENTRYPOINT ["tini", "--", "slipway"]
CMD ["serve"]

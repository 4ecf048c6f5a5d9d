# shellcheck shell=bash
# What test/run, test/bench/run and deploy/quickstart share. They source it from the root of the checkout.

# Runs a command as the checkout's owner, so that a run under sudo leaves nothing that only root can change.
as_owner() {
  local owner
  owner=$(stat -c %U .)
  if [ "$(id -un)" = "$owner" ] || [ "$EUID" != 0 ] || [ "$owner" = UNKNOWN ]; then
    "$@"
  else
    runuser -u "$owner" -- env PATH="$PATH" "$@"
  fi
}

# become_root SCRIPT ARGUMENT...: starts the script again under sudo, with the same Node.
become_root() {
  [ "$(uname)" = Linux ] || { echo "$1 needs Linux." >&2 && exit 1; }
  [ "$EUID" != 0 ] || return 0
  command -v sudo >/dev/null || { echo "$1 needs root: it makes namespaces, cgroups and loop devices." >&2 && exit 1; }
  echo "$1 needs root: it makes namespaces, cgroups and loop devices. Running it with sudo." >&2
  exec sudo --preserve-env=CI,CHROMIUM,SEED,MINUTES,SCREENSHOTS,BROWSER_TIMEOUT_MS,SLIPWAY_HOME,SLIPWAY_CACHE,SLIPWAY_PORT env PATH="$PATH" "$@"
}

# install_packages NAME...: installs those that are missing, without starting their services.
install_packages() {
  local name missing=()
  for name; do [ "$(dpkg-query -Wf '${db:Status-Status}' "$name" 2>/dev/null)" = installed ] || missing+=("$name"); done
  [ ${#missing[@]} != 0 ] || return 0
  echo "Installing ${missing[*]}"
  apt-get -o DPkg::Lock::Timeout=600 -qq update
  DEBIAN_FRONTEND=noninteractive SYSTEMD_OFFLINE=1 RUNLEVEL=1 NEEDRESTART_SUSPEND=1 \
    apt-get -o DPkg::Lock::Timeout=600 -qq install --no-install-recommends "${missing[@]}" >/dev/null
}

# from_conda_forge FOLDER PACKAGE...: installs them in a folder of the cache, unless that has been done.
from_conda_forge() {
  local prefix=${SLIPWAY_CACHE:-$HOME/.cache/slipway}/$1
  shift
  [ ! -s "$prefix/conda-meta/history" ] || return 0
  command -v micromamba >/dev/null || {
    echo "Installing $* from conda-forge takes micromamba. Put it on PATH: https://mamba.readthedocs.io" >&2 && exit 1
  }
  echo "Installing $*"
  micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$@"
}

# compile [--tests]: leaves a working dist/.
compile() {
  PATH=$PATH:/usr/local/sbin:/usr/local/bin:/usr/sbin:/sbin
  command -v node >/dev/null || { echo 'Node is not on PATH. Run this without sudo: it asks for root itself.' >&2 && exit 1; }
  if [ ! node_modules/.package-lock.json -nt package-lock.json ]; then
    # better-sqlite3 is compiled when its prebuilt binary is out of reach.
    [ "$EUID" != 0 ] || install_packages g++ make python3
    as_owner env JOBS=max npm ci --no-audit --no-fund --loglevel=error
  fi
  as_owner node scripts/build.js "$@"
}

# build [--tests]: leaves a working dist/, and everything that a local cluster needs.
build() {
  compile "$@"
  node dist/services/cli/main.js doctor --fix
  if [ "${1:-}" = --tests ]; then node dist/test/support/fetch-binaries.js; fi
}

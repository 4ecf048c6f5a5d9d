# shellcheck shell=bash
# Goes before each of the other scripts. Their variables in capitals are set by whoever sends them.
umask 022
PATH=/opt/slipway:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin

# A script whose sender crashed may still be running.
exec 9>/run/slipway-bootstrap.lock
flock 9

die() {
  echo "$*" >&2
  exit 1
}

has_systemd() { [ -d /run/systemd/system ]; }

# install_missing PROGRAM=PACKAGE...: installs, from the image's own sources, the package of each program that it lacks.
install_missing() {
  local pair missing=() deadline=$((SECONDS + 120))
  for pair; do command -v "${pair%=*}" >/dev/null || missing+=("${pair#*=}"); done
  ((${#missing[@]} > 0)) || return 0
  command -v apt-get >/dev/null || die "The image has no apt-get to install ${missing[*]} with. Use one that has them."
  # A new machine may be updating its lists by itself, and apt-get does not wait for that lock.
  until apt-get -qq update; do
    ((SECONDS < deadline)) || die "The image's package sources cannot be read."
    sleep 3
  done
  DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=600 install --no-install-recommends "${missing[@]}" >/dev/null
}

# put PATH [MODE]: writes standard input to a file, whole or not at all.
put() {
  mkdir -p "${1%/*}"
  (umask 077 && cat >"$1.new")
  chmod "${2:-644}" "$1.new"
  mv "$1.new" "$1"
}

# start NAME PROGRAM [ARGUMENT...]: starts a program afresh, and has it run from now on.
start() {
  local name=$1 folder=/etc/slipway/services/$1
  shift
  put "$folder/run" 755 <<END
#!/bin/bash
export PATH=$PATH
exec ${@@Q} 2>&1
END
  if has_systemd; then start_with_systemd "$name" "$folder"; else start_with_s6 "$name" "$folder"; fi
}

start_with_systemd() {
  put "/etc/systemd/system/slipway-$1.service" <<END
[Unit]
Description=$1, for Slipway
Wants=network-online.target
After=network-online.target
StartLimitIntervalSec=0

[Service]
ExecStart=$2/run
Restart=always
RestartSec=1
# Containers outlive a restart of containerd, and manage their own cgroups.
KillMode=process
Delegate=yes
LimitNOFILE=1048576
TasksMax=infinity

[Install]
WantedBy=multi-user.target
END
  systemctl enable --quiet "slipway-$1"
  systemctl restart "slipway-$1"
}

start_with_s6() {
  put "$2/log/run" 755 <<END
#!/bin/sh
exec s6-log n2 s10000000 /var/log/$1
END
  if s6-svok "$2"; then s6-svc -wr -ru "$2"; else s6-svscanctl -a /etc/slipway/services; fi
  # Or a stop that comes at once would miss it.
  await "$1" s6-svok "$2"
  await "$1" s6-svok "$2/log"
}

restart() {
  if has_systemd; then systemctl restart "slipway-$1"; else s6-svc -wr -r "/etc/slipway/services/$1"; fi
}

# stop NAME: ends a service for good.
stop() {
  local folder=/etc/slipway/services/$1
  [ -d "$folder" ] || return 0
  if has_systemd; then
    systemctl disable --quiet --now "slipway-$1"
    rm -r "/etc/systemd/system/slipway-$1.service" "$folder"
  else
    ! s6-svok "$folder" || s6-svc -wd -dk "$folder"
    # Its supervisor may still be writing there.
    await "$1" rm -rf "$folder"
    s6-svscanctl -an /etc/slipway/services
  fi
}

last_words() {
  if has_systemd; then journalctl --quiet --output cat --lines 5 --unit "slipway-$1"; else tail -n 5 "/var/log/$1/current"; fi
}

# await SERVICE COMMAND...: waits until the command succeeds, or fails with the end of the service's log.
await() {
  local service=$1 deadline=$((SECONDS + 300))
  shift
  until "$@" >/dev/null 2>&1; do
    ((SECONDS < deadline)) || die "$service is not ready after five minutes. Its log ends: $(last_words "$service")"
    sleep 0.05
  done
}

listens() { : <"/dev/tcp/$1/$2"; }

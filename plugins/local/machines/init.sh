#!/bin/sh
# The last stage of a machine's PID 1, inside the machine: it gives it an identity, and starts its services.
set -eu
name=$1 address=$2 nameserver=$3
user_data=/var/lib/slipway/user-data

hostname "$name"
if [ ! -s /etc/machine-id ]; then
  echo "$name" >/etc/hostname
  printf '127.0.0.1 localhost\n%s %s\n' "$address" "$name" >/etc/hosts
  echo "nameserver $nameserver" >/etc/resolv.conf
  tr -d - </proc/sys/kernel/random/uuid >/etc/machine-id
fi

if [ -e $user_data ]; then
  /bin/sh $user_data >/var/log/user-data.log 2>&1 || echo $? >$user_data.failed
  rm $user_data
fi
[ ! -e $user_data.failed ] || exit 1
[ -e /etc/ssh/ssh_host_ed25519_key ] || ssh-keygen -q -t ed25519 -N '' -f /etc/ssh/ssh_host_ed25519_key

# The host keeps our output in memory, which is no place for services to write to.
exec s6-svscan /etc/slipway/services >>/var/log/services.log 2>&1

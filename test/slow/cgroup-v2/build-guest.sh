#!/bin/bash
# Builds a Debian system with Debian's kernel and systemd, which boots, runs /work/run from its second disk, and ends.
#
#   build-guest.sh FOLDER
set -euo pipefail
cd "$1"
packages=(
  linux-image-cloud-amd64 systemd-sysv udev kmod
  iproute2 nftables slirp4netns haproxy libstdc++6 curl procps
)
mmdebstrap --mode=root --variant=minbase --keyring=/usr/share/keyrings/debian-archive-keyring.gpg \
  --include="${packages[*]}" bookworm root

mkdir root/work
echo guest >root/etc/hostname
cat >root/etc/systemd/system/work.service <<'END'
[Unit]
SuccessAction=poweroff-immediate
FailureAction=poweroff-immediate

[Service]
Type=oneshot
ExecStart=mount /dev/vdb /work
ExecStart=sh /work/run
StandardOutput=tty
TTYPath=/dev/ttyS1
TasksMax=infinity
END

cp root/boot/vmlinuz-* kernel
cp root/boot/initrd.img-* initrd
mke2fs -q -t ext4 -d root system.img 12G
rm -r root

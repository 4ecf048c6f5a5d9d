#!/bin/bash
# The first stage of a machine's PID 1, in new namespaces but still on the host's files: it plugs the machine in.
# start.ts sets the variables that all three stages read.
set -euo pipefail
umask 022

ip -batch - <<END
link set lo up
link add eth0 address $MAC type veth peer $PORT netns $ROUTER
address add $ADDRESS/$PREFIX dev eth0
link set eth0 up
route add default via $GATEWAY
END
nsenter --net="$ROUTER" ip link set "$PORT" master "$BRIDGE" up
: >"$CONNECTED_MARK"

# A cgroup namespace is rooted wherever the process is when it is made.
[ -z "$V2_CGROUP" ] || echo 0 >"$V2_CGROUP/cgroup.procs"
exec unshare --cgroup bash "${0%/*}/confine.sh"

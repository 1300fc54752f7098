#!/usr/bin/env bash
# slurm_cluster.sh FOLDER COMMAND...: runs COMMAND beside a real one-node Slurm cluster.
#
# The cluster has its own network and process namespaces, so it can reach nothing else, and its
# daemons end with the command. Needs root.
set -euo pipefail
if (($$ != 1)); then
  exec unshare --net --uts --pid --fork --kill-child --mount-proc "$0" "$@"
fi
folder=$1
shift
mkdir -p "$folder/state" "$folder/spool"
hostname localhost
ip link set lo up
# getaddrinfo gives no IPv4 address to a host whose only one is 127.0.0.1.
ip address add 127.0.0.2/8 dev lo

export SLURM_CONF=$folder/slurm.conf
cat >"$SLURM_CONF" <<END
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthInfo=socket=$folder/munge
StateSaveLocation=$folder/state
SlurmdSpoolDir=$folder/spool
SlurmctldPidFile=$folder/slurmctld.pid
SlurmdPidFile=$folder/slurmd.pid
ProctrackType=proctrack/linuxproc
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
NodeName=localhost NodeAddr=127.0.0.1 CPUs=2
PartitionName=all Nodes=ALL Default=YES
END

(umask 077 && head -c 64 /dev/urandom >"$folder/munge.key")
munged --force --socket "$folder/munge" --key-file "$folder/munge.key" \
  --pid-file "$folder/munged.pid" --seed-file "$folder/munge.seed" --log-file "$folder/munged.log"
slurmctld -L "$folder/slurmctld.log"
slurmd -L "$folder/slurmd.log"
"$@"

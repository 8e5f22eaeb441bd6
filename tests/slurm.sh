#!/usr/bin/env bash
# A one-node Slurm on loopback, with a stand-in for a GPU: tests/slurm.sh FOLDER
# It needs root and Debian's slurm-wlm and munge, and runs until it is terminated.
# Put FOLDER/bin first on PATH to use it.
set -euo pipefail
folder=$1
node=$(hostname -s)
read -r controller_port node_port < <(python3 -c '
import socket
free = [socket.create_server(("127.0.0.1", 0)) for _ in range(2)]
print(*(each.getsockname()[1] for each in free))')

mkdir -p "$folder/state" "$folder/spool" "$folder/bin"
# Snakemake clears SLURM_* before it calls srun, so each client is told where the config is.
for client in sacct sacctmgr sbatch scancel scontrol sinfo squeue srun; do
  printf '#!/bin/sh\nSLURM_CONF=%q exec /usr/bin/%s "$@"\n' "$folder/slurm.conf" "$client" >"$folder/bin/$client"
  chmod +x "$folder/bin/$client"
done
head -c 128 /dev/urandom >"$folder/munge.key"
chmod 600 "$folder/munge.key"
echo "Name=gpu File=/dev/null" >"$folder/gres.conf"
cat >"$folder/slurm.conf" <<CONF
ClusterName=b2t
SlurmctldHost=$node(127.0.0.1)
SlurmctldPort=$controller_port
SlurmdPort=$node_port
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthType=auth/munge
AuthInfo=socket=$folder/munge.socket
StateSaveLocation=$folder/state
SlurmdSpoolDir=$folder/spool
SlurmctldPidFile=$folder/slurmctld.pid
SlurmdPidFile=$folder/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1
GresTypes=gpu
KillWait=2
NodeName=$node NodeAddr=127.0.0.1 CPUs=$(nproc) RealMemory=64000 Gres=gpu:1
PartitionName=test Nodes=$node Default=YES State=UP
CONF

export SLURM_CONF=$folder/slurm.conf
trap 'kill $(jobs -p); wait' EXIT
munged --foreground --force --key-file "$folder/munge.key" --socket "$folder/munge.socket" \
  --pid-file "$folder/munged.pid" --seed-file "$folder/munged.seed" &
until [ -S "$folder/munge.socket" ]; do sleep 0.1; done
slurmctld -D &
slurmd -D &
wait

#!/bin/sh
# Runs a script beside a Slurm whose one node has 2 sockets of 16 cores with 2 threads. The caller
# gives it network, host name and process namespaces of its own, so that Slurm listens only on a
# private loopback and ends with the script.
set -e
ip link set lo up
ip address add 127.0.0.2/8 dev lo # Slurm resolves nothing on a host with only 127.0.0.1.
hostname node

mkdir state spool
export SLURM_CONF="$PWD/slurm.conf"
cat >"$SLURM_CONF" <<END
ClusterName=test
SlurmctldHost=node(127.0.0.1)
AuthType=auth/none
CredType=cred/none
SlurmUser=root
StateSaveLocation=$PWD/state
SlurmdSpoolDir=$PWD/spool
SlurmctldPidFile=$PWD/slurmctld.pid
SlurmdPidFile=$PWD/slurmd.pid
ProctrackType=proctrack/pgid
TaskPlugin=task/affinity
SelectType=select/cons_tres
SelectTypeParameters=CR_Core
MailProg=/bin/true
NodeName=node NodeAddr=127.0.0.1 Sockets=2 CoresPerSocket=16 ThreadsPerCore=2
PartitionName=all Nodes=node Default=YES
END
slurmctld -D >&2 &
slurmd -D >&2 &
until sinfo --noheader | grep -q idle; do sleep 0.1; done
sh -e "$1"

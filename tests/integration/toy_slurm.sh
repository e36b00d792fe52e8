#!/usr/bin/env bash
# Runs a command beside a real Slurm of one node, which lasts as long as the command does.
#
# usage: toy_slurm.sh COMMAND [ARGUMENT ...]      as root, with Debian's slurm-wlm, munge and iproute2
#
# The command, the daemons and the jobs get namespaces of their own: their only network is loopback, the machine's
# /etc/slurm stays as it is, and the kernel ends them all with this script. The node has two stand-in GPUs.
# Jobs in the partition `urgent` pre-empt the others. TOY_SLURM_CPUS sets how many cores the node offers.
set -euo pipefail

if [[ $$ != 1 ]]; then
    exec unshare --net --mount --pid --mount-proc --kill-child bash "$0" "$@"
fi

ip link set lo up
ip address add 127.0.0.2/8 dev lo # with 127.0.0.1 alone, getaddrinfo finds no address for Slurm to use

home=/etc/slurm
export SLURM_CONF=$home/toy.conf # not the default, as at some sites
mount -t tmpfs -o mode=755 toy-slurm $home
mkdir $home/controller $home/node

node=$(hostname --short)
cat >$SLURM_CONF <<END
ClusterName=toy
SlurmUser=root
SlurmctldHost=$node(127.0.0.1)
AuthInfo=socket=$home/munge.socket
StateSaveLocation=$home/controller
SlurmctldPidFile=$home/controller.pid
SlurmdSpoolDir=$home/node
SlurmdPidFile=$home/node.pid
SlurmdParameters=config_overrides
ProctrackType=proctrack/linuxproc
MessageTimeout=60
MinJobAge=36000
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
PreemptType=preempt/partition_prio
PreemptMode=CANCEL
GresTypes=gpu
NodeName=$node NodeAddr=127.0.0.1 CPUs=${TOY_SLURM_CPUS:-2} RealMemory=64000 Gres=gpu:2
PartitionName=DEFAULT Nodes=$node State=UP
PartitionName=cpu Default=YES
PartitionName=gpu
PartitionName=urgent PriorityTier=2
END
for number in 0 1; do
    mknod $home/gpu$number c 1 3 # like /dev/null
done
echo "Name=gpu File=$home/gpu[0-1]" >$home/gres.conf

daemon() {
    "$@" &>"$home/$1.log" </dev/null &
}

wait_for() {
    local deadline=$((SECONDS + 120))
    until "$@" &>/dev/null; do
        if ((SECONDS > deadline)); then
            tail $home/*.log >&2
            exit 1
        fi
        sleep 0.2
    done
}

controller_listens() { [[ $(ss --no-header --listening --tcp sport 6817) ]]; }
node_is_idle() { [[ $(sinfo --noheader --partition cpu --format %t) == idle ]]; }

mungekey --create --keyfile $home/munge.key
daemon munged --foreground --key-file $home/munge.key --socket $home/munge.socket \
    --pid-file $home/munge.pid --seed-file $home/munge.seed
wait_for munge --no-input --socket $home/munge.socket
daemon slurmctld -D
wait_for controller_listens
daemon slurmd -D
wait_for node_is_idle

"$@"
exit # so that this shell, which adopts orphaned processes, is not replaced by the command

"""A real one-node Slurm of a test's own, in namespaces with no way out."""

import os
import shutil
import subprocess

import pytest

from runs import ROOT

CORES = len(os.sched_getaffinity(0))


SETTINGS = f"""
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthType=auth/none
CredType=cred/none
StateSaveLocation=/var/spool/state
SlurmdSpoolDir=/var/spool/slurmd
SlurmctldPidFile=/var/spool/slurmctld.pid
SlurmdPidFile=/var/spool/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
DefMemPerNode=500
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0
JobCompType=jobcomp/filetxt
JobCompLoc={{jobs}}
NodeName=localhost NodeAddr=127.0.0.1 CPUs={CORES} RealMemory=4000
PartitionName=all Nodes=localhost Default=YES State=UP
"""


# The daemons end with the PID namespace. Slurm resolves no name if 127.0.0.1 is the only address.
ON_A_CLUSTER = """
hostname localhost && ip link set lo up && ip address add 127.0.0.2/8 dev lo || exit
mount -t tmpfs none /etc/slurm && mount -t tmpfs none /var/spool && cp "$0" /etc/slurm/slurm.conf &&
mkdir /var/spool/state && slurmctld && slurmd || exit
timeout 60 sh -c 'until sinfo --noheader --format %T | grep -q idle; do sleep 1; done' || exit
"$@"
"""


NAMESPACES = ["unshare", "--net", "--uts", "--pid", "--fork", "--kill-child", "--mount-proc"]

needs_slurm = pytest.mark.skipif(
    os.getuid() != 0 or not all(map(shutil.which, ("slurmctld", "slurmd", "sbatch", "ip"))),
    reason="needs root, and Slurm's daemons and commands",
)


def run_on_slurm(folder, *arguments):
    """Returns Slurm's log of the jobs."""
    (settings := folder / "slurm.conf").write_text(SETTINGS.format(jobs=folder / "jobs"))
    subprocess.check_call([ROOT / "run", "--profile", "slurm", "--version"])  # installs the plugin
    plain = ["--profile", "slurm", "--slurm-status-command", "squeue", "--slurm-no-account"]
    quick = ["--slurm-init-seconds-before-status-checks", "1"]
    cluster = [*NAMESPACES, "sh", "-c", ON_A_CLUSTER, settings]
    command = [*cluster, ROOT / "run", *arguments, *plain, *quick]
    subprocess.run(command, cwd=folder, check=True, timeout=900)
    return (folder / "jobs").read_text()

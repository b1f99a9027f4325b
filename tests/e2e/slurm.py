"""A Slurm cluster of two nodes, in namespaces of its own: it listens only on its own loopback
device, and all its processes end with the first."""
import contextlib
import getpass
import os
import shlex
from pathlib import Path

import pytest

from harness import SOURCE, need, run, started, wait_until
from mpi import SETTINGS, isolated

NODES = "node1", "node2"

CONFIGURATION = """
ClusterName=test
SlurmctldHost=control(127.0.0.1)
SlurmUser={user}
SlurmdUser={user}
AuthInfo=socket={home}/munge
PluginDir={plugins}
PlugStackConfig=/dev/null
MailProg=/bin/true
StateSaveLocation={home}
SlurmctldPidFile={home}/control.pid
SlurmdPidFile={home}/%n.pid
SlurmdSpoolDir={home}/%n
TmpFS={home}/%n
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1
SlurmdParameters=config_overrides
NodeName=node1 NodeAddr=127.0.0.1 Port=6821 CPUs=16
NodeName=node2 NodeAddr=127.0.0.1 Port=6822 CPUs=16
PartitionName=all Nodes=ALL Default=YES
"""

# Each node has a host name of its own, as lastprof and the MPI libraries go by that.
DAEMONS = """
set -e
echo 127.0.0.1 localhost control node1 node2 >hosts
mount --bind hosts /etc/hosts
named() { unshare --uts sh -c 'hostname "$0" && exec "$@"' "$@"; }
mungekey --create --keyfile="$PWD/key"
munged --foreground --force --socket="$PWD/munge" --key-file="$PWD/key" \\
  --pid-file="$PWD/munge.pid" --seed-file="$PWD/seed" &
until [ -S munge ]; do sleep 0.05; done
named control slurmctld -D -i &
until scontrol ping; do sleep 0.05; done
for node in node1 node2; do
  mkdir $node
  named $node slurmd -D -N $node -d "$(command -v slurmstepd)" &
done
echo started >started
read -r _
"""


def at_terminal(*command, typed="", **options):
    """Runs a command with a terminal of its own; all that it shows is in `stdout`."""
    need("script")
    return run("script", "--quiet", "--return", "--command", shlex.join(map(str, command)),
               "/dev/null", input=typed, **options)


class Cluster:
    def __init__(self, prefix):
        self.prefix = prefix  # runs a command on the cluster's login node

    def run(self, *command, **options):
        return run(*self.prefix, *command, **options)

    def submit(self, *commands, options=()):
        """Starts a batch job on both nodes that writes to `out`, and returns its ID."""
        lines = (shlex.join(map(str, command)) for command in commands)
        return self.submit_file(*options, input="\n".join(["#!/bin/sh -e", *lines, ""]))

    def submit_file(self, *words, **options):
        return self.run("sbatch", "--parsable", "-N2", "-o", "out", *words,
                        **options).stdout.strip()

    def states(self, job):
        """Of the job, or of all tasks of an array."""
        return set(self.run("squeue", "-h", "-t", "all", "-j", job, "-o", "%T").stdout.split())

    def requeue(self, job):
        """Slurm would hold it back for two minutes; its nodes need only a later second."""
        self.run("scontrol", "requeue", job)
        wait_until(lambda: self.states(job) == {"PENDING"})
        self.run("scontrol", "update", f"job={job}", "StartTime=now+2")

    def type_into(self, shell, *lines):
        """Runs the lines at a terminal, in the shell that the command starts. Returns its text."""
        Path("typed").write_text("\n".join([*lines, ""]))
        return at_terminal(*self.prefix, *shell, typed=". ./typed; exit\n").stdout

    def wait(self, job, state="COMPLETED"):
        """Returns the job's output, once it has ended in that state."""
        wait_until(lambda: not self.states(job) & {"PENDING", "CONFIGURING", "RUNNING",
                                                   "COMPLETING"})
        output = Path("out").read_text()
        assert self.states(job) == {state}, output
        return output


@contextlib.contextmanager
def cluster(home):
    unpacked = run(SOURCE / "scripts/unpack-slurm", status=None)
    if unpacked.returncode:
        pytest.skip(f"cannot unpack Debian's Slurm: {unpacked.stderr.strip()}")
    root = Path(unpacked.stdout.strip())
    (plugins,) = root.glob("usr/lib/*/slurm-wlm")
    (home / "slurm.conf").write_text(
        CONFIGURATION.format(user=getpass.getuser(), home=home, plugins=plugins))
    environment = ("env", f"SLURM_CONF={home}/slurm.conf", f"LD_LIBRARY_PATH={plugins}",
                   f"PATH={root}/usr/bin:{root}/usr/sbin:{os.environ['PATH']}")
    command = [*isolated(), *environment, "unshare", "--pid", "--kill-child", "--mount-proc",
               "sh", "-c", DAEMONS]
    with open(home / "log", "w") as log, started(command, cwd=home, stdout=log, stderr=log) as top:
        wait_until(lambda: top.poll() is not None or (home / "started").exists())
        assert top.poll() is None, (home / "log").read_text()
        user = ("--user", "--preserve-credentials") if os.geteuid() else ()
        made = Cluster(("nsenter", "--target", str(top.pid), *user, "--net", *environment,
                        *SETTINGS, "OMPI_MCA_btl=self,vader,tcp", "OMPI_MCA_btl_tcp_if_include=lo",
                        "OMPI_MCA_mpi_yield_when_idle=1"))
        wait_until(lambda: made.run("sinfo", "-h", "-o", "%D %t").stdout == "2 idle\n")
        yield made

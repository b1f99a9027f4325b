"""Debian's Open MPI and MPICH on shared memory, where nothing can listen to the outside.

    program = OPEN_MPI.compile("mpi/uneven.c", folder)
    run(*OPEN_MPI.mpirun(4), *recorder(program, 100))
    record(*OPEN_MPI.launcher(4), program, 100, under=isolated())
"""
import atexit
import functools
import os
import shlex
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

import pytest

from harness import LASTPROF, MS, Noisy, about, compile_program, line_of, need, report, run

# Slurm resolves no address at all while 127.0.0.1 is the only one.
LOOPBACK = 'PATH=$PATH:/usr/sbin:/sbin; ip link set lo up && ip address add 127.0.0.2/8 dev lo'
SETTINGS = ("OMPI_ALLOW_RUN_AS_ROOT=1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1",
            "OMPI_MCA_pml=ob1", "OMPI_MCA_btl=self,vader", "OMPI_MCA_oob_tcp_if_include=lo",
            "OMPI_MCA_btl_vader_single_copy_mechanism=none", "UCX_TLS=self,posix",
            "UCX_LOG_LEVEL=error")


def unshare(*namespaces):
    """A prefix that makes namespaces, with the right to set them up, as root or not."""
    rights = ("--map-current-user", "--keep-caps") if os.geteuid() else ()
    return "unshare", *rights, *namespaces


def own_session_folder():
    """Open MPI's launchers make and remove one folder in /tmp, and two at once can fail on it."""
    folder = tempfile.mkdtemp(prefix="ompi")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    os.chmod(folder, 0o1777)
    return f"OMPI_MCA_orte_tmpdir_base={folder}"


@functools.cache
def isolated():
    """A prefix that gives a command a network of its own, with only a loopback device."""
    need("unshare")
    prefix = (*unshare("--net"), "sh", "-c", f'({LOOPBACK}) && exec "$@"', "sh", "env", *SETTINGS,
              own_session_folder())
    done = run(*prefix, "true", status=None)
    if done.returncode:
        pytest.skip(f"cannot make a network namespace: {done.stderr.strip()}")
    return prefix


@dataclass(frozen=True)
class Mpi:
    name: str
    options: tuple

    def __str__(self):
        return self.name

    def launcher(self, ranks):
        """The launcher's own words. Run them, or the lastprof that gets them, under isolated()."""
        need(f"mpirun.{self.name}")
        return f"mpirun.{self.name}", *self.options, "-n", str(ranks)

    def mpirun(self, ranks):
        """A prefix that starts a command as so many ranks."""
        return *isolated(), *self.launcher(ranks)

    def compile(self, source, folder, *flags):
        """Builds a source of tests/programs, or one at an absolute path, into the folder."""
        return compile_program(f"mpicc.{self.name}", source, "-g", "-D_GNU_SOURCE", *flags,
                               to=Path(folder) / f"{Path(source).stem}-{self.name}")


OPEN_MPI = Mpi("openmpi", ("--oversubscribe", "--bind-to", "none"))
MPICH = Mpi("mpich", ("-launcher", "fork", "-hosts", "127.0.0.1", "-localhost", "127.0.0.1"))
BOTH = OPEN_MPI, MPICH

# Where lastprof stands: in each rank, in front of the launcher, or running it.
FORMS = "inside", "outside", "option"


def job_command(form, launcher, arguments, *command):
    """The words that start `lastprof ARGUMENTS -- COMMAND` as a job."""
    words = {"inside": (*launcher, LASTPROF, *arguments, "--"),
             "outside": (LASTPROF, *arguments, "--", *launcher),
             "option": (LASTPROF, *arguments, "--launcher", shlex.join(launcher), "--")}[form]
    return [str(word) for word in (*words, *command)]


def assert_last_rank_is_slow(recording="rec", ranks=4):
    """The recording is of `uneven`, whose last rank has three times the work of each other."""
    row = report(recording, "line", "--across", "rank").row(
        function="uneven", line=line_of("mpi/uneven.c", "uneven"))
    assert (row["n"], row["max_rank"]) == (ranks, ranks - 1)
    assert row["imbalance"] == Noisy(3 * ranks / (ranks + 2) - 1, rel=0.1)


def work_by_rank(recording="rec"):
    """The time in `uneven`, in the order of the ranks."""
    rows = report(recording, "rank,function").where(function="uneven")
    return [row["cpu_clock"] for row in sorted(rows, key=lambda row: row["rank"])]


def known_work(ms, ranks):
    return [about(ms * MS, MS)] * (ranks - 1) + [about(3 * ms * MS, MS)]

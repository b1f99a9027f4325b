"""Debian's Open MPI and MPICH on shared memory, where nothing can listen to the outside.

    program = OPEN_MPI.compile("mpi/uneven.c", folder)
    run(*OPEN_MPI.mpirun(4), *recorder(program, 100))
    record(*OPEN_MPI.launcher(4), program, 100, under=isolated())
"""
import functools
import os
from dataclasses import dataclass
from pathlib import Path

import pytest

from harness import compile_program, need, run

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


@functools.cache
def isolated():
    """A prefix that gives a command a network of its own, with only a loopback device."""
    need("unshare")
    prefix = (*unshare("--net"), "sh", "-c", f'({LOOPBACK}) && exec "$@"', "sh", "env", *SETTINGS)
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

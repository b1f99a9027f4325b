"""Jobs under Open MPI 5 and Intel MPI. `scripts/check-install launchers` installs those, names
their folders in LASTPROF_OPEN_MPI_5 and LASTPROF_INTEL_MPI, and runs this file."""
import os
from pathlib import Path

import pytest

import slurm
from harness import MS, SHARES, TIMER, about, assert_says, compile_program, recorder, report, run
from mpi import FORMS, isolated, job_command
from test_mpi_calls import assert_as_expected

OPEN_MPI_5 = f"{os.environ['LASTPROF_OPEN_MPI_5']}/bin/mpirun", "--oversubscribe", "-n", "2"
INTEL_BIN = f"{os.environ['LASTPROF_INTEL_MPI']}/bin"
INTEL = f"{INTEL_BIN}/mpirun", "-n", "2"
CONTAINER = "unshare", "--pid", "--fork", "--mount-proc"


@pytest.fixture(scope="module", autouse=True)
def intel_on_path():
    """Its mpirun looks there for the rest."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", f"{INTEL_BIN}:{os.environ['PATH']}")
        yield


@pytest.fixture(scope="module")
def cluster(tmp_path_factory, intel_on_path):
    with slurm.cluster(tmp_path_factory.mktemp("slurm")) as made:
        yield made


def work_by_rank(folder):
    rows = report(folder, "rank,function").where(function="sixty")
    return [row["cpu_clock"] for row in sorted(rows, key=lambda row: row["rank"])]


def assert_launches_kept_apart():
    """They ran `shares` for 100 and 300 ms."""
    folders = sorted(Path().glob("lastprof-*"), key=lambda folder: folder.stat().st_mtime)
    assert [work_by_rank(folder) for folder in folders] == [[about(60 * MS, MS)] * 2,
                                                            [about(180 * MS, MS)] * 2]


@pytest.mark.parametrize("launcher", [OPEN_MPI_5, INTEL], ids=["openmpi5", "intel"])
@pytest.mark.parametrize("form", FORMS)
def test_launches_in_containers_get_a_recording_each(launcher, form):
    for ms in 100, 300:
        command = job_command(form, launcher, ("run", *TIMER), SHARES, ms)
        done = run(*isolated(), *CONTAINER, *command)
        assert done.stderr.count("Report:") == 1
    assert_launches_kept_apart()


@pytest.mark.parametrize("nodes", [1, 2])
@pytest.mark.parametrize("form", ["inside", "outside"])
def test_intel_mpi_in_a_batch_job(cluster, nodes, form):
    launches = [job_command(form, INTEL, ("run", *TIMER), SHARES, ms) for ms in (100, 300)]
    output = cluster.wait(cluster.submit(*launches, options=[f"-N{nodes}", "-n2"]))
    assert output.count("Report:") == 2
    assert_launches_kept_apart()


def test_intel_mpis_ranks_still_find_each_other(cluster):
    command = recorder(*INTEL, "IMB-MPI1", "-iter", 5, "-msglog", 1, "PingPong")
    assert_says(cluster.wait(cluster.submit(command, options=["-N1", "-n2"])), "#processes = 2")
    assert sorted(report(by="rank").values("rank")) == [0, 1]


@pytest.mark.parametrize("launcher, part",
                         [(OPEN_MPI_5, "messages"), (OPEN_MPI_5, "unmatched"), (INTEL, "messages")],
                         ids=["openmpi5-messages", "openmpi5-unmatched", "intel-messages"])
def test_calls_are_exact(launcher, part):
    """Intel's runtime has no mpi.h, but it has MPICH's ABI. It crashes in `unmatched`, with or
    without lastprof."""
    prefix = Path(launcher[0]).parents[1]
    headers = [f"-I{prefix}/include"]
    if launcher is INTEL:
        headers = [word for word in run("mpicc.mpich", "-show").stdout.split() if word[:2] == "-I"]
    program = compile_program("cc", "mpi/every_call.c", "-g", *headers, "-Wl,--no-as-needed",
                              prefix / "lib/libmpi.so", f"-Wl,-rpath,{prefix}/lib")

    run(*isolated(), "I_MPI_FABRICS=shm", *launcher[:-1], 3,
        *recorder(program, part, flags=["--mpi"]))
    assert_as_expected(3)

"""POP's efficiencies, against what the programs are built to do and measure by MPI_Wtime."""
import re
from pathlib import Path

import pytest

from harness import Noisy, Table, assert_says, lastprof, need, parse_csv, recorder, report, run
from mpi import FORMS, MPICH, OPEN_MPI, isolated, job_command

COLUMNS = ["step", "command", "ranks", "seconds", "max_rss_bytes", "parallel_efficiency",
           "load_balance", "communication_efficiency", "serialisation_efficiency",
           "transfer_efficiency", "thread_efficiency"]
YIELDING = "--mca", "mpi_yield_when_idle", "1"
MIB = 1 << 20


def within_5_points(share):
    return Noisy(share, abs=0.05)


def efficiency(recording="rec", *flags):
    return Table(lastprof("report", recording, "--efficiency", "--format", "json", *flags))


def mpi_share(recording="rec"):
    return int(re.search(r"MPI (\d+)%", lastprof("report", recording).stdout)[1]) / 100


def factors_by_wtime(output):
    """From the times that `lockstep` prints."""
    lines = re.findall(r"^(?:elapsed|outside) (.*)$", output, re.MULTILINE)
    elapsed, *ranks = [[float(word) for word in line.split()] for line in lines]
    totals = [sum(steps) for steps in ranks]
    mean = sum(totals) / len(totals)
    on_instant_network = sum(max(step) for step in zip(*ranks))
    return {"parallel_efficiency": mean / elapsed[0],
            "load_balance": mean / max(totals),
            "serialisation_efficiency": max(totals) / on_instant_network,
            "transfer_efficiency": on_instant_network / elapsed[0]}


@pytest.mark.parametrize("mpi, ranks, options, way", [
    pytest.param(OPEN_MPI, 2, ("--mca", "mpi_yield_when_idle", "0"), "spin", id="spinning"),
    pytest.param(OPEN_MPI, 2, YIELDING, "spin", id="yielding"),
    pytest.param(OPEN_MPI, 2, (), "sleep", id="sleeping"),
    pytest.param(OPEN_MPI, 4, YIELDING, "spin", id="oversubscribed-yielding"),
    pytest.param(MPICH, 4, (), "spin", id="oversubscribed-spinning")])
def test_factors_hold_however_ranks_wait(mpi, ranks, options, way):
    program = mpi.compile("mpi/lockstep.c", Path.cwd())
    done = run(*mpi.mpirun(ranks), *options,
               *recorder(program, way, 2, 100_000, 150_000, 400_000, 300_000))
    known = factors_by_wtime(done.stdout)

    row = efficiency().row(step=1)
    assert row["ranks"] == ranks
    for factor, share in known.items():
        assert row[factor] == within_5_points(share), factor
    assert mpi_share() == within_5_points(1 - known["parallel_efficiency"])


def test_ranks_that_take_turns_and_their_report():
    need("gnuplot")
    program = OPEN_MPI.compile("mpi/lockstep.c", Path.cwd())
    run(*OPEN_MPI.mpirun(1), *recorder(program, "spin", 1, 0, 0, 300_000, 0, to="one"))
    done = run(*OPEN_MPI.mpirun(4), *YIELDING,
               *recorder(program, "spin", 4, 0, 0, 300_000, 0, verb="run"))

    assert_says(done.stdout + done.stderr, "Parallel efficiency", "serialisation", "start-up",
                "waiting in MPI", "CPU share")
    # With a core for each rank, these are 0.25. Waiting for a CPU moves them.
    known = factors_by_wtime(done.stdout)
    assert mpi_share() == within_5_points(1 - known["parallel_efficiency"])
    [row] = parse_csv(Path("rec/report/efficiency.csv").read_text())
    assert list(row) == COLUMNS
    assert float(row["serialisation_efficiency"]) == within_5_points(
        known["serialisation_efficiency"])
    assert float(row["load_balance"]) == Noisy(known["load_balance"], abs=0.1)
    percent = f"{100 * float(row['parallel_efficiency']):.0f}%"
    assert_says(Path("rec/report/efficiency.svg").read_text(), "Serialisation", percent)

    study = lastprof("diff", "--scaling", "one", "rec", "-o", "study")
    assert "falls most is serialisation" in " ".join((study.stdout + study.stderr).split())
    assert_says(Path("study/scaling_efficiency.svg").read_text(), "Serialisation")

    lastprof("merge", "rec", "-o", "merged")
    merged = efficiency("merged").row(step=1)
    assert merged["communication_efficiency"] < 0.3
    assert merged["serialisation_efficiency"] is None

    assert efficiency("rec", "--where", "rank=1-2").row(step=1)["ranks"] == 2
    refused = lastprof("report", "rec", "--efficiency", "--where", "function=work", status=2)
    assert_says(refused.stderr, "whole processes")


def test_serial_code_between_parallel_regions():
    program = OPEN_MPI.compile("mpi/mostly_serial.c", Path.cwd(), "-fopenmp")
    run(*OPEN_MPI.mpirun(2), *recorder(program, flags=["--off-cpu"]))

    assert efficiency().row(step=1)["thread_efficiency"] == within_5_points(0.6)
    assert "2 ranks x 2 threads" in lastprof("report", "rec").stdout

    # Open MPI's own threads sleep in an event loop all the time.
    blocked = report(by="module")
    in_helpers = [row for row in blocked.rows if "libevent" in row["module"]]
    assert sum(row["off_cpu_ns"] for row in in_helpers) < 0.05 * blocked.total("off_cpu_ns")
    assert blocked.total("off_cpu_ns") > 0


def test_copies_of_large_messages_are_mpis():
    program = MPICH.compile("mpi/big_messages.c", Path.cwd())
    done = run(*MPICH.mpirun(2), *recorder(program, 700))
    shares = [float(line.split()[1]) for line in done.stdout.splitlines()]
    assert mpi_share() == within_5_points(sum(shares) / 2)


@pytest.mark.parametrize("form", FORMS)
def test_peak_resident_size_of_each_rank_and_host(form):
    program = MPICH.compile("mpi/big_messages.c", Path.cwd())
    command = job_command(form, MPICH.launcher(2), ["record", "-o", "rec"], program, 0)
    done = run(*isolated(), *command)
    sizes = {int(line.split()[0]): int(line.split()[2]) for line in done.stdout.splitlines()}

    ranks = report(by="rank")
    for rank, size in sizes.items():
        assert ranks.row(rank=rank)["max_rss_bytes"] == pytest.approx(size, abs=3 * MIB)
        assert 0 < ranks.row(rank=rank)["cpu_share"] <= 1
    assert report(by="host").total("max_rss_bytes") == pytest.approx(sum(sizes.values()),
                                                                     abs=6 * MIB)
    assert efficiency().row(step=1)["max_rss_bytes"] == pytest.approx(sizes[1], abs=3 * MIB)
    assert re.search(r"1\d\d MiB to 2\d\d MiB a rank, 3\d\d MiB a host",
                     lastprof("report", "rec").stdout)

"""--mpi: waiting is told from transfer, and traced to the lines that cause it."""
import csv
import os
from pathlib import Path

import pytest

from harness import MS, TIMER, between, lastprof, line_of, report, run
from mpi import BOTH, MPICH, isolated, job_command

DELAY_MS = 40
PLANTED_NS = 5 * DELAY_MS * MS
PHASES = {"collective": "late_to_collective", "receive": "late_to_receive",
          "wait": "late_to_wait", "send": "late_to_send"}
CALLS = {"collective": "collective", "receive": "recv", "wait": "wait", "send": "send"}


def line(mark):
    return line_of("mpi/late.c", mark)


def record_job(mpi, form, folder, *command, verb="record", status=0):
    """Both ranks share one CPU, so that other load slows them alike."""
    arguments = verb, "-o", folder / "rec", *TIMER, "--mpi"
    one_cpu = "taskset", "-c", str(min(os.sched_getaffinity(0)))
    run(*isolated(), *one_cpu, *job_command(form, mpi.launcher(2), arguments, *command),
        status=status)
    return folder / "rec"


@pytest.fixture(scope="module", params=zip(BOTH, ("inside", "outside")), ids=lambda p: str(p[0]))
def late(request, tmp_path_factory):
    mpi, form = request.param
    folder = tmp_path_factory.mktemp("late")
    return record_job(mpi, form, folder, mpi.compile("mpi/late.c", folder), DELAY_MS, verb="run")


def read_csv(path):
    with open(path, encoding="utf-8") as file:
        return list(csv.DictReader(file))


def assert_traced(recording):
    rows = report(recording, "rank,line,mpi_call")
    for phase, call in CALLS.items():
        waiting = rows.row(rank=0, line=line(call), function=PHASES[phase])
        assert waiting["mpi_wait_ns"] >= 0.7 * PLANTED_NS, phase
        assert waiting["mpi_wait_ns"] / waiting["mpi_ns"] == between(0.6, 1), phase

    planted = [rows.total("caused_wait_ns", rank=1, line=line(f"before {phase}"), function=name)
               for phase, name in PHASES.items()]
    waited = sum(row["mpi_wait_ns"] or 0 for row in rows.where(rank=0) if row["function"] != "main")
    assert sum(planted) / waited == between(0.9, 1.1)
    assert min(planted) >= 0.7 * PLANTED_NS


def test_each_delay_is_traced_to_its_line(late):
    assert_traced(late)


def test_each_delay_is_one_finding(late):
    findings = read_csv(late / "report/findings.csv")
    late_ranks = [row for row in findings if row["rule"] == "late-rank"]

    assert len(late_ranks) == len(PHASES)
    for phase, call in CALLS.items():
        origin = f"rank 1 arrives late, from late.c:{line(f'before {phase}')};"
        assert [row["line"] for row in late_ranks if origin in row["evidence"]] == [str(line(call))]
    assert "load-imbalance" not in [row["rule"] for row in findings]


def test_the_report_folder_has_the_figures(late):
    folder = late / "report"
    routes = [(row["rank"], row["peer"], row["mpi_sent_messages"], row["mpi_sent_bytes"])
              for row in read_csv(folder / "mpi_matrix.csv")]
    assert routes == [("0", "1", "5", str(5 * 2048)), ("1", "0", "10", "80")]

    sizes = {row["message_size"]: row for row in read_csv(folder / "mpi_sizes.csv")}
    assert sizes["2048"]["mpi_sent_bytes"] == str(5 * 2048)

    calls = {row["mpi_call"]: row for row in read_csv(folder / "mpi_time.csv")}
    whole, wait, transfer = (int(calls["MPI_Allreduce"][f"mpi_{part}ns"])
                             for part in ("", "wait_", "transfer_"))
    assert whole == wait + transfer and wait > transfer

    page = (folder / "index.html").read_text()
    for name, label in ("matrix", "Receiving rank"), ("sizes", "2 KiB"), ("time", "MPI_Ssend"):
        assert label in (folder / f"mpi_{name}.svg").read_text()
    for part in '"matrix":{', '"name":"mpi_sizes"', '"name":"mpi_time"':
        assert part in page
    assert "samples of the late ranks" in (folder / "mpi_causes.svg").read_text()


def test_merging_keeps_the_waiting_and_whose_it_is(late):
    before = report(late, "rank")
    lastprof("merge", late, "-o", "merged")
    after = report("merged", "rank")

    for column in "mpi_wait_ns", "caused_wait_ns":
        for rank in 0, 1:
            kept, whole = (table.row(rank=rank)[column] for table in (after, before))
            assert kept == pytest.approx(whole, abs=1e4)
    causes = [row for row in report("merged", "module").rows if row["caused_wait_ns"]]
    assert [row["module"] for row in causes] == ["[not sampled]"]


def test_the_trace_survives_sigkill():
    program = MPICH.compile("mpi/late.c", Path.cwd())
    assert_traced(record_job(MPICH, "outside", Path.cwd(), program, DELAY_MS, "kill", status=None))

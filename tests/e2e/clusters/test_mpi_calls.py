"""--mpi: calls, bytes and peers are exact, and the program never notices."""
import os
import signal
import sys
from collections import Counter
from pathlib import Path

import pytest

from harness import (MS, SOURCES, TIMER, assert_says, compile_program, lastprof, line_of, record,
                     report, run)
from mpi import BOTH, MPICH, OPEN_MPI, isolated, job_command

COLUMNS = "mpi_calls", "mpi_sent_bytes", "mpi_received_bytes"
NOBODY = -1

both_mpis = pytest.mark.parametrize("mpi", BOTH, ids=str)


def record_job(mpi, ranks, *command, form="inside", flags=(), verb="record", status=0):
    arguments = verb, "-o", "rec", *TIMER, "--mpi", *flags
    return run(*isolated(), *job_command(form, mpi.launcher(ranks), arguments, *command),
               status=status)


def calls_by(keys):
    return [row for row in report("rec", keys).rows if row["mpi_call"]]


def add_up(rows):
    """Only bytes are compared by peer: a receive from any source is counted before it has one."""
    sums = Counter()
    for rank, line, call, peer, calls, sent, received in rows:
        sums[rank, line, call, "calls"] += calls
        sums[rank, line, call, "sent to", peer] += sent
        sums[rank, line, call, "received from", peer] += received
    return dict(+sums)


def assert_as_expected(ranks):
    """The program has written what it did, through expected.h."""
    expected = []
    for rank in range(ranks):
        for text in Path(f"expected.{rank}").read_text().splitlines():
            line, call, *numbers = text.split()
            expected.append((rank, int(line), call, *map(int, numbers)))

    found = [(row["rank"], row["line"], row["mpi_call"],
              NOBODY if row["peer"] is None else row["peer"], *(row[name] for name in COLUMNS))
             for row in calls_by("rank,line,mpi_call,peer")]
    assert expected and add_up(found) == add_up(expected)


@both_mpis
def test_messages_and_collectives_are_exact(mpi):
    record_job(mpi, 3, mpi.compile("mpi/every_call.c", "."), "messages")
    assert_as_expected(3)

    pairs = calls_by("rank,peer,mpi_call")
    sent, received = Counter(), Counter()
    for row in pairs:
        has_peer = row["peer"] is not None
        sent[(row["rank"], row["peer"]) if has_peer else "all"] += row["mpi_sent_bytes"]
        received[(row["peer"], row["rank"]) if has_peer else "all"] += row["mpi_received_bytes"]
    assert +sent == +received

    sizes = report("rec", "line,message_size")
    thousand = sizes.row(line=line_of("mpi/every_call.c", "a thousand bytes"), message_size=1024)
    assert (thousand["mpi_sent_messages"], thousand["mpi_sent_bytes"]) == (1, 1000)
    empty = sizes.row(line=line_of("mpi/every_call.c", "no bytes"), message_size=0)
    assert empty["mpi_sent_messages"] == 1 and empty["mpi_ns"] > 0


@both_mpis
def test_windows_files_and_errors_are_exact(mpi):
    """Both libraries call themselves for files, which must not count."""
    program = mpi.compile("mpi/every_call.c", ".")
    alone = run(*mpi.mpirun(3), program, "unmatched")
    data = Path("data").read_bytes()
    Path("data").unlink()

    recorded = record_job(mpi, 3, program, "unmatched", form="outside")
    assert_as_expected(3)
    assert recorded.stdout == alone.stdout and alone.stdout.count("error of class") == 5
    assert Path("data").read_bytes() == data
    assert "probes could not measure" not in recorded.stderr


@both_mpis
def test_threads_share_mpi(mpi):
    record_job(mpi, 1, mpi.compile("mpi/threaded_calls.c", ".", "-pthread"))
    assert_as_expected(1)


def assert_exchange(source=None):
    """That of bindings.py. With a source, each call must be on its line."""
    rows = calls_by("rank,line,mpi_call,peer")
    found = add_up((row["rank"], row["line"] if source else None, row["mpi_call"], row["peer"],
                    *(row[name] for name in COLUMNS))
                   for row in rows if row["mpi_call"] != "MPI_Recv")

    expected = []
    for rank, other in (0, 1), (1, 0):
        for call, *rest in [("MPI_Comm_split", None, 1, 0, 0),
                            ("MPI_Irecv", other, 5, 0, 5 * (80 + 8 * other)),
                            ("MPI_Isend", other, 5, 5 * (80 + 8 * rank), 0),
                            ("MPI_Waitall", None, 5, 0, 0),
                            ("MPI_Allreduce", None, 1, 24, 24),
                            ("MPI_Barrier", None, 1, 0, 0)]:
            expected.append((rank, source and line_of(source, call), call, *rest))
    assert found == add_up(expected)


@both_mpis
@pytest.mark.parametrize("binding", ["MPIF_H", "USE_MPI", "USE_F08"])
def test_fortran(mpi, binding):
    program = compile_program(f"mpif90.{mpi}", "mpi/bindings.F90", "-g", f"-D{binding}",
                              "-fallow-argument-mismatch")
    record_job(mpi, 2, program)
    assert_exchange("mpi/bindings.F90")


def test_mpi4py_which_loads_mpi_locally():
    if run(sys.executable, "-c", "import mpi4py", status=None).returncode:
        pytest.skip("mpi4py is not installed")

    record_job(OPEN_MPI, 2, sys.executable, SOURCES / "mpi/bindings.py")
    assert_exchange()


def test_cxx_with_stacks_and_other_probes_has_a_summary_and_a_report():
    program = compile_program(f"mpicxx.{MPICH}", "mpi/bindings.c", "-g", "-x", "c++")
    done = record_job(MPICH, 2, program, form="option", verb="run", flags=("-g", "--heap", "--io"))

    assert_exchange("mpi/bindings.c")
    assert_says(done.stderr, "MPI calls 36", "in MPI", "bindings.c:")
    assert "MPI_Isend" in Path("rec/report/mpi_lines.csv").read_text()
    assert report("rec", "host").total("alloc_count") > 0


def test_a_killed_rank_keeps_its_sums_and_the_call_that_it_was_in():
    program = MPICH.compile("mpi/bindings.c", ".")
    done = record_job(MPICH, 2, program, "die", form="outside", status=None)
    assert done.returncode in (signal.SIGKILL, 128 + signal.SIGKILL)

    assert_exchange("mpi/bindings.c")
    last = report("rec", "rank,line,mpi_call").row(
        rank=0, line=line_of("mpi/bindings.c", "never ends"), mpi_call="MPI_Recv")
    assert last["mpi_calls"] == 1 and last["mpi_ns"] > 50 * MS


@pytest.mark.parametrize("is_shared", [False, True], ids=["linked in", "a library"])
def test_an_own_tool_still_sees_every_call(is_shared):
    tool = SOURCES / "mpi/tool.c"
    if is_shared:
        tool = MPICH.compile(tool, ".", "-shared", "-fPIC")

    done = record_job(MPICH, 2, MPICH.compile("mpi/bindings.c", ".", "-Wl,--no-as-needed", tool))
    assert done.stdout == "the tool saw 5 sends\n" * 2
    assert_exchange("mpi/bindings.c" if is_shared else None)


def build_other(name, *flags):
    return compile_program("cc", "mpi/other_mpi.c", *flags, to=name)


def with_stubs(name, *flags):
    library = build_other("libstubs.so", "-DLIBRARY", "-shared", "-fPIC")
    return build_other(name, "-DPROGRAM", "-Wl,--no-as-needed", library, *flags)


EXCHANGED = "x 36 42\n"
OTHER_PROGRAMS = {
    "static": (lambda: [build_other("program", "-DLIBRARY", "-DPROGRAM")], EXCHANGED),
    "unknown ABI": (lambda: [with_stubs("program")], EXCHANGED),
    "unknown ABI in a plug-in": (lambda: [build_other("host", "-DPROGRAM"),
                                          with_stubs("plugin.so", "-shared", "-fPIC")], EXCHANGED),
    "weak references": (lambda: [build_other("program", "-DPROGRAM", "-Wl,-z,relro,-z,now")],
                        "no MPI, and no MPI_Init\n"),
}


@pytest.mark.parametrize("name", OTHER_PROGRAMS)
def test_any_other_program_runs_untouched_with_a_note(name):
    build, output = OTHER_PROGRAMS[name]
    assert record(*build(), events=("-e", "page-faults", "-c", 1), flags=["--mpi"]).stdout == output

    table = report("rec", "host")
    assert table.rows[0]["page_faults"] > 0 and table.rows[0].get("mpi_calls") is None
    assert_says(table.notes, "linked statically", "ABI")


def test_a_running_program_is_refused():
    assert_says(lastprof("record", "--mpi", "-p", os.getpid(), status=125).stderr, "--mpi need")

"""What counts as waiting, and what a call of MPI is called."""
import re
from pathlib import Path

import pytest

import mpi
from call_trees import tree
from harness import (MS, Noisy, about, assert_says, compile_program, lastprof, parse_csv, record,
                     report, run)

BINDING = re.compile(r"PMPI_Barrier|[op]?mpi_barrier_")


@pytest.mark.parametrize("library", mpi.BOTH, ids=str)
def test_fortran_ranks_have_their_own_compute_and_one_name_for_a_call(library):
    program = compile_program(f"mpif90.{library}", "mpi/opacity.f90", "-g", "-fno-inline")
    record(program, flags=["-g"], under=library.mpirun(2))

    table = report(by="rank,function,activity")
    for rank, ms in (0, 150), (1, 450):
        row = table.row(rank=rank, function="opal_opacity")
        assert (row["activity"], row["cpu_clock"]) == ("compute", about(ms * MS, MS))
    across = report("rec", "function", "--across", "rank", "--where", "activity=compute")
    assert across.row(function="opal_opacity")["imbalance"] == Noisy(0.5, abs=0.1)

    for name in "MPI_Barrier", "PMPI_Barrier":
        assert tree("rec", "--callers", name).values("function")[:2] == ["MPI_Barrier", "star"]
    lastprof("export", "rec", "--format", "folded", "-o", "stacks.txt")
    views = [Path("stacks.txt").read_text(),
             lastprof("diff", "rec", "rec", "--by", "function").stdout]
    for flags in ("--by", "loop"), ("--by", "line"), ("--tree",):
        views.append(lastprof("report", "rec", *flags, "--format", "csv").stdout)
    for shown in views:
        assert "MPI_Barrier" in shown and not BINDING.search(shown), shown

    compared = lastprof("diff", "rec", "rec").stdout
    assert "[waiting in MPI]" in compared and "MPI_Barrier" not in compared
    outline = lastprof("report", "rec", "--tree").stdout
    shares = re.findall(r"(\S+)% +(\S+)% +MPI_Barrier$", outline, re.M)
    assert shares and all(inclusive == own for inclusive, own in shares), outline


def test_static_openmp_runtime_is_waiting():
    Path("main.c").write_text("""#include <omp.h>
        #include "work.h"
        APART void gomp_ertz(long ms) { BURN_MS(ms); }
        int main(void) {
        #pragma omp parallel num_threads(2)
            gomp_ertz(omp_get_thread_num() ? 150 : 50);
        }""")
    archive = run("gcc", "-print-file-name=libgomp.a").stdout.strip()
    program = compile_program("gcc", Path("main.c").resolve(), "-g", "-fopenmp",
                              "-Wl,--as-needed,--whole-archive", archive, "-Wl,--no-whole-archive")
    record(program, under=("env", "OMP_WAIT_POLICY=active"))

    table = report(by="symbol,activity")
    own = table.row(symbol="gomp_ertz")
    assert (own["activity"], own["cpu_clock"]) == ("compute", about(200 * MS, MS))
    for row in table.rows:
        if row["symbol"].startswith("gomp_team_barrier"):
            assert row["activity"] == "openmp"


def test_idle_threads_of_a_stripped_blas_are_waiting():
    library = compile_program("gcc", "libraries/spinning_pool.c", "-shared", "-fPIC", "-s",
                              "-pthread", to="libopenblas.so.0")
    Path("main.c").write_text("void pool_run(long); int main(void) { pool_run(200); }")
    run("gcc", "main.c", library, "-o", "program")
    done = record("./program", verb="run", under=mpi.MPICH.mpirun(2))

    table = report(by="activity")
    assert table.total("cpu_clock", activity="compute") == about(400 * MS, MS)
    assert table.total("cpu_clock", activity="pool_wait") == about(400 * MS, MS)
    assert_says(done.stdout + done.stderr, "[waiting in thread pools]")

    folder = Path("rec/report")
    for row in parse_csv((folder / "ranks.csv").read_text()):
        assert float(row["pool_wait_seconds_est"]) * 1000 * MS == about(200 * MS, MS)
    assert "Waiting in thread pools" in (folder / "ranks.svg").read_text()
    assert ">pools<" in (folder / "timeline.svg").read_text()

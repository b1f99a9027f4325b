"""--by loop, on `matrix`, which has two nests of two loops."""
import os

from foreign_code import as_aarch64
from harness import PROGRAMS, SOURCES, assert_says, lastprof, line_of, record, report


def test_time_goes_to_the_inner_loops():
    record(PROGRAMS / "matrix", 3000)
    table = report(by="loop")
    for mark in "rows", "columns":
        line = line_of("matrix.c", mark)
        row = table.row(loop=f"{SOURCES / 'matrix.c'}:{line - 1}-{line}")
        assert (row["function"], row["depth"]) == (f"by_{mark}", 2)
        assert (row["vector_bits"], row["arithmetic"]) == (0, "float")
    assert table.total("cpu_clock") == report().total("cpu_clock")
    assert "skid" not in table.notes.lower()

    bare = {**os.environ, "PATH": "/none"}
    foreign = as_aarch64("rec")
    refused = lastprof("report", foreign, "--by", "loop", env=bare, status=1)
    assert_says(refused.stderr, "objdump", "binutils")
    lines = report(foreign, by="line", env=bare)
    assert_says(lines.notes, "skid", "objdump")

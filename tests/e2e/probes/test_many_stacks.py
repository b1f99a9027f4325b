"""Probes with -g, in a program whose stacks never recur."""
from harness import PROGRAMS, assert_says, compile_program, lastprof, record, report
from probed import on_line

DEPTH = 20
NODES = 2 ** DEPTH - 1


def test_io_and_heap_totals_stay_exact():
    record(PROGRAMS / "tree_walk", DEPTH, flags=("-g", "--io", "--heap-exact"))

    table = report("rec", "line")
    for mark, columns, each in (("print", ("io_calls", "write_bytes"), 3),
                                ("allocate", ("alloc_count", "alloc_bytes"), 24),
                                ("duplicate", ("alloc_count", "alloc_bytes"), 8)):
        assert on_line(table, mark, *columns, source="tree_walk.c") == (NODES, each * NODES), mark

    folded = lastprof("export", "rec", "--format", "folded", "--event", "io_calls")
    assert_says(folded.stderr, "too many different")
    (in_main,) = (line for line in folded.stdout.splitlines() if ";main " in line)
    assert in_main.startswith("_start;") and in_main.endswith(" 1")


def test_calls_stay_exact():
    program = compile_program("gcc", "tree_walk.c", "-g", "-finstrument-functions")
    record(program, DEPTH, flags=("-g", "--calls"))

    assert report().row(function="visit")["calls"] == 2 * NODES + 1

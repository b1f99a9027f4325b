"""What the program `probed` is built to do."""
from harness import MS, PROGRAMS, SOURCES, line_of

PROBED = PROGRAMS / "probed"
EVERY_PROBE = "--heap-exact", "--io", "--locks", "--calls"
HEAP = "alloc_count", "alloc_bytes", "peak_bytes", "leaked_bytes"
IO = "io_calls", "read_bytes", "write_bytes"

KNOWN_HEAP = {"large": (1, 8 << 20, 8 << 20, 0),
              "small": (200_000, 40_000_000, 200, 0),
              "leak": (20_000, 6_000_000, 0, 6_000_000),
              "first": (1, 100_000, 0, 0),
              "grown": (1, 300_000, 0, 0)}
KNOWN_IO = {"tiny": (20_480, 0, 163_840), "read": (40, 163_840, 0), "formatted": (100, 0, 500)}


def on_line(table, mark, *columns, source="probed.c", **cells):
    """The columns' sums over the rows of a marked line."""
    rows = table.where(file=str(SOURCES / source), line=line_of(source, mark), **cells)
    return tuple(sum(row[column] for row in rows) for column in columns)


def assert_known_values(table, runs=1):
    """The table is by line, of so many runs with every probe."""
    for columns, known in (HEAP, KNOWN_HEAP), (IO, KNOWN_IO):
        for mark, values in known.items():
            assert on_line(table, mark, *columns) == tuple(runs * each for each in values), mark
    assert on_line(table, "often", "calls", function="callee") == (runs * 3000,)
    assert on_line(table, "seldom", "calls", function="callee") == (runs * 1000,)
    waits, waited_ns = on_line(table, "waits", "lock_waits", "lock_wait_ns")
    assert waits == runs and waited_ns >= runs * 300 * MS
    assert on_line(table, "free", "lock_waits", "lock_wait_ns") == (0, 0)

"""Strides, trips, footprints and iterations of loops whose sizes only the run decides."""
import pytest

from harness import PROGRAMS, Noisy, need, record, report

SWEEPS = PROGRAMS / "sweeps"


def inner_loop(function, *keys):
    rows = report(by=",".join(["loop", *keys])).where(function=function)
    return max(rows, key=lambda row: row["percent"])


@pytest.mark.parametrize("mode, access, stride, trips, footprint", [
    ("rows", "unit", 8, 1500, 1500 * 8),
    ("columns", "strided", 1500 * 8, 400, 400 * 64),
])
def test_a_walk_has_its_stride_trips_and_footprint(mode, access, stride, trips, footprint):
    record(SWEEPS, mode, 400, 1500, 300, flags=("-F", 4000))
    loop = inner_loop(f"by_{mode}")

    assert (loop["access"], loop["stride_bytes"]) == (access, stride)
    assert loop["trip_count_est"] == Noisy(trips, rel=0.05)
    assert loop["footprint_bytes_est"] == Noisy(footprint, rel=0.05)
    assert (loop["flops_per_iteration"], loop["bytes_per_iteration"]) == (0, 8)


def test_each_thread_has_its_own_iterations():
    record(SWEEPS, "long", 10_000, 10_000, 3)
    assert inner_loop("count_up")["iterations_est"] == Noisy(6e8, rel=0.1)
    assert inner_loop("count_up", "thread")["iterations_est"] == Noisy(3e8, rel=0.1)


def test_a_simulation_gives_the_iterations_exactly():
    need("valgrind")
    record(SWEEPS, "rows", 30, 50, 2000, flags=("--simulate",))
    rows = report(by="loop").where(function="by_rows")
    assert {row["depth"]: row["iterations_est"] for row in rows if row["loop"]} == {
        1: 30 * 2000, 2: 30 * 50 * 2000}

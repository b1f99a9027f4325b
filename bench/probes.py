"""The cost of each probe on a loop of nothing but its calls, beside heaptrack and strace."""
import statistics
import sys
from typing import NamedTuple, Optional

from common import Command, benchmark, cost, print_table


class Case(NamedTuple):
    name: str
    arguments: str
    option: str
    column: str
    calls: int
    target: float
    peer: Optional[Command] = None  # if there is one, the target is a share of its time


HEAPTRACK = ["heaptrack", "-o", "heaptrack"]
STRACE = ["strace", "-c", "-o", "strace"]
CASES = [
    Case("`malloc`, `free`", "heap 80000000 0", "--heap", "alloc_count", 80_000_000, 1.5),
    Case("the same in two threads", "heap 40000000 2", "--heap", "alloc_count", 80_000_000, 1.5),
    Case("`malloc`, `free`", "heap 5000000 0", "--heap-exact", "alloc_count", 5_000_000, 0.25,
         HEAPTRACK),
    Case("`pwrite`, `pread` of 4 KiB", "io 1500000 0", "--io", "io_calls", 3_000_000, 1.2),
    Case("the same", "io 10000 0", "--io", "io_calls", 20_000, 1, STRACE),
    Case("a free mutex", "locks 100000000 0", "--locks", "lock_waits", 0, 1.2),
    Case("the same in two threads", "locks 50000000 2", "--locks", "lock_waits", 0, 1.2),
]

with benchmark(__doc__) as tools:
    rows, missed = [], False
    for case in CASES:
        bare = [str(tools.build / "tests/programs/probe_cost"), *case.arguments.split()]
        probed = tools.record(bare)
        probed.insert(probed.index("--"), case.option)
        other = [*(case.peer or []), *bare]
        rounds = [(cost(probed).cpu_s, cost(other).cpu_s) for _ in range(3 if case.peer else 9)]
        ratio = statistics.median(ours / theirs for ours, theirs in rounds)
        seen = sum(row[case.column] for row in tools.rows("process"))
        if abs(seen - case.calls) > 0.05 * case.calls:
            sys.exit(f"{case.option} saw {seen} of {case.calls} calls")
        missed |= ratio > case.target
        rows.append([case.name, f"`{case.option}`", case.peer[0] if case.peer else "the bare run",
                     *(f"{statistics.median(times):.2f} s" for times in zip(*rounds)),
                     f"{ratio:.2f}", f"{case.target}{' MISSED' * (ratio > case.target)}"])
    print_table(["loop", "probe", "beside", "with the probe", "the other", "ratio", "target"], rows)
    sys.exit(missed)

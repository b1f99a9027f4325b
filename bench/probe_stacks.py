"""The cost of the probes with -g, on loops of nothing but the calls that they measure."""
import statistics
import sys
from pathlib import Path
from typing import NamedTuple, Optional

from common import BENCH, benchmark, cost, output, print_table

SOURCES = BENCH.parent / "tests/programs"


class Case(NamedTuple):
    name: str
    command: str
    options: str
    column: str = "io_calls"
    calls: Optional[int] = None  # that the probe must see, where that is known exactly
    target: Optional[float] = 3


CASES = [
    Case("`fprintf`", "./prints fprintf 5000000 0", "--io", calls=5_000_000),
    Case("the same, 30 frames deeper", "./prints fprintf 5000000 30", "--io", calls=5_000_000),
    Case("`fwrite` of 8 bytes", "./prints fwrite 20000000 0", "--io", calls=20_000_000),
    Case("`putc`", "./prints putc 50000000 0", "--io", calls=50_000_000),
    Case("`fscanf`", "./prints fscanf 3000000 0", "--io", calls=3_000_000),
    Case("`std::cout <<`", "./cxx 4000000", "--io", calls=8_000_000),
    Case("Fortran's `write`", "./fortran 1000000", "--io --heap --locks"),
    Case("`malloc`, `free`", "./probe_cost heap 30000000 0", "--heap"),
    Case("the same", "./probe_cost heap 10000000 0", "--heap-exact", "alloc_count", 10_000_000,
         target=None),
    Case("a free mutex", "./probe_cost locks 30000000 0", "--locks"),
    Case("an empty function", "./calls 10000000", "--calls", "calls", 10_000_001, target=None),
]
CALLS = """#include <stdlib.h>
__attribute__((noinline)) void empty(void) { __asm__ volatile(""); }
int main(int argc, char **argv) { for (long i = atol(argv[1]); i > 0; i--) empty(); }
"""

with benchmark(__doc__) as tools:
    Path("numbers").write_text("123456\n" * 3_000_000)
    Path("calls.c").write_text(CALLS)
    output(["cc", "-O2", "-finstrument-functions", "calls.c", "-o", "calls"])
    for compiler, name, program in (("cc", "prints.c", "prints"), ("c++", "prints.cpp", "cxx"),
                                    ("gfortran", "prints.f90", "fortran"),
                                    ("cc", "probe_cost.c", "probe_cost")):
        output([compiler, "-O2", "-g", "-pthread", str(SOURCES / name), "-o", program])

    rows, missed = [], False
    for case in CASES:
        bare = case.command.split()
        flat = tools.record(bare)
        flat[2:2] = case.options.split()
        stacks = [*flat[:2], "-g", *flat[2:]]
        rounds = [[cost(command).cpu_s for command in (bare, flat, stacks)] for _ in range(5)]

        if case.calls and case.calls != sum(row[case.column] for row in tools.rows("process")):
            sys.exit(f"{case.options} -g did not see {case.calls} calls of {case.name}")
        without, ratio = (statistics.median(each[i] / each[0] for each in rounds) for i in (1, 2))
        misses = case.target is not None and ratio > case.target
        missed |= misses
        rows.append([case.name, f"`{case.options}`",
                     f"{statistics.median(each[0] for each in rounds):.2f} s", f"{without:.2f}",
                     f"{ratio:.2f}", f"{case.target or ''}{' MISSED' * misses}"])
    print_table(["loop", "probe", "the bare run", "ratio", "with `-g`", "target"], rows)
    sys.exit(missed)

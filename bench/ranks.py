"""Reporting and merging a generated job of 4,096 ranks, and a recorder's memory in a rank."""
import os
from pathlib import Path

from common import (PYTHON, benchmark, median_costs, output, peak_memory_mib, perf_total_samples,
                    print_table, require)

RANKS, SAMPLES = 4096, 10_000
TENTH = RANKS // 10


def megabytes(recording: str) -> float:
    """Without the kept binaries, which do not grow with the ranks."""
    return sum(path.stat().st_size for path in Path(recording).glob("*.lpjob/*.lp*")) / 1e6


with benchmark(__doc__) as tools:
    output(tools.record([*PYTHON, "4"], period=100_003))
    output(tools.perf_record([*PYTHON, "2.5"], period=250_007))
    for name, ranks in ("small", TENTH), ("large", RANKS):
        output([str(tools.build / "bench/generate_ranks"), "rec", name, str(ranks), str(SAMPLES)])

    def across(recording: str) -> list[str]:
        return [tools.lastprof, "report", recording, "--by=line", "--across=rank", "--format=csv"]

    one_core = ["taskset", "-c", str(min(os.sched_getaffinity(0)))]
    merge = [tools.lastprof, "merge", "large", "-o", "merged", "--force"]
    commands = {
        f"report, {TENTH} ranks": (TENTH, across("small")),
        "report": (RANKS, across("large")),
        "report, on one core": (RANKS, [*one_core, *across("large")]),
        "merge": (RANKS, merge),
        "merge, on one core": (RANKS, [*one_core, *merge]),
        "report of the merged recording": (RANKS, across("merged")),
        f"`perf report`, one file of {perf_total_samples():,} samples":
            (1, ["perf", "report", "--stdio"]),
    }
    costs = median_costs([command for _, command in commands.values()], rounds=3)
    peaks = [peak_memory_mib(command) for _, command in commands.values()]
    print_table(["command", "wall time", "for each rank", "peak memory"],
                ([name, f"{cost.wall_s:.2f} s", f"{1000 * cost.wall_s / ranks:.2f} ms",
                  f"{peak:.0f} MiB"]
                 for (name, (ranks, _)), cost, peak in zip(commands.items(), costs, peaks)))
    table = output(across("large"))
    print(f"{len(tools.rows('address')):,} addresses, {len(table.splitlines()) - 1:,} rows, "
          f"{megabytes('large'):.0f} MB, merged {megabytes('merged'):.0f} MB")

    # The grid is small, so that the peak is the recorder's and not the program's.
    stencil = [str(tools.build / "examples/stencil"), "256", "15000", "fast"]
    in_rank = ["env", "OMPI_COMM_WORLD_RANK=0", "OMPI_COMM_WORLD_SIZE=2"]
    ours, perfs = (peak_memory_mib([*in_rank, *command])
                   for command in [tools.record(stencil), tools.perf_record(stencil)])
    print(f"A rank's recorder: lastprof {ours:.1f} MiB, perf {perfs:.1f} MiB")

    small, large, *_, perf = (cost.wall_s for cost in costs)
    require(table == output(across("merged")), "the merged recording gives the same table")
    require(ours <= 12, f"a recorder holds at most 12 MiB; it is {ours:.1f}")
    require(peaks[1] <= 512, f"a report takes at most 512 MiB; it is {peaks[1]:.0f}")
    require(large <= 11 * small,
            f"ten times the ranks take at most 11 times as long; it is {large / small:.1f}")
    ratio = perf / (large / RANKS)
    require(ratio >= 20, f"for each rank at least 20 times as fast as perf; it is {ratio:.0f}")

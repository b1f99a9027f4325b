"""What sampling costs the measured program, and how much disk a sample takes."""
import os
from pathlib import Path

from common import PYTHON, benchmark, median_costs, output, perf_samples, print_table

with benchmark(__doc__) as tools:
    periods = {"1,000": 1_000_003, "10,000": 100_003}
    stencil = [str(tools.build / "examples/stencil"), "256", "30000", "fast"]
    rows = []
    for rate, period in periods.items():
        plain, *measured = median_costs(
            [stencil, tools.record(stencil, period), tools.perf_record(stencil, period)], rounds=11)
        rows.append([rate, f"{plain.cpu_s:.2f} s",
                     *(f"{cost.cpu_s / plain.cpu_s:.3f}" for cost in measured),
                     *(f"{cost.wall_s / plain.wall_s:.3f}" for cost in measured)])
    print_table(["samples a second", "alone", "CPU, lastprof", "CPU, perf", "wall, lastprof",
                 "wall, perf"], rows)

    rows = []
    for rate, period in periods.items():
        output(tools.record([*PYTHON, "5"], period))
        output(tools.perf_record([*PYTHON, "5"], period))
        size = sum(path.stat().st_size for path in Path("rec").rglob("*.lprec"))
        perf_total = sum(count for count, _ in perf_samples("-F", "sample,dso"))
        rows.append([rate, f"{size / tools.total_samples():.1f}",
                     f"{os.path.getsize('perf.data') / perf_total:.1f}"])
    print_table(["samples a second", "bytes a sample, lastprof", "bytes a sample, perf"], rows)

"""What sampling costs the measured program, and how much disk a sample takes."""
import os
import statistics
from pathlib import Path

from common import PYTHON, Command, benchmark, cost, output, perf_total_samples, print_table

# Notes the program's own CPU time, which includes the sampling interrupts.
TIMED = ["bash", "-c", 'TIMEFORMAT="%3U %3S"; { time "$@"; } 2>seconds', "bash"]


def cpu_seconds(command: Command) -> tuple[float, float]:
    """Of the program behind TIMED, and of what runs around it."""
    total = cost(command).cpu_s
    program = sum(map(float, Path("seconds").read_text().split()))
    return program, total - program


with benchmark(__doc__) as tools:
    periods = {"1,000": 1_000_003, "10,000": 100_003}
    stencil = [*TIMED, str(tools.build / "examples/stencil"), "256", "4000", "fast"]
    rows = []
    for rate, period in periods.items():
        for name, command in [("lastprof", tools.record(stencil, period)),
                              ("perf", tools.perf_record(stencil, period))]:
            # Many short pairs: a virtual machine's speed drifts by more than the effect.
            pairs = [(cpu_seconds(stencil)[0], *cpu_seconds(command)) for _ in range(21)]
            low, median, high = statistics.quantiles(sampled / alone for alone, sampled, _ in pairs)
            recorder_s = statistics.median(recorder for _, _, recorder in pairs)
            rows.append([rate, name, f"{median:.2f} ({low:.2f} to {high:.2f})",
                         f"{1000 * recorder_s:.0f} ms"])
    print_table(["samples a second", "profiler", "program's CPU time, sampled / alone",
                 "recorder's CPU time"], rows)

    rows = []
    for rate, period in periods.items():
        output(tools.record([*PYTHON, "3"], period))
        output(tools.perf_record([*PYTHON, "3"], period))
        size = sum(path.stat().st_size for path in Path("rec").rglob("*.lprec"))
        rows.append([rate, f"{size / tools.total_samples():.1f}",
                     f"{os.path.getsize('perf.data') / perf_total_samples():.1f}"])
    print_table(["samples a second", "bytes a sample, lastprof", "bytes a sample, perf"], rows)

"""Peak memory in MiB as the samples grow tenfold over the same few addresses."""
from common import (PYTHON, benchmark, output, peak_memory_mib, perf_total_samples, print_table,
                    require)

PERIOD = 20_011

with benchmark(__doc__) as tools:
    # The grid is small, so that the peak of `record` is the recorder's and not the program's.
    stencil = [str(tools.build / "examples/stencil"), "256"]
    programs = {"stencil, short": [*stencil, "15000", "fast"],
                "stencil, long": [*stencil, "150000", "fast"],
                "CPython": [*PYTHON, "1"]}
    rows, results = [], []
    for name, program in programs.items():
        output(tools.perf_record(program, PERIOD))
        peaks = [peak_memory_mib(command) for command in [
            tools.record(program, PERIOD), tools.report("line"), tools.report("symbol"),
            ["perf", "report", "--stdio", "--sort", "symbol"]]]
        samples = tools.total_samples()
        results.append((samples, peaks[0], peaks[1]))
        rows.append([name, f"{samples:,}", f"{len(tools.rows('address')):,}",
                     *(f"{peak:.1f}" for peak in peaks), f"{perf_total_samples():,}"])
    print_table(["program", "samples", "addresses", "`record`", "`report --by line`",
                 "`report --by symbol`", "`perf report --sort symbol`", "perf's samples"], rows)
    more_samples, *more_mib = (long - short for short, long in zip(*results[:2]))
    growth = max(more_mib) * 2**20 / more_samples
    # Keeping just each sample's address would take 8.
    require(growth < 4, f"under 4 bytes of memory for each further sample; it is {growth:.1f}")
